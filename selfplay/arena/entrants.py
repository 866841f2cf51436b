"""From a player's name, as the user types it, to the player."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from gammon.errors import InputError
from gammon.files import typed_path
from gammon.players.baselines import PipCountPlayer, RandomPlayer
from gammon.players.gnubg import Gnubg
from gammon.players.player import Player
from gammon.players.search import Search
from gammon.rules.situation import Terms
from selfplay.network.devices import CPU, fastest_dtype
from selfplay.network.weights import Weights, read_weights, shipped

BASELINES = {"random": RandomPlayer, "pipcount": PipCountPlayer}
CUBELESS_TERMS = Terms(cube=False)


@dataclass(frozen=True)
class Entrant:
    name: str
    player: Player
    facts: dict[str, Any] = field(default_factory=dict)  # what identifies it in a result


def split_name(name: str) -> tuple[str, int]:
    """`NAME@N` as (NAME, N). A file's own name may end that way."""
    suffixed = re.fullmatch(r"(.+)@([0-9]{1,4})", name)
    return (suffixed[1], int(suffixed[2])) if suffixed and not Path(name).exists() else (name, 0)


def anchored(name: str) -> str:
    """One name for a player, however it was typed, which means the same from any folder."""
    base, depth = split_name(name)
    if base not in ("", *_built_in()) and typed_path(base).exists():
        base = str(typed_path(base).resolve())
    if base != base.encode(errors="replace").decode():
        raise InputError(f"the name {base!a} cannot be stored, since it is not UTF-8: rename the file")
    return f"{base}@{depth}" if depth else base


def as_argument(path: Path) -> str:
    """`path` for a command line, where it must pass neither for a built-in player nor for an option."""
    return shlex.quote("./" * (str(path) in _built_in() or str(path).startswith("-")) + str(path))


def _built_in() -> list[str]:
    return [*BASELINES, "gnubg", *shipped()]


@contextmanager
def entered(
    name: str,
    terms: Terms = CUBELESS_TERMS,
    device: torch.device = CPU,
    exact: bool = True,
    read: Callable[[str], Weights] = read_weights,
) -> Iterator[Entrant]:
    """The player called `name`.

    If `exact`, a network without search works in float32, and so plays alike on every machine.
    """
    base, depth = split_name(name)
    if base in BASELINES:
        if depth:
            raise InputError(f"{base} has nothing to search with: leave out @{depth}")
        yield Entrant(name, BASELINES[base]())
    elif base == "gnubg":
        gnubg = Gnubg(depth, terms)
        try:
            yield Entrant(name, gnubg, {"plies": depth, "gnubg": gnubg.version})
        finally:
            gnubg.close()
    elif base in shipped() or typed_path(base).exists():
        weights = read(base)
        network = weights.network.to(device, torch.float32 if exact and not depth else fastest_dtype(device))
        facts = {"plies": depth, "sha256": weights.sha256, "trained_games": weights.all_games}
        yield Entrant(name, Search(network, depth), facts)
    else:
        known = ", ".join(_built_in())
        raise InputError(f"unknown player {name!r}: give one of {known}, a weights file or a run directory")


def search_of(entrant: Entrant) -> Search:
    """For work that needs equities and not only choices."""
    if not isinstance(entrant.player, Search):
        raise InputError(f"{entrant.name} cannot do this: name a network, such as default@2")
    return entrant.player
