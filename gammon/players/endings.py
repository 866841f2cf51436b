"""Exact equities with the cube, for the last few checkers of a bear-off.

So near the end, one roll can take a position from no double to a pass, and no fixed cube efficiency fits.
Nor can there be a gammon, so the tables hold normalised equities: a win is 1, whatever it is worth.
"""

from functools import cache, lru_cache
from itertools import product

import numpy as np

from gammon.players.bearoff import home_boards, indices, kept_on_disk
from gammon.players.cube import normalised, worth
from gammon.rules.afterstates import afterstates
from gammon.rules.board import HOME
from gammon.rules.dice import ROLL_CHANCES, ROLLS
from gammon.rules.kernels import Array, kernel, routine
from gammon.rules.stakes import (
    AWAY,
    CENTRED,
    CUBE,
    HIGHEST_CUBE,
    LIMIT,
    OURS,
    OWNER,
    THEIR_AWAY,
    THEIRS,
    doubled,
    may_double,
    turned,
)

type Score = tuple[int, int]
"""The points that the leader needs, and then the trailer."""

MONEY: Score = (0, 0)
MONEY_CHECKERS, MATCH_CHECKERS = 6, 4  # a side, at most. Matches have fewer, since every score needs its own table
_OWNERS = (THEIRS, CENTRED, OURS)


def correct(values: Array, boards: Array, stakes: Array) -> None:
    """Make `rolling_values` exact wherever a table has them."""
    rows = (boards.sum((1, 2), np.int8) <= 2 * MONEY_CHECKERS).nonzero()[0]
    if not len(rows):
        return
    checkers, first = boards[rows].sum(2), stakes[rows, 0]
    few = (checkers.min(1) > 0) & (checkers.max(1) <= np.where(first[:, AWAY], MATCH_CHECKERS, MONEY_CHECKERS))
    # The tables know no limit to the cube. One that is three doubles away hardly counts.
    free = first[:, LIMIT] // 8 >= first[:, CUBE]
    rows = rows[few & free & ~boards[rows, :, HOME:].any((1, 2))]
    scores = np.sort(stakes[rows, 0, AWAY : THEIR_AWAY + 1])
    for score in set(map(tuple, scores.tolist())):
        here = rows[(scores == score).all(1)]
        ours, theirs = (indices(boards[here, side])[:, None] for side in (0, 1))
        equities = table(score)[ours, theirs, _planes(stakes[here], score)]
        values[here] = _values(equities, stakes[here])


@lru_cache(maxsize=64)  # of 6 MB at most, for a match
def table(score: Score) -> Array:
    """float32 (n, n, planes): the equity of rolling without doubling first.

    The axes are the `indices` of the side on roll, those of the other side, and the stakes' `_planes`.
    """
    return kept_on_disk("endings-1.npy", lambda: solve(MONEY)) if score == MONEY else solve(score)


def solve(score: Score) -> Array:
    order, offsets, successors = _moves(MONEY_CHECKERS if score == MONEY else MATCH_CHECKERS)
    cubes = 1 << np.arange(_levels(score))
    sides = dict.fromkeys([score, score[::-1]])
    planes = product(sides, cubes, _OWNERS)
    stakes = np.array([[cube, owner, *away, HIGHEST_CUBE, 0] for away, cube, owner in planes], np.int16)
    # What a take is worth to the doubler is linear in the equity at the higher cube.
    taken = doubled(stakes)
    even, won = (normalised(_values(equity, taken), stakes) for equity in (0, 1))
    take = np.where(may_double(stakes), [even, won - even], [[-1], [0]]).astype(np.float32)
    links = np.stack([_planes(turned(stakes), score), _planes(taken, score)])
    rolling = np.zeros((len(order), len(order), len(stakes)), np.float32)
    _solve(order, offsets, successors, links, take, np.empty_like(take[0]), np.ones_like(rolling), rolling)
    return rolling


def _levels(score: Score) -> int:
    """How many values of the cube differ. In a match the last is dead, and for money all are like the first."""
    return 1 + max(score[1] - 1, 0).bit_length()


def _planes(stakes: Array, score: Score) -> Array:
    levels, trailing = _levels(score), stakes[..., AWAY] > stakes[..., THEIR_AWAY]
    level = np.log2(stakes[..., CUBE]).astype(np.int64).clip(max=levels - 1)
    return (trailing * levels + level) * len(_OWNERS) + stakes[..., OWNER] - THEIRS


def _values(equities: Array | int, stakes: Array) -> Array:
    """The inverse of `normalised`."""
    win, loss = worth(stakes[..., CUBE], stakes), worth(-stakes[..., CUBE], stakes)
    return (win + loss + equities * (win - loss)) / 2


@cache
def _moves(checkers: int) -> tuple[Array, Array, Array]:
    """The home boards of so many checkers, fewest pips first, and where each one's plays of each roll lead."""
    boards = home_boards(checkers)
    options = afterstates(boards, np.tile(ROLLS, (len(boards), 1)))
    return indices(boards[:, 0]), options.offsets, indices(options.boards[:, 1])


@routine
def _roll(offsets: Array, successors: Array, played: Array, best: Array, rolling: Array) -> None:
    for roll in range(len(ROLLS)):
        best[:] = -1
        for row in range(offsets[roll], offsets[roll + 1]):
            after = played[successors[row]]
            for plane in range(len(best)):
                best[plane] = max(best[plane], after[plane])
        for plane in range(len(best)):
            rolling[plane] += ROLL_CHANCES[roll] * best[plane]


@kernel
def _solve(
    _worker: int, _workers: int, order: Array, offsets: Array, successors: Array, links: Array, take: Array,
    best: Array, played: Array, rolling: Array,
) -> None:  # fmt: skip
    """In order of pips, on one worker: every play leads to a pair that is already solved.

    `played` is for the side that has just moved, before the other may double. It stays 1 where that side is off.
    """
    for i in range(1, len(order)):
        for k in range(2 * i - 1):  # both ways round with each earlier board, and then with itself
            mover, other = (i, 1 + k // 2) if k % 2 else (1 + k // 2, i)
            ours, theirs = order[mover], order[other]
            equities = rolling[ours, theirs]
            _roll(offsets[mover * len(ROLLS) :], successors, played[theirs], best, equities)
            for plane in range(len(best)):
                double = min(take[0, plane] + take[1, plane] * equities[links[1, plane]], 1)
                played[ours, theirs, links[0, plane]] = -max(equities[plane], double)
