"""Playing a batch of games or matches to the end, and measuring the luck in them.

A roll's luck is its value, as a judge sees it, less the exact mean over all the rolls. That has
mean zero however poor the judge, so subtracting it from the result never biases an estimate.
"""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from threading import Event
from typing import NamedTuple

import numpy as np

from gammon.players.player import Player
from gammon.players.search import Search
from gammon.rules.dice import OPENING_CHANCES, ROLL_CHANCES, roll_index
from gammon.rules.games import Games
from gammon.rules.kernels import Array
from gammon.rules.situation import Situation, Terms, is_crawford
from gammon.rules.stakes import AWAY, LIMIT, THEIR_AWAY, doubled, may_double, payout, turned

GAMES_TO_A_MATCH = 1024  # game numbers set aside for each match


class Watcher:
    """Sees what happens. `numbers` say in which games, and `seats` who is on roll in each."""

    def cube(self, numbers: Array, seats: Array, taken: Array) -> None:
        """The side on roll has doubled."""

    def plays(self, games: Games, seats: Array, dice: Array, after: Array) -> None:
        """The side on roll has played."""

    def results(self, numbers: Array, points: Array) -> None:
        """The games have ended, with `points` to seat 0."""


class Outcomes(NamedTuple):
    """For seat 0, by game or by match."""

    result: Array  # points; for a match, 1 or -1
    luck: Array  # in the same unit
    sizes: Array  # (7,): games that ended with a size of -3..3, where 0 is the turn cap


@dataclass(frozen=True)
class Table:
    """Two players in seats 0 and 1."""

    players: tuple[Player, Player]
    judge: Search | None = None
    watchers: Sequence[Watcher] = ()
    abandoned: Event = field(default_factory=Event)

    def contest(self, terms: Terms, seed: int, numbers: Array) -> Outcomes:
        """The games or matches with these `numbers`. The seats take turns to open."""
        usual = Situation(terms=terms).stakes
        stakes = np.tile(usual, (len(numbers), 1))
        if not terms.length:
            return self.play_out(Games.start(seed, numbers), numbers % 2, stakes)
        score, luck, sizes = np.zeros((len(numbers), 2), np.int64), np.zeros(len(numbers)), np.zeros(7, np.int64)
        for game in range(GAMES_TO_A_MATCH):
            live = (score.max(1) < terms.length).nonzero()[0]
            if not len(live):
                break
            seats, before = (numbers[live] + game) % 2, score[live]
            stakes[:, [AWAY, THEIR_AWAY]] = terms.length - score
            openers = np.where(seats[:, None], turned(stakes[live]), stakes[live])
            played = self.play_out(Games.start(seed, numbers[live] * GAMES_TO_A_MATCH + game), seats, openers)
            score[live] += np.stack([played.result, -played.result], 1).clip(0)
            stakes[live, LIMIT] = np.where(is_crawford(terms.length, before, score[live]), 1, usual[LIMIT])
            luck[live] += played.luck
            sizes += played.sizes
        return Outcomes((score[:, 0] >= terms.length).astype(np.int64) - (score[:, 1] >= terms.length), luck, sizes)

    def play_out(self, games: Games, seats: Array, stakes: Array, openings: bool = True) -> Outcomes:
        """Single games, from wherever they stand. Nobody doubles at turn 0."""
        numbers, rows, stakes = games.numbers, np.arange(len(games)), stakes.copy()
        points, sizes, luck = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64), np.zeros(len(rows))

        def settle(won: Array, over: Array) -> None:
            """Score the games that are `over`, won by the side on roll, and drop them."""
            nonlocal games, rows, seats, stakes
            if over.any():
                sizes[rows] = (1 - 2 * seats) * won
                points[rows] = payout(sizes[rows], stakes)
                games, rows, seats, stakes = games.only(~over), rows[~over], seats[~over], stakes[~over]

        while len(rows):
            if self.abandoned.is_set():
                raise CancelledError
            passed = self._cube(games, seats, stakes)
            settle(passed, passed)
            if len(rows):
                dice = games.dice(openings)
                luck[rows] += (1 - 2 * seats) * self._luck(games, stakes, dice, openings)
                settle(*games.advance(self._plays(games, seats, stakes, dice)))
                seats, stakes = 1 - seats, turned(stakes)
        for watcher in self.watchers:
            watcher.results(numbers, points)
        return Outcomes(points, luck, np.bincount(sizes + 3, minlength=7))

    def _cube(self, games: Games, seats: Array, stakes: Array) -> Array:
        """Ask for doubles, and turn the cube in `stakes` for those taken. Returns those passed."""
        passed, allowed = np.zeros(len(games), bool), may_double(stakes) & (games.turns > 0)
        for seat, player in enumerate(self.players if allowed.any() else ()):
            rows = (allowed & (seats == seat)).nonzero()[0]
            if len(rows) and len(rows := rows[player.doubles(games.boards[rows], stakes[rows])]):
                taken = self.players[1 - seat].takes(games.boards[rows], stakes[rows])
                stakes[rows], passed[rows] = doubled(stakes[rows], taken), ~taken
                for watcher in self.watchers:
                    watcher.cube(games.numbers[rows], seats[rows], taken)
        return passed

    def _plays(self, games: Games, seats: Array, stakes: Array, dice: Array) -> Array:
        after = np.empty_like(games.boards)
        for seat, player in enumerate(self.players):
            if (rows := seats == seat).any():
                after[rows] = player.plays(games.only(rows), dice[rows], stakes[rows])
        for watcher in self.watchers:
            watcher.plays(games, seats, dice, after)
        return after

    def _luck(self, games: Games, stakes: Array, dice: Array, openings: bool) -> Array:
        if not self.judge:
            return 0
        values = self.judge.roll_values(games.boards, stakes)
        means = np.where(openings & (games.turns == 0), values @ OPENING_CHANCES, values @ ROLL_CHANCES)
        return values[np.arange(len(games)), roll_index(dice)] - means
