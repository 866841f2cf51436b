"""Afterstates for batches of boards, and the choice among them."""

from typing import NamedTuple

import numpy as np

from gammon.rules.board import BAR, OFF
from gammon.rules.generator import MOST_PLAYS, generate, make_play, movable, survey
from gammon.rules.kernels import Array, empty, kernel, routine, scratch


class Afterstates(NamedTuple):
    """The results open to `n` turns. Turn `i` has rows `offsets[i]:offsets[i + 1]`, never none."""

    boards: Array  # int8 (m, 2, 25), with the opponent on roll
    offsets: Array  # int64 (n + 1,)

    @classmethod
    def allocate(cls, counts: Array) -> Afterstates:
        offsets = empty(counts, (len(counts) + 1,), "int64")
        offsets[:1] = 0
        offsets[1:] = counts.cumsum(0)
        return cls(empty(counts, (int(offsets[-1]), 2, 25), "int8"), offsets)

    @property
    def counts(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def rows_of(self, after: Array) -> Array:
        """A mask of the rows that equal their turn's board in the numpy array `after`."""
        return (self.boards == after.repeat(self.counts, 0)).all((1, 2))

    def contested(self, kept: Array) -> Array:
        """The numpy mask `kept`, less the turns in which it leaves no choice."""
        return kept & (np.add.reduceat(kept, self.offsets[:-1], dtype=int) > 1).repeat(self.counts)

    def best(self, scores: Array) -> Array:
        """For each turn, the row with the highest float32 score; the first one on a tie."""
        rows = empty(scores, (len(self.offsets) - 1,), "int64")
        _best(rows, self.offsets, scores)
        return rows


def afterstates(boards: Array, dice: Array) -> Afterstates:
    """Every distinct result of each board's roll; a turn with no play just passes the dice.

    `boards` is int8 (n, 2, 25). `dice` is int8 (n * k, 2): `k` rolls for the first board, then
    `k` for the second, and so on. Nothing is checked here.
    """
    return _made(boards, dice, *_counted(boards, dice))


def play_counts(boards: Array, dice: Array) -> Array:
    """How many afterstates each roll has."""
    return _counted(boards, dice)[1]


def legal_plays(board: Array, dice: tuple[int, int]) -> tuple[list[int], Array]:
    """For one board and roll: the plays as the generator writes them, and their afterstates."""
    boards, rolls = np.array([board]), np.array([dice], np.int8)
    if not (board[0].any() and board[1].any()):  # the game is over
        return [0], boards[:, ::-1]
    plays, counts = _counted(boards, rolls)
    return plays[0, : counts[0]].tolist(), _made(boards, rolls, plays, counts).boards


def sources(board: Array, die: int) -> list[int]:
    """The points from which one die can be played, whatever that leaves for the other."""
    mask = np.empty(1, np.int64)
    _sources(np.array([board]), die, mask)
    return [point for point in range(BAR, OFF, -1) if mask[0] >> point & 1]


def _made(boards: Array, dice: Array, plays: Array, counts: Array) -> Afterstates:
    found = Afterstates.allocate(counts)
    _fill(boards, dice, plays, found.offsets, found.boards)
    return found


def _counted(boards: Array, dice: Array) -> tuple[Array, Array]:
    plays, counts = scratch(boards, MOST_PLAYS, "int64"), empty(boards, (len(dice),), "int64")
    _count(boards, dice, plays, counts)
    return plays, counts


@routine
def turns_of(i: int, boards: Array, dice: Array) -> range:
    """The rows of `dice` that belong to board `i`."""
    rolls = len(dice) // len(boards)
    return range(i * rolls, (i + 1) * rolls)


@kernel
def _count(worker: int, workers: int, boards: Array, dice: Array, plays: Array, counts: Array) -> None:
    for i in range(worker, len(boards), workers):
        surveyed = survey(boards[i])
        for turn in turns_of(i, boards, dice):
            counts[turn] = generate(surveyed, dice[turn, 0], dice[turn, 1], plays[worker])


@kernel
def _fill(worker: int, workers: int, boards: Array, dice: Array, plays: Array, offsets: Array, after: Array) -> None:
    for i in range(worker, len(boards), workers):
        surveyed = survey(boards[i])
        for turn in turns_of(i, boards, dice):
            for k in range(generate(surveyed, dice[turn, 0], dice[turn, 1], plays[worker])):
                make_play(boards[i], plays[worker, k], after[offsets[turn] + k])


@kernel
def _sources(worker: int, workers: int, boards: Array, die: int, masks: Array) -> None:
    for i in range(worker, len(boards), workers):
        stacks, open_points, _ = survey(boards[i])
        masks[i] = movable(stacks[0], open_points, die)


@kernel
def _best(worker: int, workers: int, rows: Array, offsets: Array, scores: Array) -> None:
    for i in range(worker, len(rows), workers):
        best = offsets[i]
        for row in range(offsets[i] + 1, offsets[i + 1]):
            if scores[row] > scores[best]:
                best = row
        rows[i] = best
