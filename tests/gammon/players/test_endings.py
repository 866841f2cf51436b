from functools import cache

import numpy as np
import pytest
import reference
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gammon.players import endings
from gammon.players.match_equity import AFTER_CRAWFORD, BEFORE_CRAWFORD
from gammon.players.search import Search
from gammon.rules.dice import ROLL_CHANCES, ROLLS
from gammon.rules.stakes import CENTRED, OURS, THEIRS


def win(cube, away, their_away):
    if not away:
        return cube
    if cube >= away:
        return 1
    return AFTER_CRAWFORD[away - cube - 1] if their_away == 1 else BEFORE_CRAWFORD[away - cube - 1, their_away - 1]


@cache
def rolling(ours, theirs, cube, owner, away, their_away):
    def after(left):
        return -before_rolling(theirs, left, cube, -owner, their_away, away) if any(left) else won

    won = win(cube, away, their_away)
    return ROLL_CHANCES @ [max(map(after, plays)) for plays in left_by(ours)]


def before_rolling(ours, theirs, cube, owner, away, their_away):
    held = rolling(ours, theirs, cube, owner, away, their_away)
    if owner == THEIRS or 0 < away <= cube:
        return held
    return max(held, min(rolling(ours, theirs, 2 * cube, THEIRS, away, their_away), win(cube, away, their_away)))


@cache
def left_by(counts):
    board = np.array([counts, [0] * 25], np.int8)
    return [[after[1] for after in reference.results(board, roll)] for roll in ROLLS.tolist()]


def endings_of(checkers, highest, aways):
    side = st.lists(st.integers(1, highest), min_size=1, max_size=checkers)
    return st.tuples(side, side, st.sampled_from([1, 2, 4, 64]), st.sampled_from([THEIRS, CENTRED, OURS]), aways, aways)


AWAYS = st.integers(1, 7) | st.just(25)


@settings(max_examples=20)
@given(st.lists(endings_of(6, 4, st.just(0)) | endings_of(4, 6, AWAYS), min_size=1, max_size=3))
@example([([6, 6, 5, 1], [6, 5, 5, 4], 1, CENTRED, away, 9 - away) for away in (1, 2, 7, 8)])
def test_a_batch_at_several_scores_gets_the_values_of_a_plain_recursion(cases):
    boards = np.array([[np.bincount(side, minlength=26)[1:] for side in case[:2]] for case in cases], np.int8)
    values = np.full((len(cases), 1), np.nan, np.float32)
    endings.correct(values, boards, np.array([[[*case[2:], 4096, 0]] for case in cases], np.int16))
    for board, case, value in zip(boards.tolist(), cases, values[:, 0], strict=True):
        assert value == pytest.approx(rolling(*map(tuple, board), *case[2:]), abs=1e-5 * case[2])


@pytest.mark.parametrize("plies", [1, 2])
def test_search_doubles_by_the_table_in_a_match(network, plies):
    ours, theirs = (tuple(np.bincount(side, minlength=26)[1:].tolist()) for side in ([6, 4, 2, 1], [5, 4, 3, 2]))
    cube = Search(network, plies).cube(np.array([[ours, theirs]], np.int8), np.array([[1, 0, 5, 3, 4096, 0]], np.int16))
    won, lost = win(1, 5, 3), -win(1, 3, 5)
    exact = np.array([rolling(ours, theirs, 1, CENTRED, 5, 3), rolling(ours, theirs, 2, THEIRS, 5, 3)])
    assert [*cube.no_double, *cube.double_take] == pytest.approx((2 * exact - won - lost) / (won - lost), abs=1e-4)


def test_the_cached_endings_are_those_of_this_code():
    assert np.allclose(endings.table(endings.MONEY), endings.solve(endings.MONEY), atol=1e-6)
