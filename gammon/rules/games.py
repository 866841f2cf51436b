"""Many cubeless games advancing in step: the loop under self-play, matches and the terminal."""

from dataclasses import dataclass

import numpy as np

from gammon.rules.board import START, points_lost
from gammon.rules.dice import roll
from gammon.rules.kernels import Array, beside, empty, kernel, library

TURN_CAP = 1000  # trained players need about 55 turns; untrained ones can go on for thousands


@dataclass
class Games:
    """Games in progress. Their dice follow from `seed`, the game's number and the turn."""

    seed: int
    numbers: Array  # int64 (n,)
    turns: Array  # int64 (n,), those played so far
    boards: Array  # int8 (n, 2, 25), seen by the side on roll

    @classmethod
    def start(cls, seed: int, numbers: Array) -> Games:
        boards = empty(numbers, (len(numbers), 2, 25), "int8")
        boards[:] = beside(numbers, START)
        return cls(seed, numbers, library(numbers).zeros_like(numbers), boards)

    def __len__(self) -> int:
        return len(self.numbers)

    def dice(self, openings: bool = True) -> Array:
        """The roll that each game has to play now."""
        return roll(self.seed, self.numbers, self.turns, openings)

    def advance(self, after: Array) -> tuple[Array, Array]:
        """Move on to the chosen afterstates.

        Returns the points that each mover has just won, and which games are over. A game that
        reaches the turn cap is over with no points.
        """
        self.boards, self.turns = after, self.turns + 1
        won = results(after)
        return won, (won > 0) | (self.turns >= TURN_CAP)

    def restart(self, over: Array, boards: Array, stride: int) -> None:
        """Replace the games that are `over` by the ones `stride` numbers on, from `boards`."""
        self.boards = library(over).where(over[:, None, None], boards, self.boards)
        self.numbers = self.numbers + stride * over
        self.turns = self.turns * ~over

    def only(self, rows: Array) -> Games:
        return Games(self.seed, self.numbers[rows], self.turns[rows], self.boards[rows])


def results(boards: Array) -> Array:
    """int8 (n,): the points won by the side that has just moved; 0 where the game goes on."""
    won = empty(boards, (len(boards),), "int8")
    _results(boards, won)
    return won


def result(board: Array) -> int:
    """`results` for one board."""
    return int(results(np.array([board]))[0])


@kernel
def _results(worker: int, workers: int, boards: Array, won: Array) -> None:
    for i in range(worker, len(boards), workers):
        won[i] = points_lost(boards[i])
