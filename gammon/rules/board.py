"""The board array, and what can be read from it directly.

A board is int8 (2, 25): row 0 is the side on roll and row 1 its opponent, each as its own points
1..24 and then the bar. Point `p` is column `p - 1`, and is point `25 - p` to the other side.
"""

import numpy as np
from numpy.typing import ArrayLike

from gammon.errors import InputError
from gammon.rules.kernels import Array, routine

CHECKERS = 15
OFF = 0
HOME = 6  # the highest point of the home board
BAR = 25

START = np.zeros((2, 25), np.int8)
START[:, [5, 7, 12, 23]] = 5, 3, 5, 2


class ImpossibleBoard(InputError):
    """Checkers that no game could hold."""


def checked_boards(boards: ArrayLike) -> Array:
    """A batch of boards as kernels need it: contiguous int8 (n, 2, 25), each of them possible."""
    given = np.asarray(boards)
    if given.shape == (0,):  # such as the plays of a blocked roll
        return np.zeros((0, 2, 25), np.int8)
    if given.ndim != 3 or given.shape[1:] != (2, 25) or given.dtype.kind not in "iu":
        raise ImpossibleBoard(f"boards must be integers of shape (n, 2, 25), not {given.dtype} of shape {given.shape}")
    _refuse((given < 0) | (given > CHECKERS), f"a point holds from 0 to {CHECKERS} checkers")
    checked = np.require(given, np.int8, ["C", "W"])
    on_board = checked.sum(2, dtype=np.int16)
    _refuse(on_board > CHECKERS, f"a side has more than {CHECKERS} checkers")
    _refuse((on_board[:, 0] == 0) & (on_board[:, 1] == 0), "neither side has a checker")
    _refuse(checked[:, 0, :24] * checked[:, 1, 23::-1] != 0, "both sides are on the same point")
    return checked


def _refuse(faults: Array, reason: str) -> None:
    if faults.any():
        which = f" (number {np.argwhere(faults)[0, 0]} of the batch)" if len(faults) > 1 else ""
        raise ImpossibleBoard(f"impossible board{which}: {reason}")


def is_over(board: Array) -> bool:
    """Whether either side has borne off all its checkers."""
    return not board.any(axis=1).all()


def pip_counts(boards: Array) -> Array:
    """The pips that each side needs to bear off: (..., 2, 25) -> (..., 2)."""
    return boards @ np.arange(1, 26, dtype=np.int16)


def facing_backgammon(boards: Array) -> Array:
    """Whether each side is still back, with seven or more borne off against it: (..., 2, 25) -> (..., 2)."""
    return boards[..., BAR - HOME - 1 :].any(-1) & (boards[..., ::-1, :].sum(-1) <= CHECKERS - 7)


@routine
def checkers_between(board: Array, side: int, low: int, high: int) -> int:
    """The checkers of `side` on its own points `low` to `high`."""
    total = 0
    for column in range(low - 1, high):
        total += board[side, column]
    return total


@routine
def stake(on_board: int, stragglers: int) -> int:
    """The points that a side pays if it loses now: 1, 2 for a gammon, 3 for a backgammon.

    `stragglers` is non-zero if it has a checker in the winner's home or on the bar.
    """
    if on_board < CHECKERS:
        return 1
    return 3 if stragglers else 2


@routine
def points_lost(board: Array) -> int:
    """What the side on roll has lost if its opponent has borne off, and otherwise 0."""
    if checkers_between(board, 1, 1, BAR):
        return 0
    return stake(checkers_between(board, 0, 1, BAR), checkers_between(board, 0, BAR - HOME, BAR))
