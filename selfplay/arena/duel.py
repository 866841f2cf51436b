"""A long contest between two players, spread over threads, with its running result."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any

import numpy as np

from gammon.rules.kernels import Array
from gammon.rules.situation import Terms
from selfplay.arena.statistics import Sample, rate_ci95
from selfplay.arena.table import Outcomes, Table

_NO_RESULTS = Sample(step=2)  # from a win to a loss


@dataclass(frozen=True)
class Tally:
    """The result so far for seat 0. In match play a sample is a match, worth 1 or -1."""

    raw: Sample = _NO_RESULTS
    adjusted: Sample = _NO_RESULTS
    wins: int = 0
    sizes: Array = field(default_factory=lambda: np.zeros(7, np.int64))

    def plus(self, outcomes: Outcomes) -> Tally:
        adjusted = replace(self.adjusted, step=0) if outcomes.luck.any() else self.adjusted
        return Tally(
            self.raw.plus(outcomes.result),
            adjusted.plus(outcomes.result - outcomes.luck),
            self.wins + int((outcomes.result > 0).sum()),
            self.sizes + outcomes.sizes,
        )

    def figures(self) -> dict[str, Any]:
        """As JSON has them. An interval needs two games, and is None before that."""
        count, games = max(self.raw.count, 1), max(int(self.sizes.sum()), 1)
        return {
            "games": self.raw.count,
            "ppg": self.adjusted.mean,
            "ci95": self.adjusted.ci95 if count > 1 else None,
            "raw_ppg": self.raw.mean,
            "raw_ci95": self.raw.ci95 if count > 1 else None,
            "win_rate": self.wins / count,
            "win_rate_ci95": rate_ci95(self.wins, count),
            "gammon_rate": int(self.sizes[5:].sum()) / games,
            "gammon_loss_rate": int(self.sizes[:2].sum()) / games,
            "capped": int(self.sizes[3]),
        }


def duel(
    table: Table, terms: Terms, seed: int, limit: int, pool: Executor, threads: int, largest: int = 1024
) -> Generator[Tally]:
    """The tally after each batch, up to `limit` games or matches. Close it to stop early.

    Batches are fixed by their place in line and counted in order, so `threads` changes nothing.
    """
    table, tally = replace(table, abandoned=Event()), Tally()
    pending: deque[Future[Outcomes]] = deque()
    try:
        for numbers in _batches(limit, largest):
            pending.append(pool.submit(table.contest, terms, seed, numbers))
            if len(pending) >= 2 * threads - 1:
                yield (tally := tally.plus(pending.popleft().result()))
        while pending:
            yield (tally := tally.plus(pending.popleft().result()))
    finally:
        table.abandoned.set()
        wait(pending)


def _batches(limit: int, largest: int) -> Iterator[Array]:
    """Small at first, for an early answer; then large, for speed. Each has as many of each seat."""
    first = 0
    while first < limit:
        size = min(max(first // 16 * 2, largest // 16, 16), largest)
        yield np.arange(first, min(first + size, limit))
        first += size
