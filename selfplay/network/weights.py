"""The weights file, and how a name leads to one."""

import hashlib
import os
from dataclasses import dataclass
from importlib import resources
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

from gammon.errors import InputError
from gammon.files import typed_path
from selfplay.network.container import Contents, DamagedFile, Format
from selfplay.network.features import INPUTS
from selfplay.network.layers import ACTIVATIONS
from selfplay.network.network import OUTCOMES, Network
from selfplay.network.pruner import PRUNER_INPUTS

WEIGHTS = Format("gammon weights", 1)
SUFFIX = ".safetensors"
HISTORY = "weights"  # the folder of a run directory that holds its weights files
BEST = f"best{SUFFIX}"  # beside that folder
LARGEST_FILE = 2**30


@dataclass(frozen=True)
class Weights:
    """A network read from a file, with where it came from."""

    network: Network
    games: int  # of the run that wrote the file
    inherited_games: int  # behind the weights that this run started from
    seconds: float
    recipe: dict[str, Any]
    sha256: str

    @property
    def all_games(self) -> int:
        return self.games + self.inherited_games


def _names(layers: int) -> list[str]:
    return [*(f"value.{index}" for index in range(layers + 1)), "pruner.0", "pruner.1"]


def pack_weights(network: Network, games: int, seconds: float, recipe: dict[str, Any], inherited: int = 0) -> bytes:
    shape = {"features": network.features, "hidden": network.hidden, "activation": network.activation}
    tensors = dict(zip(_names(len(network.hidden)), network.matrices, strict=True))
    training = {"games": games, "inherited_games": inherited, "seconds": seconds, "recipe": recipe}
    return WEIGHTS.pack(Contents(tensors, shape | training))


def read_weights(name: str | os.PathLike[str]) -> Weights:
    """`name` is a shipped network, a weights file, or a run directory for its newest weights."""
    path = find_weights(name)
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is not a gammon weights file: those are under {LARGEST_FILE >> 30} GB")
    data = path.read_bytes()
    tensors, facts = WEIGHTS.unpack(data, path)
    if facts["features"] not in INPUTS or facts["activation"] not in ACTIVATIONS:
        raise InputError(
            f"{path} has {facts['features']} inputs and {facts['activation']} units: it needs a newer gammon"
        )
    widths = [INPUTS[facts["features"]], *facts["hidden"], OUTCOMES]
    shapes = [*pairwise(widths), *pairwise([PRUNER_INPUTS, len(tensors.get("pruner.0", ())), 1])]
    expected = dict(zip(_names(len(facts["hidden"])), shapes, strict=True))
    if {key: tuple(tensor.shape)[::-1] for key, tensor in tensors.items()} != expected:
        raise DamagedFile(f"{path} is damaged: its matrices do not have the shape that it states")
    network = Network([tensors[key] for key in expected], facts["activation"])
    training = facts["games"], facts.get("inherited_games", 0), facts["seconds"], facts["recipe"]
    return Weights(network, *training, hashlib.sha256(data).hexdigest())


def load_network(name: str | os.PathLike[str] = "default") -> Network:
    """A shipped network by name, a weights file, or the newest weights of a run directory."""
    return read_weights(name).network


def shipped() -> dict[str, Path]:
    """The networks that come with gammon."""
    # A clone that shadows the installed package has them beside `selfplay`, not inside it.
    installed = find_spec("selfplay.models")
    folder = Path(str(resources.files("selfplay.models"))) if installed else Path(__file__).parents[2] / "models"
    return {path.stem: path for path in sorted(folder.glob(f"*{SUFFIX}"))}


def history(run: Path) -> list[Path]:
    """The weights files of a run directory, oldest first. Each is named by its games played."""
    return sorted(path for path in (run / HISTORY).glob(f"*{SUFFIX}") if path.stem.isdecimal())


def find_weights(name: str | os.PathLike[str]) -> Path:
    if isinstance(name, str) and name in shipped():
        return shipped()[name]
    path = typed_path(name)
    if path.is_file():
        return path
    if not path.is_dir():
        raise InputError(f"{str(name)!r} is not a file, a run directory or a shipped network ({', '.join(shipped())})")
    if not (files := history(path) or list(path.glob(BEST))):
        raise InputError(f"{path} is not a run directory with a checkpoint: name one, or a single weights file")
    return files[-1]
