"""A benchmark: pairings played under one set of conditions, each to its own stopping point."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import torch

from gammon.errors import InputError
from gammon.files import typed_path
from gammon.players.player import Referee
from gammon.rules.situation import MatchRecord, Terms
from selfplay.arena.duel import Tally, duel
from selfplay.arena.entrants import BASELINES, Entrant, entered, search_of, split_name
from selfplay.arena.statistics import ERROR_RATE, FEWEST_TO_STOP, verdict
from selfplay.arena.table import Table, Watcher
from selfplay.arena.watchers import ErrorCounter, Recorder
from selfplay.network.weights import Weights, history, read_weights


@dataclass(frozen=True)
class Conditions:
    terms: Terms
    limit: int  # games, or matches
    precision: float | None  # stop once the interval is this tight
    margin: float | None  # stop once the sequential test with this margin has an answer
    judge: str | None  # whose network measures luck: a name, "none", or None to suit the pairing
    referee: str | None
    record: bool
    device: torch.device
    threads: int
    read: Callable[[str], Weights]

    def settled(self, tally: Tally) -> bool:
        sample = tally.adjusted
        tight = self.precision is None or (sample.count >= FEWEST_TO_STOP and sample.ci95 <= self.precision)
        answered = self.margin is None or verdict(sample, self.margin) != "undecided"
        return tight and answered and (self.precision, self.margin) != (None, None)


def steady_reader(names: Sequence[str | None]) -> Callable[[str], Weights]:
    """Reads each of `names` once, so that a run in progress is one network in all its pairings."""
    bases, once = {split_name(name)[0] for name in names if name}, cache(read_weights)
    return lambda base: once(base) if base in bases else read_weights(base)


def checkpoints_of(run: str) -> list[str]:
    """The name of each of a run's weights files, oldest first, at the run's depth of search."""
    folder, plies = split_name(run)
    names = [f"{path}@{plies}" if plies else str(path) for path in history(typed_path(folder))]
    if not names:
        raise InputError(f"--history needs run directories, and {run!r} is not one with weights in it")
    return names


def ladder_pairings(runs: Sequence[Sequence[str]], opponents: Sequence[str]) -> list[tuple[str, str]]:
    """Every checkpoint against every opponent, and against the checkpoint before it."""
    fixed = [(name, opponent) for run in runs for name in run for opponent in opponents]
    return fixed + [(newer, older) for run in runs for older, newer in pairwise(run)]


class Encounter:
    """One pairing. Whatever ends `play`, `result` and `records` give what is known by then."""

    def __init__(self, names: tuple[str, str], seed: int, conditions: Conditions) -> None:
        self.names, self.tally = names, Tally()
        self._seed, self._conditions = seed, conditions
        self._facts: dict[str, Any] = {}
        self._errors: ErrorCounter | None = None
        self._recorder = Recorder()

    def play(self, pool: Executor, on_batch: Callable[[Tally], None]) -> None:
        conditions = self._conditions
        with ExitStack() as resources:

            def enter(role: str, name: str, exact: bool = True) -> Entrant:
                entrant = resources.enter_context(
                    entered(name, conditions.terms, conditions.device, exact, conditions.read)
                )
                self._facts[f"{role}_facts"] = {"name": name, **entrant.facts}
                return entrant

            players = enter("player", self.names[0]).player, enter("opponent", self.names[1]).player
            # A judge expects good play, so against a baseline its idea of luck only adds noise.
            lopsided = any(split_name(name)[0] in BASELINES for name in self.names)
            judge_name = conditions.judge or ("none" if lopsided else "default")
            judge = None if judge_name == "none" else search_of(enter("judge", judge_name, exact=False))
            watchers: list[Watcher] = [self._recorder] if conditions.record else []
            if conditions.referee:
                referee = enter("referee", conditions.referee).player
                if conditions.terms.cube:
                    raise InputError("--referee judges only cubeless games: leave out --cube and --match")
                if not isinstance(referee, Referee):
                    raise InputError("--referee must be gnubg or a network, such as gnubg@2")
                self._errors = ErrorCounter(referee)
                watchers.append(self._errors)
            slow = conditions.referee or any(split_name(name)[1] for name in self.names)
            largest = (
                8192 if conditions.device.type == "cuda" else 64 if slow else 256 if conditions.terms.length else 1024
            )
            table = Table(players, judge, watchers)
            batches = duel(table, conditions.terms, self._seed, conditions.limit, pool, conditions.threads, largest)
            for self.tally in resources.enter_context(closing(batches)):
                on_batch(self.tally)
                if conditions.settled(self.tally):
                    break

    def result(self) -> dict[str, Any]:
        conditions, count = self._conditions, self.tally.raw.count
        result = {"player": self.names[0], "opponent": self.names[1], **self.tally.figures()}
        result |= {"mode": str(conditions.terms), "seed": self._seed, **self._facts}
        if conditions.margin:
            answer = verdict(self.tally.adjusted, conditions.margin)
            result["test"] = {"verdict": answer, "margin": conditions.margin, "error_rate": ERROR_RATE}
        if self._errors:
            result |= {"errors": self._errors.figures(count, 0), "opponent_errors": self._errors.figures(count, 1)}
        return result

    def records(self) -> list[MatchRecord]:
        return self._recorder.records(self.names, self._conditions.terms, self.tally.raw.count)
