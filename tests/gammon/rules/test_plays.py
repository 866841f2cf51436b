import os
import subprocess
import sys

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from samples import lines

from gammon import Position
from gammon.rules.afterstates import afterstates
from gammon.rules.generator import MOST_PLAYS


def test_the_checked_cases():
    for case in lines("legal_plays.jsonl"):
        plays = Position.from_id(case["position"]).legal_plays(case["dice"])
        assert sorted(play.after.id for play in plays) == sorted(case["after"]), case


@pytest.mark.parametrize(
    ("position", "dice", "expected"),
    [
        pytest.param("8N4MAAPw/wkAEA", (6, 2), ["24/22 8/2"], id="both dice if possible"),
        pytest.param("8PsGgAH/HwACIA", (6, 1), ["24/17", "24/23 13/7"], id="no step that strands the six"),
        pytest.param("+P0BAwD/PwAAIA", (6, 5), ["24/18"], id="the larger die"),
        pytest.param("+H4GAwD/PwAAIA", (6, 5), ["24/19"], id="only the smaller plays"),
        pytest.param("4HPwATDgc/ABYA", (6, 3), ["bar/22"], id="the second checker stays on the bar"),
        pytest.param("4HPwATDg8+ADQA", (6, 6), [], id="no entry"),
        pytest.param("+PkDBgD/PwAAIA", (4, 4), ["24/16"], id="two of four"),
        pytest.param("+PwwAAz/HwACQA", (5, 5), ["bar/20 13/8"], id="enter then part of a double"),
        pytest.param("/zsAADDMIQAAAA", (6, 4), ["9/off"], id="home with the small die"),
        pytest.param("/z8AACCeAAAAAA", (6, 4), ["4/off 2/off"], id="listed once"),
        pytest.param("/38AAAAiAAAAAA", (4, 2), ["5/1 2/off", "5/off"], id="order changes the result"),
        pytest.param("/wcAADaMAAAAAA", (5, 4), [], id="a blocked rear checker"),
        pytest.param("/z8AAAKGAAAAAA", (6, 1), ["6/off 2/1", "6/5*/off"], id="bearing off with contact"),
        pytest.param("/38AAAAIAAAAAA", (6, 2), ["4/off"], id="the last checker"),
        pytest.param("4P8HEAD/PwAEAA", (3, 1), ["13/9", "13/10*/9"], id="same ends two results"),
        pytest.param("4P8DBgD/H4AEAA", (1, 1), ["11/7"], id="a blocked route"),
        pytest.param("/38AAAAPAAAAAA", (1, 1), ["1/off(4)"], id="four moves"),
    ],
)
def test_one_rule(position, dice, expected):
    position = Position.from_id(position)
    plays = position.legal_plays(dice)
    assert sorted(map(str, plays)) == sorted(expected)
    assert {position.parse_play(text, dice) for text in expected} == set(plays)


def test_plays_from_the_start():
    counts = "11:42 21:15 22:75 31:16 32:17 33:73 41:14 42:18 43:17 44:52 51:8 52:8 53:9 54:9"
    counts += " 55:4 61:10 62:14 63:14 64:14 65:7 66:11"
    for entry in counts.split():
        assert len(Position().legal_plays((int(entry[0]), int(entry[1])))) == int(entry[3:]), entry


@settings(max_examples=600)
@given(reference.boards(), reference.dice)
def test_agrees_with_the_reference(board, dice):
    found = afterstates(board[None], np.array([dice], np.int8)).boards
    assert reference.as_set(found) == reference.results(board, dice)
    assert len(reference.as_set(found)) == len(found)


def test_the_widest_roll_fits():
    board = np.zeros((2, 25), np.int8)
    board[0, [23, 21, 19, 17, 16, 15, 13, 11, 10, 9, 8, 7, 6, 5, 4]], board[1, 23] = 1, 15
    found = afterstates(board[None], np.array([[1, 1]], np.int8)).boards
    assert 2000 < len(found) <= MOST_PLAYS
    assert reference.as_set(found) == reference.results(board, (1, 1))


def test_a_batch_is_its_rows():
    cases = lines("legal_plays.jsonl")[::10]
    boards = np.array([Position.from_id(case["position"]).board for case in cases])
    found = afterstates(boards, np.array([case["dice"] for case in cases], np.int8))
    for case, after in zip(cases, np.split(found.boards, found.offsets[1:-1]), strict=True):
        assert not case["after"] or {Position(board).id for board in after} == set(case["after"])


@pytest.mark.skipif("NUMBA_BOUNDSCHECK" in os.environ, reason="this is the inner run")
def test_no_kernel_reads_out_of_bounds():
    pytest_run = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", "checked or widest"]
    checked = subprocess.run(pytest_run, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
