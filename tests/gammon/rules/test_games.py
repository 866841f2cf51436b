from collections import Counter

import numpy as np
import pytest
from samples import OPENING

from gammon import Position
from gammon.formats.pasted import read_situation
from gammon.rules.board import START
from gammon.rules.dice import ROLL_CHANCES, ROLLS, roll, roll_index
from gammon.rules.games import TURN_CAP, Games
from gammon.rules.situation import Situation, Terms, is_crawford
from gammon.rules.stakes import payout


@pytest.mark.parametrize(
    ("position", "points"),
    [("8P8DAIAAAAAAAA", 1), ("8P8DgAABAAAAAA", 2), ("8P8DAAEBAAAAAA", 3), ("8P8DAEABAAAAAA", 3), ("8P8BAKAAAAAAAA", 1)],
)
def test_scoring(position, points):
    position = Position.from_id(position)
    after = position.parse_play("1/off", (2, 1)).after
    assert (position.result, after.result, after.legal_plays((2, 1))) == (0, -points, [])


def test_jacoby_needs_a_turned_cube():
    jacoby = Terms(jacoby=True)
    situations = Situation(terms=jacoby), Situation(), Situation(terms=jacoby, cube=2, owner=1)
    assert [payout(2, situation.stakes) for situation in situations] == [1, 2, 4]


def test_who_may_double():
    allowed = {
        "0:0:1:00:0:0:0:0": True,
        "0:0:1:00:4:2:1:5": False,
        "1:1:1:00:3:0:0:5": False,
        "1:-1:1:00:0:0:0:0": False,
    }
    assert {fields: read_situation(f"{OPENING}:{fields}:10").may_double for fields in allowed} == allowed


def test_crawford_comes_once():
    assert [bool(is_crawford(5, a, b)) for a, b in [((3, 0), (4, 0)), ((4, 0), (4, 1)), ((4, 3), (4, 4))]] == [
        True,
        False,
        False,
    ]


def test_dice_are_fair_and_depend_on_seed_game_and_turn_alone():
    games, turns = np.arange(360_000) // 60, np.arange(360_000) % 60 + 1
    dice = roll(5, games, turns)
    assert (ROLLS[roll_index(dice)] == dice).all()
    assert np.bincount(roll_index(dice)) / len(dice) == pytest.approx(ROLL_CHANCES, abs=0.0015)
    assert abs(np.corrcoef(dice[1:].sum(1), dice[:-1].sum(1))[0, 1]) < 0.01
    assert (roll(5, games[::-7].copy(), turns[::-7].copy()) == dice[::-7]).all()
    assert (roll(6, games, turns) != dice).mean() > 0.7


def test_a_game_opens_with_one_of_fifteen_rolls():
    counts = Counter(map(tuple, Games.start(1, np.arange(30_000)).dice().tolist()))
    assert len(counts) == 15
    assert all(high > low and 1800 < count < 2200 for (high, low), count in counts.items())


def test_a_capped_game_is_over_but_not_won():
    games = Games.start(1, np.arange(2))
    games.turns[0] = TURN_CAP - 1
    won, over = games.advance(games.boards)
    assert (won.tolist(), over.tolist()) == ([0, 0], [True, False])
    games.restart(over, START, 2)
    assert (games.numbers.tolist(), games.turns.tolist()) == ([2, 1], [0, 1])
