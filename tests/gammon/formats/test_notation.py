import numpy as np
import pytest
import reference
from hypothesis import given, settings

from gammon import AmbiguousPlay, IllegalPlay, Position, UnreadablePlay
from gammon.formats.mat_writer import die_by_die


def board_with(ours, theirs):
    """Both sides in the mover's numbering."""
    board = np.zeros((2, 25), np.int8)
    for point, count in ours.items():
        board[0, point - 1] = count
    for point, count in theirs.items():
        board[1, 24 - point] = count
    return Position(board)


@pytest.mark.parametrize(
    ("position", "dice", "canonical", "spellings"),
    [
        (
            Position(),
            (6, 2),
            "24/18 13/11",
            ["24/18, 13/11", "24/18,13/11", "24 18 13 11", "24-18 13-11", " 13/11\t24/18 ", "24/18* 13/11"],
        ),
        (Position(), (6, 5), "24/13", ["24/18/13", "18/13 24/18", "24-18-13"]),
        (Position(), (3, 3), "8/5(2) 6/3(2)", ["8/5 (2) 6/3 (2)", "8/5 8/5 6/3 6/3"]),
        (Position(), (3, 3), "24/18(2)", ["24/21/18(2)"]),
        (Position(), (3, 3), "8/2(2)", ["8/5(2) 5/2(2)"]),
        (
            board_with({25: 1, 13: 2}, {19: 2}),
            (3, 2),
            "bar/22 13/11",
            ["Bar/22 13/11", "BAR/22 13/11", "b/22 13/11", "13/11 25/22", "bar-22 13-11"],
        ),
        (
            board_with({6: 1, 3: 2}, {19: 2}),
            (6, 1),
            "6/off 3/2",
            ["6/Off 3/2", "6/o 3/2", "6/0 3/2", "6/- 3/2", "3/2 6/-", "6-off 3-2"],
        ),
        (board_with({13: 4}, {7: 1, 1: 2}), (6, 6), "13/7*(4)", ["13/7(4)*", "13/7(4)", "13/7*(2) 13/7(2)"]),
        (board_with({8: 2}, {5: 1}), (3, 1), "8/4", ["8/7/4"]),
        (board_with({8: 2}, {5: 1}), (3, 1), "8/5*/4", ["8/5/4", "8/5 5/4"]),
        (board_with({8: 2}, {5: 1, 7: 2}), (3, 1), "8/5*/4", ["8/4"]),
    ],
)
def test_spellings(position, dice, canonical, spellings):
    assert {str(position.parse_play(text, dice)) for text in spellings} == {canonical}


def test_two_hitting_routes_are_ambiguous():
    with pytest.raises(AmbiguousPlay):
        board_with({8: 2}, {5: 1, 7: 1}).parse_play("8/4", (3, 1))


@pytest.mark.parametrize(
    "text", ["8/5x2", "62: 24/18 13/11", "8", "8/", "eight", "8/55", "8/5(9)", "\u0668/\u0665", "8/5 " * 99]
)
def test_unreadable(text):
    with pytest.raises(UnreadablePlay):
        Position().parse_play(text, (3, 1))


@pytest.mark.parametrize(
    ("position", "dice", "text", "rule"),
    [
        (Position(), (3, 1), "8/5", "both dice"),
        (Position(), (3, 1), "", "both dice"),
        (Position(), (3, 1), "7/4 6/5", "no checker"),
        (Position(), (3, 1), "13/12 8/5", "holds point 12"),
        (Position(), (3, 1), "6/25", "higher points to lower"),
        (Position(), (3, 1), "0/22", "higher points to lower"),
        (Position(), (3, 1), "8/6 8/6", "2 pips"),
        (Position(), (3, 1), "8/5 8/5", "more than the dice"),
        (Position(), (6, 1), "6/off 6/5", "every checker home"),
        (Position(), (3, 3), "8/5(2)", "four times"),
        (Position(), (5, 5), "24/4", "on the way"),
        (board_with({25: 1, 13: 2}, {19: 2}), (3, 2), "13/10 13/11", "bar must enter first"),
        (board_with({5: 3, 2: 2}, {19: 2}), (6, 4), "5/1 2/off", "higher point"),
    ],
)
def test_an_illegal_play_names_its_rule(position, dice, text, rule):
    with pytest.raises(IllegalPlay, match=rule):
        position.parse_play(text, dice)


@settings(max_examples=150)
@given(reference.boards(), reference.dice)
def test_what_is_written_reads_back(board, dice):
    position = Position(board)
    for play in position.legal_plays(dice)[:40]:
        assert position.parse_play(str(play), dice) == play
        parts = die_by_die(board, play.dice, play.after.board)
        assert position.parse_play(parts, dice) == play
        assert all(int(part.split("/")[0]) - int(part.strip("*").split("/")[1]) <= max(dice) for part in parts.split())
