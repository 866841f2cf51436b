"""Extras that look on at a table: a referee's error rates, and a record of the games."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from gammon.players.player import Referee
from gammon.rules.afterstates import afterstates
from gammon.rules.games import Games
from gammon.rules.kernels import Array
from gammon.rules.situation import Action, GameRecord, MatchRecord, Situation, Terms
from gammon.rules.stakes import CUBELESS
from selfplay.arena.statistics import Sample
from selfplay.arena.table import GAMES_TO_A_MATCH, Watcher


class ErrorCounter(Watcher):
    """The equity that each seat loses in cubeless games, against the referee's own choice."""

    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._by_game: dict[int, Array] = defaultdict(lambda: np.zeros((2, 2)))  # [seat, (loss, decisions)]

    def plays(self, games: Games, seats: Array, dice: Array, after: Array) -> None:
        rows = (afterstates(games.boards, dice).counts > 1).nonzero()[0]
        if not len(rows):
            return
        best = self._referee.plays(games.only(rows), dice[rows], np.tile(CUBELESS, (len(rows), 1)))
        losses, differ = np.zeros(len(rows)), (best != after[rows]).any((1, 2))
        if differ.any():
            losses[differ] = (self._referee.equities(best[differ]) - self._referee.equities(after[rows][differ])).clip(
                0
            )
        for number, seat, loss in zip(games.numbers[rows].tolist(), seats[rows], losses, strict=True):
            self._by_game[number][seat] += loss, 1

    def figures(self, games: int, seat: int) -> dict[str, Any]:
        """Thousandths of a point per unforced decision, over the first `games` games."""
        losses, decisions = np.array([self._by_game[number][seat] for number in range(games)]).T
        rate = losses.sum() / max(decisions.sum(), 1)
        spread = Sample().plus((losses - rate * decisions) / max(decisions.mean(), 1e-9))
        return {
            "rate": 1000 * rate,
            "ci95": 1000 * spread.ci95 if games > 1 else None,
            "decisions": int(decisions.sum()),
        }


class Recorder(Watcher):
    """Keeps every game, so that it can be saved."""

    def __init__(self) -> None:
        self._events: dict[int, list[tuple[int, Any, Array]]] = defaultdict(list)  # seat, dice or taken, after
        self._points: dict[int, int] = {}

    def cube(self, numbers: Array, seats: Array, taken: Array) -> None:
        for number, seat, took in zip(numbers.tolist(), seats.tolist(), taken.tolist(), strict=True):
            self._events[number].append((seat, took, None))

    def plays(self, games: Games, seats: Array, dice: Array, after: Array) -> None:
        for number, seat, roll, board in zip(games.numbers.tolist(), seats.tolist(), dice.tolist(), after, strict=True):
            self._events[number].append((seat, tuple(roll), board))

    def results(self, numbers: Array, points: Array) -> None:
        self._points.update(zip(numbers.tolist(), points.tolist(), strict=True))

    def records(self, names: tuple[str, str], terms: Terms, count: int) -> list[MatchRecord]:
        """The first `count` matches; or for money, one session of `count` games."""
        if not terms.length:
            return [self._record(names, terms, range(count))]
        return [
            self._record(names, terms, range(n * GAMES_TO_A_MATCH, (n + 1) * GAMES_TO_A_MATCH)) for n in range(count)
        ]

    def _record(self, names: tuple[str, str], terms: Terms, numbers: range) -> MatchRecord:
        match, score = MatchRecord(names, terms), (0, 0)
        for number in filter(self._points.__contains__, numbers):
            points = self._points[number]
            game = GameRecord(len(match.games) + 1, score, [], int(points < 0) if points else None, abs(points))
            situation = Situation(terms=terms, score=score)
            for seat, what, after in self._events[number]:
                situation = replace(situation, player=seat)
                if after is None:
                    game.actions += [
                        Action("double", situation),
                        Action("take" if what else "pass", situation.offered()),
                    ]
                    situation = situation.taken()
                else:
                    game.actions.append(Action("play", situation.rolled(what), after))
                    situation = situation.played(after)
            match.games.append(game)
            score = score[0] + max(points, 0), score[1] + max(-points, 0)
        return match
