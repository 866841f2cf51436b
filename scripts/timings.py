"""Time every command and each main library call, small and large, beside gnubg where it does the same."""

import json
import re
import socket
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from measuring import CASES, GAMMON, timed, yardstick

import selfplay
from gammon import Position
from gammon.formats.fibs import write_board
from gammon.players.gnubg import find_program
from gammon.players.player import one_play
from gammon.rules.afterstates import afterstates
from gammon.rules.situation import Situation, Terms
from selfplay.arena.entrants import entered
from selfplay.arena.metrics import METRICS

DECISIONS, WARM_UP = 200, 30  # the first calls may compile, and are not counted


def library_calls() -> None:
    data, network = yardstick(), selfplay.load_network("default")
    boards, dice, position = data["before"], data["dice"], Position.from_id("sGfwATDI5+ABUA")
    calls: dict[str, tuple[Callable[[], object], int]] = {
        "Position.from_id": (partial(Position.from_id, position.id), 1),
        "Position.legal_plays": (partial(position.legal_plays, (5, 2)), 1),
        "Position.parse_play": (partial(position.parse_play, "bar/23 13/8", (5, 2)), 1),
        "afterstates, a turn of 17,185": (partial(afterstates, boards, dice), len(boards)),
        "evaluate, one board": (partial(network.evaluate, boards[:1]), 1),
        "evaluate, a board of 17,185": (partial(network.evaluate, boards), len(boards)),
    }
    for name, (call, rows) in calls.items():
        print(f"{name:<44}{1e6 * min(timeit.repeat(call, number=1, repeat=50 if rows == 1 else 3)) / rows:9.1f} µs")


def decisions() -> None:
    """Cubeful checker decisions, one at a time."""
    data = yardstick()
    rows = np.random.default_rng().choice(len(data["before"]), WARM_UP + DECISIONS)
    situations = [Situation(data["before"][row], dice=tuple(data["dice"][row].tolist())) for row in rows]
    for name in (f"{player}@{plies}" for plies in range(3) for player in ("default", "gnubg")):
        with entered(name, Terms()) as entrant:
            calls = [partial(one_play, entrant.player, situation) for situation in situations]
            times = [timeit.timeit(call, number=1) for call in calls][WARM_UP:]
        print(f"{f'a checker decision, {name}':<44}{1e3 * np.mean(times):9.1f} ms, at worst {1e3 * max(times):.0f}")


def served() -> None:
    """The same decisions through `gammon serve`, as gnubg's board asks for them."""
    data = yardstick()
    rows = np.random.default_rng().choice(len(data["before"]), WARM_UP + DECISIONS)
    requests = [write_board(data["before"][row], Situation().stakes, data["dice"][row]) for row in rows]
    with subprocess.Popen([*GAMMON, "serve", "--port=0"], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        port = int(re.findall(r":(\d+);", server.stdout.readline())[0])
        with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("rw") as lines:

            def ask(request: str) -> None:
                print(request, file=lines, flush=True)
                assert not lines.readline().startswith("Error")

            times = [timeit.timeit(partial(ask, request), number=1) for request in requests][WARM_UP:]
        server.terminate()
    print(f"{'a checker decision through serve, 2-ply':<44}{1e3 * np.mean(times):9.1f} ms")


def made_up_run(scratch: Path, checkpoints: int) -> Path:
    """Metrics for `report` to draw: 2,000 checkpoints are a week's."""
    result = {"opponent": "default", "plies": 0, "ppg": 0.0, "ci95": 0.01}
    lines = [
        {"games": 1000 * n, "seconds": 300 * n, "games_per_second": 3, "loss": 1 / n, "results": [result]}
        for n in range(1, checkpoints + 1)
    ]
    (run := scratch / str(checkpoints)).mkdir()
    (run / METRICS).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return run


def commands(scratch: Path) -> None:
    short, long = CASES / "matches" / "gnubg_7pt.mat", CASES / "matches" / "classic_25pt.txt"
    runs: dict[str, tuple[object, ...]] = {
        "--help": ("--help",),
        "hint": ("hint", "4HPwATDgc/ABMA", 43),
        "play, to the first board": ("play", "--plain", "--seed=1"),
        "analyze, 7 points": ("analyze", short),
        "analyze, 25 points": ("analyze", long),
        "bench, 100 games": ("bench", "expert", "--against=club", "--games=100"),
        "bench, 1,000 games": ("bench", "expert", "--against=club", "--games=1000"),
        "bench default --against gnubg to 0.01": ("bench", "default", "--against=gnubg", "--precision=0.01"),
        "train, 1,000 games": ("train", scratch / "run", "--games=1000"),
        "train, 10,000 games": ("train", scratch / "longer", "--games=10000"),
        "report, 200 checkpoints": ("report", made_up_run(scratch, 200)),
        "report, 2,000 checkpoints": ("report", made_up_run(scratch, 2000)),
        "lab bearoff": ("lab", "bearoff"),
        "lab maze": ("lab", "maze"),
    }
    for name, arguments in runs.items():
        finished = timed(*arguments, variables={"XDG_DATA_HOME": str(scratch)})
        print(f"{f'gammon {name}':<44}{finished.seconds:9.1f} s", flush=True)
    cold = timed(*runs["hint"], variables={"XDG_CACHE_HOME": str(scratch)})
    print(f"{'gammon hint, compiling first':<44}{cold.seconds:9.1f} s")
    script = f'set display off\nimport mat "{short}"\nanalyse match\n'
    theirs = timed("-t", "-q", "-r", program=[find_program() or "gnubg"], typed=script)
    print(f"{'gnubg analyses the 7 points':<44}{theirs.seconds:9.1f} s")


if __name__ == "__main__":
    library_calls()
    decisions()
    served()
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))
