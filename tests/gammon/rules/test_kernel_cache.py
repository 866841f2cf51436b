import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

ONE_KERNEL = """
import numpy as np
from gammon.rules.board import START
from gammon.rules.games import results
print(results(np.array([START])))
"""


def run(**options):
    environment = os.environ | {"XDG_CACHE_HOME": str(Path("cache").resolve())}
    ran = subprocess.run([sys.executable, "-c", ONE_KERNEL], env=environment, capture_output=True, text=True, **options)
    assert (ran.returncode, ran.stdout) == (0, "[0]\n"), ran.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
@pytest.mark.parametrize(("pattern", "left"), [("*.nbi", 0), ("*.nbc", 500)])
def test_a_cached_kernel_that_was_cut_short_is_compiled_again(pattern, left):
    run()
    (path,) = Path("cache").rglob(pattern)
    os.truncate(path, left)
    run()
    assert path.stat().st_size > left


def test_a_cache_without_room_is_done_without():
    run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
