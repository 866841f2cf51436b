"""What a game is played for: the cube and the score, as int16 (..., 6) seen by the side on roll."""

import numpy as np

from gammon.rules.kernels import Array

CUBE, OWNER, AWAY, THEIR_AWAY, LIMIT, JACOBY = range(6)
"""The columns. Both AWAYs are 0 for money. LIMIT is the highest cube: 1 in cubeless play and the Crawford game."""

OURS, CENTRED, THEIRS = 1, 0, -1
HIGHEST_CUBE = 4096
LONGEST_MATCH = 25

CUBELESS = np.array([1, CENTRED, 0, 0, 1, False], np.int16)


def turned(stakes: Array) -> Array:
    """The same stakes as the other side sees them."""
    other = np.take(stakes, [CUBE, OWNER, THEIR_AWAY, AWAY, LIMIT, JACOBY], axis=-1)
    other[..., OWNER] *= -1
    return other


def may_double(stakes: Array) -> Array:
    """Whether the side on roll has a live cube: not if a plain win already takes the match."""
    cube, away = stakes[..., CUBE], stakes[..., AWAY]
    return (cube < stakes[..., LIMIT]) & (stakes[..., OWNER] != THEIRS) & ((away == 0) | (cube < away))


def doubled(stakes: Array, where: Array | bool = True) -> Array:
    """The stakes after the side on roll has doubled and the other side has taken."""
    after = stakes.copy()
    after[..., CUBE] <<= where
    after[..., OWNER] = np.where(where, THEIRS, stakes[..., OWNER])
    return after


def payout(size: Array | int, stakes: Array) -> Array:
    """The points for a single game (1), gammon (2) or backgammon (3)."""
    gammons_count = (stakes[..., JACOBY] == 0) | (stakes[..., OWNER] != CENTRED)
    return stakes[..., CUBE] * np.where(gammons_count, size, np.sign(size))
