import json
import math
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from selfplay.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """No test touches the user's saved games, or leaves files in the checkout."""
    monkeypatch.setattr("gammon.terminal.saves.user_data_path", lambda name: tmp_path / "data" / name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs the real `gammon` command in this process.

    Runs make no early checkpoints, whose number would depend on the machine's speed, unless a test asks for them.
    """
    monkeypatch.setattr("selfplay.training.run.FIRST_CHECKPOINT", math.inf)

    def run(*arguments, typed=""):
        (tmp_path / ".typed").write_text(typed)
        monkeypatch.setattr(sys, "argv", ["gammon", *map(str, arguments)])
        with (tmp_path / ".typed").open() as keyboard, pytest.raises(SystemExit) as ended:
            monkeypatch.setattr(sys, "stdin", keyboard)
            main()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def launch():
    """Starts `gammon` as a process of its own. Neither it nor its pipes outlast the test."""

    def interruptible():  # a shell starts background jobs with these ignored
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    def start(*arguments, within=(), **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "preexec_fn": interruptible}
        line = [*within, sys.executable, "-m", "selfplay", *map(str, arguments)]
        process = running.enter_context(subprocess.Popen(line, **pipes | options))
        running.callback(process.kill)
        return process

    with ExitStack() as running:
        yield start


@pytest.fixture(scope="session")
def cases():
    """Public sample files, which are not part of the project."""
    folder = Path(os.environ.get("GAMMON_CASES", Path(__file__).parents[2] / "shared" / "cases"))
    if not folder.is_dir():
        pytest.skip("the public sample files are absent")
    return folder


@pytest.fixture(scope="session")
def gnubg():
    from gammon.players.gnubg import find_program

    return find_program() or pytest.skip("GNU Backgammon is not installed")


@pytest.fixture(scope="session")
def ask_gnubg(gnubg):
    """Types a script into GNU Backgammon, and returns all that it prints."""

    def ask(script):
        ran = subprocess.run([gnubg, "-t", "-q", "-r"], input=script, capture_output=True, text=True, timeout=120)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout + ran.stderr

    return ask


@pytest.fixture(scope="session")
def network():
    """A small trained network: strong enough to mean something, and quick."""
    import selfplay

    return selfplay.load_network("expert")
