"""The exact one-sided bear-off table, for up to 15 checkers on six points.

For each home board it holds the chance of being off in exactly k rolls, when playing to be off
soonest on average, and the same for the first checker, when playing to save the gammon.
"""

import io
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from math import comb

import numpy as np
from platformdirs import user_cache_path

from gammon.files import write_whole
from gammon.players.evaluator import Evaluator
from gammon.rules.afterstates import Afterstates
from gammon.rules.board import CHECKERS, HOME, checkers_between, pip_counts
from gammon.rules.dice import ROLL_CHANCES, ROLLS
from gammon.rules.generator import MOST_PLAYS, generate, make_play, survey
from gammon.rules.kernels import Array, beside, empty, kernel, routine

POSITIONS = comb(CHECKERS + HOME, HOME)
MOST_ROLLS = 32
ALL_OFF, FIRST_OFF = 0, 1

_CHOOSE = np.array([[comb(n, k) for k in range(HOME + 1)] for n in range(CHECKERS + HOME + 1)], np.int64)


@cache
def table() -> Array:
    """float32 (POSITIONS, 2, MOST_ROLLS), by `index_of`."""
    return kept_on_disk("bearoff-1.npy", solve)


def kept_on_disk(name: str, compute: Callable[[], Array]) -> Array:
    """A table that is computed once, and then read from the user's cache."""
    path = user_cache_path("gammon") / name
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    solved = compute()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(buffer := io.BytesIO(), solved)
        write_whole(path, buffer.getvalue())
    return solved


def home_boards(most: int = CHECKERS) -> Array:
    """Every home board of up to `most` checkers, as side 0 of int8 (n, 2, 25), fewest pips first."""
    counts = np.zeros((1, 0), np.int8)
    for _ in range(HOME):
        room = most - counts.sum(1)
        counts = np.concatenate([np.insert(counts[room >= n], 0, n, axis=1) for n in range(most + 1)])
    boards = np.zeros((len(counts), 2, 25), np.int8)
    boards[:, 0, :HOME] = counts
    return boards[pip_counts(boards[:, 0]).argsort(kind="stable")]


def solve() -> Array:
    rolls, means = np.zeros((POSITIONS, 2, MOST_ROLLS), np.float32), np.zeros((POSITIONS, 2))
    _solve(home_boards(), np.empty(MOST_PLAYS, np.int64), np.empty((2, 25), np.int8), means, rolls)
    return rolls


def indices(counts: Array) -> Array:
    """`index_of` each of the home boards `counts`, int8 (n, 25). Fewer checkers have lower ones."""
    rows = np.empty(len(counts), np.int64)
    _indices(np.ascontiguousarray(counts), rows)
    return rows


def mean_rolls(counts: Array) -> Array:
    """The expected rolls to bear off each of the home boards `counts`."""
    return table()[indices(counts), ALL_OFF] @ np.arange(MOST_ROLLS, dtype=np.float32)


class WithBearoff:
    """An Evaluator that answers from the table once both sides are home."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._table = evaluator, None

    def chances(self, boards: Array) -> Array:
        self._table = beside(boards, table() if self._table is None else self._table)
        chances, unknown = empty(boards, (len(boards), 5), "float32"), empty(boards, (len(boards),), "bool")
        _look_up(boards, self._table, chances, unknown)
        if unknown.all():
            return self._evaluator.chances(boards)
        chances[unknown] = self._evaluator.chances(boards[unknown])
        return chances

    def shortlist(self, boards: Array, dice: Array, width: int, margin: float) -> Afterstates:
        return self._evaluator.shortlist(boards, dice, width, margin)


@routine
def index_of(counts: Array) -> int:
    """A home board's rank in the combinatorial number system."""
    index = total = 0
    for column in range(HOME):
        total += counts[column]
        index += _CHOOSE[total + column, column + 1]
    return index


@kernel
def _indices(worker: int, workers: int, counts: Array, rows: Array) -> None:
    for i in range(worker, len(counts), workers):
        rows[i] = index_of(counts[i])


@kernel
def _solve(_worker: int, _workers: int, boards: Array, plays: Array, after: Array, means: Array, rolls: Array) -> None:
    """In order, on one worker: every play leads to a board that is already solved."""
    rolls[0, :, 0] = 1
    for i in range(1, len(boards)):
        here, surveyed = index_of(boards[i, 0]), survey(boards[i])
        goals = 2 if checkers_between(boards[i], 0, 1, HOME) == CHECKERS else 1
        rolls[here, FIRST_OFF, 0] = goals == 1
        for roll in range(len(ROLLS)):
            soonest = safest = -1
            for k in range(generate(surveyed, ROLLS[roll, 0], ROLLS[roll, 1], plays)):
                make_play(boards[i], plays[k], after)
                there = index_of(after[1])
                if k == 0 or means[there, ALL_OFF] < means[soonest, ALL_OFF]:
                    soonest = there
                if k == 0 or means[there, FIRST_OFF] < means[safest, FIRST_OFF]:
                    safest = there
            for goal in range(goals):
                best = safest if goal == FIRST_OFF else soonest
                means[here, goal] += ROLL_CHANCES[roll] * (1 + means[best, goal])
                for k in range(1, MOST_ROLLS):
                    rolls[here, goal, k] += ROLL_CHANCES[roll] * rolls[best, goal, k - 1]


@routine
def _sooner(first: Array, second: Array, lag: int) -> float:
    """The chance that `first` needs at most as many rolls as `second`, or with a `lag` of 1, fewer."""
    chance = done = 0.0
    for k in range(lag, MOST_ROLLS):
        done += first[k - lag]
        chance += done * second[k]
    return chance


@kernel
def _look_up(worker: int, workers: int, boards: Array, rolls: Array, chances: Array, unknown: Array) -> None:
    for i in range(worker, len(boards), workers):
        board = boards[i]
        away = checkers_between(board, 0, HOME + 1, 25) + checkers_between(board, 1, HOME + 1, 25)
        unknown[i] = away > 0 or checkers_between(board, 1, 1, HOME) == 0
        if not unknown[i]:
            ours, theirs = rolls[index_of(board[0])], rolls[index_of(board[1])]
            wins, losses = _sooner(ours[ALL_OFF], theirs[ALL_OFF], 0), _sooner(theirs[ALL_OFF], ours[ALL_OFF], 1)
            chances[i, 0], chances[i, 2], chances[i, 4] = wins / (wins + losses), 0, 0
            chances[i, 1] = min(_sooner(ours[ALL_OFF], theirs[FIRST_OFF], 0), chances[i, 0])
            chances[i, 3] = min(_sooner(theirs[ALL_OFF], ours[FIRST_OFF], 1), 1 - chances[i, 0])
