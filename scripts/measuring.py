"""What the benchmark scripts share: running gammon as a user does, and the yardstick."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gammon.players.player import Player
from gammon.rules.afterstates import Afterstates
from gammon.rules.games import Games
from gammon.rules.kernels import Array
from gammon.rules.stakes import CUBELESS
from selfplay.arena.entrants import entered

CASES = Path(os.environ.get("GAMMON_CASES", Path(__file__).resolve().parents[2] / "shared" / "cases"))
GAMMON = (sys.executable, "-m", "selfplay")


class Finished(NamedTuple):
    seconds: float  # on the wall, start-up included
    megabytes: float  # at the peak
    output: str


def timed(
    *arguments: object, program: Sequence[str] = GAMMON, typed: str = "", variables: dict[str, str] | None = None
) -> Finished:
    started, pipe = time.monotonic(), subprocess.PIPE
    with subprocess.Popen(
        [*program, *map(str, arguments)], stdin=pipe, stdout=pipe, text=True, env=os.environ | (variables or {})
    ) as process:
        assert process.stdin and process.stdout
        process.stdin.write(typed)
        process.stdin.close()
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed:\n{output}")
    return Finished(time.monotonic() - started, usage.ru_maxrss / 1024, output)


def bench(*arguments: object) -> dict[str, Any]:
    finished = timed("bench", *arguments, "--json")
    return {**json.loads(finished.output)["results"][0], "seconds": finished.seconds}


def score(result: dict[str, Any]) -> str:
    return f"{result['ppg']:+.4f} ± {result['ci95']:.4f} over {result['games']:,} games (seed {result['seed']})"


def choices(player: Player, boards: Array, dice: Array) -> Array:
    """The afterstates that `player` picks in cubeless play."""
    numbers = np.arange(len(boards))
    return player.plays(Games(0, numbers, numbers, boards), dice, np.tile(CUBELESS, (len(boards), 1)))


def yardstick() -> dict[str, Array]:
    """17,185 decisions, model-labelled by PureTD's network (MIT, Alexander Strehl). Never training input."""
    if not (path := CASES / "yardstick.npz").exists():
        sys.exit(f"{path} is missing: name its folder in GAMMON_CASES")
    return dict(np.load(path))


def yardstick_loss(name: object) -> float:
    """The equity that a player gives up, in thousandths a decision."""
    data = yardstick()
    options, equities = Afterstates(data["after"], data["offsets"].astype(np.int64)), data["equity"]
    with entered(str(name)) as entrant:
        chosen = options.rows_of(choices(entrant.player, data["before"], data["dice"]))
    return 1000 * float((equities[options.best(equities)] - equities[chosen]).mean())
