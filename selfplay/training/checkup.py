"""The evaluation matches at a checkpoint, held to a small share of the run's time."""

from concurrent.futures import CancelledError
from contextlib import ExitStack
from functools import partial, reduce
from threading import Event
from typing import Any

import numpy as np
import torch

from gammon.errors import InputError
from gammon.players.search import Search
from selfplay.arena.duel import Tally
from selfplay.arena.entrants import BASELINES, CUBELESS_TERMS, Entrant, entered
from selfplay.arena.table import Table
from selfplay.network.devices import fastest_dtype, thread_pool
from selfplay.network.network import Network
from selfplay.training.clock import AwakeClock

SHARE, MOST_SHARE = 0.03, 0.08  # of the run's time: the aim, and the point at which checkups are skipped
BASELINE_GAMES, FINAL_BASELINE_GAMES = 64, 512
FEWEST_GAMES, FEWEST_FINAL_GAMES, MOST_GAMES = 32, 128, 2**16  # against the strong opponent
SEED = 2**62  # the same dice at every checkpoint, and none that a user is likely to pick


class Checkup:
    def __init__(self, opponent: str, device: torch.device, threads: int, resources: ExitStack) -> None:
        self._device, self._threads = device, threads
        self._pool = resources.enter_context(thread_pool(threads))
        self._baselines = [Entrant(name, player()) for name, player in BASELINES.items()]
        self._strong = None
        if opponent and opponent not in BASELINES:
            try:
                self._strong = resources.enter_context(entered(opponent, device=device, exact=False))
            except InputError as fault:
                advice = "Name the run's opponent with --set opponent=PLAYER, or have none with --set opponent="
                raise InputError(f"{fault}\n{advice}") from None
        self._elapsed = self._spent = 0.0  # seconds in all, and those spent here
        self._pace = 0.0  # games a second, as last measured against the strong opponent

    def results(self, network: Network, seconds: float, final: bool, stop: Event) -> list[dict[str, Any]]:
        """Against the baselines, then the strong opponent, after `seconds` more of the run.

        Empty if `stop` is set, or if a slow opponent or crowded checkpoints have used up the time.
        """
        self._elapsed += seconds
        if self._spent > MOST_SHARE * self._elapsed and not final:
            return []
        player, clock = Search(network.to(self._device, fastest_dtype(self._device))), AwakeClock()
        numbers = np.arange(FINAL_BASELINE_GAMES if final else BASELINE_GAMES)
        try:
            tables = [Table((player, baseline.player), abandoned=stop) for baseline in self._baselines]
            tallies = list(
                self._pool.map(lambda table: Tally().plus(table.contest(CUBELESS_TERMS, SEED, numbers)), tables)
            )
            if self._strong:
                allowance = SHARE * self._elapsed - self._spent - clock()
                table = Table((player, self._strong.player), player, abandoned=stop)
                tallies.append(self._long_match(table, allowance, FEWEST_FINAL_GAMES if final else FEWEST_GAMES))
        except CancelledError:
            return []
        self._spent += clock()
        opponents = filter(None, [*self._baselines, self._strong])
        return [{"opponent": o.name, **o.facts, **tally.figures()} for o, tally in zip(opponents, tallies, strict=True)]

    def _long_match(self, table: Table, seconds: float, fewest: int) -> Tally:
        clock = AwakeClock()
        games = min(max(int(self._pace * seconds) // 2 * 2, fewest), MOST_GAMES)
        # Small batches spend their time in Python, which threads cannot share.
        most = 8192 if self._device.type == "cuda" else min(max(games // self._threads, 128), 1024)
        batches = np.array_split(np.arange(games), -(-games // most))
        tally = reduce(Tally.plus, self._pool.map(partial(table.contest, CUBELESS_TERMS, SEED), batches), Tally())
        self._pace = games / clock()
        return tally
