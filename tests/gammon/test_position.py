import numpy as np
import pytest
import reference
from hypothesis import given

import gammon
from gammon import Position


def test_a_position_is_a_value():
    start = Position.from_id("4HPwATDgc/ABMA")
    assert {start, Position()} == {eval(repr(start))}
    assert start.pips == (167, 167)
    assert "13 14 15 16 17 18" in str(start)
    with pytest.raises(ValueError, match="read-only"):
        start.board[0, 0] = 1


def test_an_xgid_is_seen_by_the_side_on_roll():
    after, places = Position().parse_play("8/5 6/5", (3, 1)).after, "-b---BD-B---eE---c-e----B-"
    assert Position.from_xgid(f"XGID={places}:0:0:-1:64:0:0:0:7:10\n") == after
    assert Position.from_xgid(f"{places}:0:0:1:00:0:0:0:0:10") == Position(after.board[::-1])
    with pytest.raises(ValueError, match="not an XGID"):
        Position.from_xgid(after.id)


def test_a_play_passes_the_dice():
    play = Position().parse_play("8/5 6/5", (1, 3))
    assert (str(play), play.after.id, play.steps, play.dice) == ("8/5 6/5", "sGfwATDgc/ABMA", [(8, 5), (6, 5)], (3, 1))


@given(reference.boards())
def test_ids_round_trip(board):
    assert (Position.from_id(Position(board).id).board == board).all()


@pytest.mark.parametrize("dice", [(0, 1), (7, 1), (3,), (1, 2, 3), "31", 31, (1.5, 2), None])
def test_bad_dice_are_refused(dice):
    with pytest.raises(ValueError, match="dice"):
        Position().legal_plays(dice)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({(0, 0): 16}, "0 to 15"),
        ({(0, 0): -1}, "0 to 15"),
        ({(0, 0): 256}, "0 to 15"),
        ({(0, 0): 9, (0, 1): 9}, "more than 15"),
        ({(0, 0): 1, (1, 23): 1}, "same point"),
        ({}, "neither side"),
    ],
)
def test_impossible_boards_are_refused(cells, reason):
    board = np.zeros((2, 25), int)
    for place, count in cells.items():
        board[place] = count
    with pytest.raises(ValueError, match=reason):
        Position(board)


def test_the_three_faults_of_a_play_are_value_errors():
    assert all(
        issubclass(fault, ValueError) for fault in (gammon.UnreadablePlay, gammon.IllegalPlay, gammon.AmbiguousPlay)
    )


@pytest.mark.parametrize(
    ("board", "message"),
    [(np.zeros((1, 2, 25), np.int8), r"\(2, 25\), not int8 of shape \(1, 2, 25\)"), ("4HPwATDgc/ABMA", "from_id")],
)
def test_what_is_no_board_is_named_as_it_was_given(board, message):
    with pytest.raises(ValueError, match=message):
        Position(board)


@pytest.mark.parametrize("text", ["", "24/20"])
def test_a_finished_game_has_no_play(text):
    board = np.zeros((2, 25), int)
    board[0, 23] = 15
    for finished in (Position(board), Position(board[::-1])):
        with pytest.raises(gammon.IllegalPlay, match="the game is over"):
            finished.parse_play(text, (3, 1))
