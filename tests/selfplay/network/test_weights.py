import hashlib
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from samples import DATA

import selfplay
from gammon import Position
from gammon.errors import InputError
from selfplay.network.container import Contents, Format
from selfplay.network.network import Network, random_weights
from selfplay.network.weights import pack_weights, read_weights, shipped

NETWORK = Network(random_weights("tesauro", (9, 5), 7, 0), "sigmoid")
SOUND = pack_weights(NETWORK, 12, 3.5, {"lambda": 0.5})
PROBE = [Position.from_id("sGfwATDI5+ABUA").board]


def test_a_file_needs_no_other_input():
    Path("net").write_bytes(SOUND)
    weights = read_weights("net")
    assert (weights.games, weights.recipe, weights.network.hidden) == (12, {"lambda": 0.5}, (9, 5))
    assert np.array_equal(weights.network.evaluate(PROBE), NETWORK.evaluate(PROBE))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        pytest.param(SOUND[:-9], "cut short", id="truncated"),
        pytest.param(b"", "cut short", id="empty"),
        pytest.param(SOUND[:-9] + bytes([SOUND[-9] ^ 1]) + SOUND[-8:], "checksum", id="flipped bit"),
        pytest.param(SOUND.replace(b"3.5", b"3.6"), "checksum", id="altered facts"),
        pytest.param(pickle.dumps({"weights": 1}), "not a gammon weights", id="pickle"),
        pytest.param(safetensors.torch.save({"w": torch.ones(1)}), "not a gammon weights", id="foreign"),
        pytest.param(Format("gammon weights", 2).pack(Contents({}, {})), "newer gammon", id="newer"),
        pytest.param(Format("gammon checkpoint", 1).pack(Contents({}, {})), "is a gammon checkpoint", id="checkpoint"),
    ],
)
def test_other_files_are_refused_by_name(content, reason):
    Path("odd.safetensors").write_bytes(content)
    with pytest.raises(InputError, match=f"odd.safetensors.*{reason}"):
        selfplay.load_network("odd.safetensors")


def test_version_1_weights_still_mean_the_same():
    expected = np.loadtxt(DATA / "stored" / "run-1.chances.txt")
    assert selfplay.load_network(DATA / "stored" / "run-1").evaluate(PROBE)[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", shipped())
def test_the_model_card_is_true(name):
    path = shipped()[name]
    card = (path.parent / "README.md").read_text(encoding="utf-8")
    assert hashlib.sha256(path.read_bytes()).hexdigest() in card
    assert path.stat().st_size <= 8_000_000
    assert path.with_suffix(".toml").is_file()
    stated = re.search(rf"^\| `{name}` \|((?: 0\.\d{{5}} \|){{5}})$", card, re.MULTILINE)[1].split("|")[:5]
    assert selfplay.load_network(name).evaluate(PROBE)[0] == pytest.approx([*map(float, stated)], abs=2e-5)
