from functools import cache

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

from gammon.players import endings
from gammon.players.bearoff import POSITIONS, WithBearoff, home_boards, index_of, mean_rolls, solve, table
from gammon.rules.dice import ROLL_CHANCES, ROLLS
from gammon.rules.stakes import CENTRED, OURS, THEIRS


def board(ours, theirs=()):
    return np.array([[*side, *[0] * (25 - len(side))] for side in (ours, theirs)], np.int8)


@cache
def naive_mean(counts):
    if not any(counts):
        return 0
    return 1 + ROLL_CHANCES @ [
        min(naive_mean(after[1]) for after in reference.results(board(counts), roll)) for roll in ROLLS.tolist()
    ]


def test_every_board_has_its_own_row_of_chances():
    assert sorted(index_of(counts) for counts in home_boards()[:, 0]) == list(range(POSITIONS))
    assert np.allclose(table().sum(2), 1, atol=1e-5)
    assert np.allclose(table(), solve())


def test_means_are_exact():
    small = board((1, 0, 1, 0, 1, 2))[0]
    assert mean_rolls(small[None])[0] == pytest.approx(naive_mean(tuple(small.tolist())), abs=1e-4)
    assert mean_rolls(board((0, 0, 0, 0, 0, 15))[:1])[0] == pytest.approx(12.266, abs=1e-3)  # as in gnubg's database


def test_gammons(network):
    """Three checkers go off at once with a double, and else in two rolls."""
    on_six = (0, 0, 0, 0, 0, 15)
    chances = WithBearoff(network).chances(np.array([board((3,), on_six), board(on_six, (1,)), board((1,), (14,))]))
    missed = 19 / 36  # rolls that bear none off from the six point
    assert chances == pytest.approx(
        np.array([[1, 1 / 6 + 5 / 6 * missed, 0, 0, 0], [0, 0, 0, missed, 0], [1, 0, 0, 0, 0]]), abs=1e-5
    )


@cache
def naive_equity(ours, theirs, owner, may_double=False):
    """For money, with the cube on 1."""
    if may_double and owner != THEIRS:
        return max(naive_equity(ours, theirs, owner), min(2 * naive_equity(ours, theirs, THEIRS), 1))
    return ROLL_CHANCES @ [
        max(-naive_equity(theirs, left, -owner, True) if any(left) else 1 for left in plays) for plays in left_by(ours)
    ]


@cache
def left_by(counts):
    return [[after[1] for after in reference.results(board(counts), roll)] for roll in ROLLS.tolist()]


few_checkers = st.lists(st.integers(0, 3), min_size=1, max_size=6).map(lambda points: np.bincount(points, minlength=25))


@settings(max_examples=15)
@given(few_checkers, few_checkers, st.sampled_from([THEIRS, CENTRED, OURS]))
def test_endings_with_the_cube_are_exact(ours, theirs, owner):
    expected = naive_equity(tuple(ours.tolist()), tuple(theirs.tolist()), owner)
    assert endings.table()[index_of(ours), index_of(theirs), owner - THEIRS] == pytest.approx(expected, abs=1e-5)


def test_the_cached_endings_are_those_of_this_code():
    assert np.allclose(endings.table(), endings.solve(), atol=1e-6)
