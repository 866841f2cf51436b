"""The evaluation matches at a checkpoint, held to a small share of the run's time."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

import torch

from gammon.players.search import Search
from selfplay.arena.duel import duel
from selfplay.arena.entrants import BASELINES, CUBELESS_TERMS, entered
from selfplay.arena.table import Table
from selfplay.network.devices import fastest_dtype, thread_pool
from selfplay.network.network import Network

SHARE = 0.03  # of the run's time
BASELINE_GAMES, FINAL_BASELINE_GAMES, MOST_GAMES = 64, 512, 100_000
SEED = 2**62  # the same dice at every checkpoint, and none that a user is likely to pick


class Checkup:
    def __init__(self, opponent: str, device: torch.device, threads: int, resources: ExitStack) -> None:
        self._device, self._threads = device, threads
        self._pool = resources.enter_context(thread_pool(threads))
        names = [*BASELINES, *([opponent] if opponent and opponent not in BASELINES else [])]
        self._opponents = [resources.enter_context(entered(name, device=device, exact=False)) for name in names]
        self._owed = 0.0  # seconds of evaluation that training has earned

    def earn(self, seconds: float) -> None:
        self._owed += SHARE * seconds

    def results(self, network: Network, final: bool, interrupted: Callable[[], bool]) -> list[dict[str, Any]]:
        """Against the baselines, then against the strong opponent for as long as time allows."""
        player = Search(network.to(self._device, fastest_dtype(self._device)))
        deadline = time.monotonic() + self._owed
        results = []
        for opponent in self._opponents:
            strong = opponent.name not in BASELINES
            if strong and time.monotonic() > deadline and not final:
                break
            table = Table((player, opponent.player), judge=player if strong else None)
            limit = MOST_GAMES if strong else FINAL_BASELINE_GAMES if final else BASELINE_GAMES
            largest = 8192 if self._device.type == "cuda" else 512
            with closing(duel(table, CUBELESS_TERMS, SEED, limit, self._pool, self._threads, largest)) as tallies:
                for tally in tallies:  # noqa: B007
                    if interrupted() or (strong and time.monotonic() > deadline):
                        break
            results.append({"opponent": opponent.name, **opponent.facts, **tally.figures()})
        self._owed = deadline - time.monotonic()
        return results
