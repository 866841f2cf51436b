"""Dice that depend on (seed, game, turn) and on nothing else."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from gammon.errors import InputError
from gammon.rules.kernels import Array, empty, kernel, library, routine

ROLLS = np.array([(high, low) for high in range(1, 7) for low in range(1, high + 1)], np.int8)
"""The 21 distinct rolls, larger die first."""

_IS_DOUBLE = ROLLS[:, 0] == ROLLS[:, 1]
ROLL_CHANCES = np.where(_IS_DOUBLE, 1 / 36, 2 / 36).astype(np.float32)
OPENING_CHANCES = np.where(_IS_DOUBLE, 0, 1 / 15).astype(np.float32)


class BadDice(InputError):
    """Anything but two whole numbers from 1 to 6."""


def checked_dice(dice: Sequence[int]) -> tuple[int, int]:
    """The two dice, larger first."""
    faces = list(dice) if isinstance(dice, Sequence | np.ndarray) else []
    if len(faces) != 2 or not all(isinstance(face, Integral) and 1 <= face <= 6 for face in faces):
        raise BadDice(f"dice are two whole numbers from 1 to 6, such as (3, 1), not {dice!r}")
    return int(max(faces)), int(min(faces))


def roll_index(dice: Array) -> Array:
    """Where each roll, larger die first, stands in `ROLLS`."""
    xp = library(dice)
    return xp.asarray(dice[:, 0] * (dice[:, 0] - 1) // 2 + dice[:, 1] - 1, dtype=xp.int64)


def roll(seed: int, games: Array, turns: Array, openings: bool = True) -> Array:
    """int8 (n, 2), larger die first. With `openings`, turn 0 of a game is never a double."""
    dice = empty(games, (len(games), 2), "int8")
    _roll(games, turns, seed, openings, dice)
    return dice


@routine
def _mix(state: np.uint64, value: int) -> np.uint64:
    """One round of Steele, Lea and Flood's SplitMix64, entered at step `value`."""
    state += (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@routine
def draw(seed: int, stream: int, index: int, limit: int) -> int:
    """A reproducible random number from 0 to `limit - 1`."""
    bits = _mix(_mix(_mix(np.uint64(0), seed), stream), index)
    return np.int64(bits >> np.uint64(24)) * limit >> 40  # type: ignore[return-value]


@routine
def roll_of(seed: int, game: int, turn: int, opening: bool) -> tuple[int, int]:
    outcome = draw(seed, game, turn, 30 if opening else 36)
    first, second = outcome % 6 + 1, outcome // 6 + 1
    if opening and second >= first:
        second += 1
    return max(first, second), min(first, second)


@kernel
def _roll(worker: int, workers: int, games: Array, turns: Array, seed: int, openings: bool, dice: Array) -> None:
    for i in range(worker, len(games), workers):
        dice[i, 0], dice[i, 1] = roll_of(seed, games[i], turns[i], openings and turns[i] == 0)
