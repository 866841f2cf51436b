from functools import cache

import numpy as np
import pytest
import reference

from gammon.players.bearoff import POSITIONS, WithBearoff, home_boards, index_of, mean_rolls, solve, table
from gammon.rules.dice import ROLL_CHANCES, ROLLS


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
