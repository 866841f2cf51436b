import numpy as np
import pytest
from samples import OPENING

import selfplay
from gammon.formats.pasted import read_situation
from gammon.players.advice import cube_advice
from gammon.players.cube import CONTACT_EFFICIENCY, rolling_values, worth
from gammon.players.search import Search
from gammon.rules.board import START
from gammon.rules.situation import Situation, Terms


def advice(text, plies):
    return cube_advice(Search(selfplay.load_network("default"), plies), read_situation(text))


@pytest.mark.parametrize("plies", [0, 2])
@pytest.mark.parametrize(
    ("fields", "action"),
    [
        ("0:0:1:00:4:2:1:5", "cannot double"),
        ("0:0:1:00:3:4:0:5", "double, "),
        ("0:0:1:00:2:4:0:5", "double, take"),
        ("1:1:1:00:3:0:0:5", "cannot double"),
        ("0:0:1:00:0:0:0:0", "no double"),
    ],
)
def test_cube_actions_at_the_start(fields, action, plies):
    assert advice(f"{OPENING}:{fields}:10", plies).action.startswith(action)


def test_the_start_is_close_to_gnubgs_figures():
    start = advice(f"{OPENING}:0:0:1:00:0:0:0:0:10", 2)
    assert (start.no_double, start.double_take) == pytest.approx((0.09, -0.19), abs=0.035)


def test_at_75_percent_on_the_last_roll_taking_and_passing_cost_the_same():
    last_roll = advice("AQAAgAAAAAAAAA", 1)
    assert (last_roll.chances[0], last_roll.no_double, last_roll.double_take) == pytest.approx((0.75, 0.5, 1), abs=1e-5)


def test_too_good_unless_jacoby():
    closed_out = "XGID=cBBBBBCB--------acb-bbb---:0:0:1:00:0:0:{}:0:10"
    assert [advice(closed_out.format(rules), 1).action for rules in (0, 1)] == ["too good, pass", "double, pass"]


def test_match_winning_chances():
    before, after = (Situation(terms=Terms(5), score=score).stakes for score in ((3, 3), (4, 2)))
    assert [(1 + worth(points, stakes)) / 2 for points, stakes in ((-1, before), (1, after))] == pytest.approx(
        [0.323, 0.488], abs=1e-3
    )


def value(chances, **situation):
    return rolling_values(START[None], np.array([chances], np.float32), Situation(**situation).stakes[None, None])[0, 0]


def test_gammons_count_for_nothing_at_double_match_point():
    assert value([0.6, 0.3, 0.1, 0.05, 0], terms=Terms(5), score=(4, 4)) == pytest.approx(0.2)


def test_janowskis_closed_forms():
    p, win, loss, x = 0.55, 1 + 0.165 / 0.55, 1 + 0.09 / 0.45, CONTACT_EFFICIENCY
    chances = [p, 0.165, 0, 0.09, 0]
    assert value(chances, cube=2, owner=1) == pytest.approx(2 * (p * (win + loss + x / 2) - loss), abs=2e-3)
    assert value(chances, cube=2, owner=0) == pytest.approx(2 * (p * (win + loss + x / 2) - loss - x / 2), abs=2e-3)


@pytest.mark.parametrize(
    ("xgid", "action", "equities"),
    [
        ("-ABB------------------aac-:0:0", "double, pass", (0.745, 1.061)),
        ("-BD--------------------bc-:1:1", "double, pass", (0.753, 1.034)),
        ("-ABC------------------aad-:0:0", "double, take", (0.545, 0.557)),
        ("-AAC------------------bb--:0:0", "no double, take", (-0.083, -0.309)),
    ],
)
def test_the_last_rolls_of_a_money_game(xgid, action, equities):
    found = advice(f"{xgid}:1:00:0:0:0:0:10", 2)
    assert (found.action, (found.no_double, found.double_take)) == (action, pytest.approx(equities, abs=1e-3))


def test_too_good_although_it_is_a_take():
    assert advice("-B-B-aCAC---b-aa-a-cbbb-CA:1:-1:-1:00:4:8:0:11:10", 2).action == "too good, take"


def test_a_cube_at_its_limit_is_dead():
    chances = [0.25, 0, 0, 0, 0]
    assert value(chances, terms=Terms(limit=2), cube=2, owner=1) == pytest.approx(-1)
    assert value(chances, terms=Terms(limit=4), cube=2, owner=1) > -0.9
