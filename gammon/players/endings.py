"""Exact money equities with the cube, for bear-offs of up to six checkers a side.

So near the end, one roll can take a position from no double to a pass, and no fixed cube efficiency fits.
"""

from functools import cache
from math import comb

import numpy as np

from gammon.players.bearoff import home_boards, index_of, kept_on_disk
from gammon.rules.board import BAR, HOME, checkers_between
from gammon.rules.dice import ROLL_CHANCES, ROLLS
from gammon.rules.generator import generate, make_play, survey
from gammon.rules.kernels import Array, kernel, routine
from gammon.rules.stakes import AWAY, CUBE, FROZEN, OURS, OWNER, THEIRS

MOST_CHECKERS = 6
POSITIONS = comb(MOST_CHECKERS + HOME, HOME)  # they have the lowest indices of all home boards
_MOST_PLAYS = comb(MOST_CHECKERS + 3, 4)  # four steps drawn from so many checkers, with repeats


@cache
def table() -> Array:
    """float32 (POSITIONS, POSITIONS, 3): the equity of rolling without doubling first.

    The axes are `index_of` the side on roll, that of the other side, and the cube's owner less `THEIRS`.
    """
    return kept_on_disk("endings-1.npy", solve)


def correct(values: Array, boards: Array, stakes: Array) -> None:
    """Make `rolling_values` exact wherever the table has them."""
    money = (stakes[:, 0, AWAY] == 0) & (stakes[:, 0, FROZEN] == 0)
    if money.any() and (boards.sum((1, 2), np.int8) <= 2 * MOST_CHECKERS).any():  # other play never waits for it
        _correct(boards, stakes, table(), values)


def solve() -> Array:
    boards = home_boards()
    equities = np.zeros((POSITIONS, POSITIONS, 3), np.float32)
    successors = np.full((POSITIONS, len(ROLLS), _MOST_PLAYS), -1, np.int16)
    few = boards[boards[:, 0].sum(1) <= MOST_CHECKERS]
    _solve(few, np.empty(_MOST_PLAYS, np.int64), np.empty((2, BAR), np.int8), successors, equities)
    return equities


@routine
def _has_few(board: Array, side: int) -> bool:
    return 0 < checkers_between(board, side, 1, HOME) <= MOST_CHECKERS and not checkers_between(
        board, side, HOME + 1, BAR
    )


@kernel
def _correct(worker: int, workers: int, boards: Array, stakes: Array, equities: Array, values: Array) -> None:
    for i in range(worker, len(boards), workers):
        board = boards[i]
        if stakes[i, 0, AWAY] == 0 and not stakes[i, 0, FROZEN] and _has_few(board, 0) and _has_few(board, 1):
            exact = equities[index_of(board[0]), index_of(board[1])]
            for k in range(stakes.shape[1]):
                values[i, k] = stakes[i, k, CUBE] * exact[stakes[i, k, OWNER] - THEIRS]


@routine
def _turn_equity(rolling: Array, owner: int) -> float:
    """With the chance to double first."""
    held = float(rolling[owner - THEIRS])
    return held if owner == THEIRS else max(held, min(2.0 * rolling[0], 1.0))


@routine
def _solve_pair(ours: int, theirs: int, successors: Array, equities: Array) -> None:
    for owner in range(THEIRS, OURS + 1):
        total = 0.0
        for roll in range(len(ROLLS)):
            best = -2.0
            for there in successors[ours, roll]:
                if there < 0:
                    break
                best = max(best, -_turn_equity(equities[theirs, there], -owner) if there else 1.0)
            total += ROLL_CHANCES[roll] * best
        equities[ours, theirs, owner - THEIRS] = total


@kernel
def _solve(
    _worker: int, _workers: int, boards: Array, plays: Array, after: Array, successors: Array, equities: Array
) -> None:
    """In order of pips, on one worker: every play leads to a pair that is already solved."""
    for i in range(1, len(boards)):
        here, surveyed = index_of(boards[i, 0]), survey(boards[i])
        for roll in range(len(ROLLS)):
            for k in range(generate(surveyed, ROLLS[roll, 0], ROLLS[roll, 1], plays)):
                make_play(boards[i], plays[k], after)
                successors[here, roll, k] = index_of(after[1])
        for j in range(1, i + 1):
            other = index_of(boards[j, 0])
            _solve_pair(here, other, successors, equities)
            _solve_pair(other, here, successors, equities)
