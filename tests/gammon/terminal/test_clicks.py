from contextlib import suppress

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import OPENING

from gammon.errors import InputError
from gammon.formats.notation import read_play
from gammon.formats.pasted import read_situation
from gammon.terminal.clicks import PartPlay

BLOTS_ON_10_AND_11 = "XGID=-b----E-C-aaaE---c-e----B-"


def clicked(places, dice, *steps, typed=""):
    situation = read_situation(f"{places}:0:0:1:{dice}:0:0:0:0:10")
    for step in steps:
        part = PartPlay.spelled(situation.board, situation.dice, typed).moved(*step)
        typed = part.text
    return typed.strip(), part.is_whole


def next_clicks(board, dice, text):
    part = PartPlay.spelled(board, dice, text)
    for source in part.board[0].nonzero()[0] + 1:
        for die in set(dice):
            with suppress(InputError):
                yield part.moved(source, max(source - die, 0))


@settings(max_examples=150)
@given(reference.boards(), reference.dice.filter(lambda dice: dice[0] != dice[1]))
def test_clicks_make_every_legal_play_and_no_other(board, dice):
    made, parts = set(), [PartPlay.spelled(board, dice, "")]
    for part in parts:
        if part.is_whole:
            made |= reference.as_set(read_play(board, dice, part.text)[1][None])
        else:
            onward = list(next_clicks(board, dice, part.text))
            assert onward
            parts += onward
    assert made == reference.results(board, dice)


@settings(max_examples=100)
@given(reference.boards(), st.integers(1, 6), st.randoms(use_true_random=False))
def test_clicking_through_a_double_ends_in_the_play_that_is_drawn(board, die, random):
    part = PartPlay.spelled(board, (die, die), "")
    while not part.is_whole:
        part = random.choice(list(next_clicks(board, (die, die), part.text)))
    assert (read_play(board, (die, die), part.text)[1] == part.board[::-1]).all()


@pytest.mark.parametrize(
    ("places", "dice", "steps", "text", "whole"),
    [
        ("XGID=--A--A------------------a-", 62, [(5, 0)], "5/off", False),
        ("XGID=--A--A------------------a-", 62, [(5,), (2,)], "5/off 2/off", True),
        ("XGID=----CBE-C----B-----eee----", 61, [(6,)], "6/5", False),
        ("XGID=--B-CCC------------eee----", 52, [(4,)], "4/2", False),
        ("XGID=---CBB-------------ccc----", 64, [(5,), (5,)], "5/off 5/1", True),
        (OPENING, 65, [(24, 13)], "24/18 18/13", True),
        (BLOTS_ON_10_AND_11, 43, [(13, 6)], "13/9 9/6", True),
    ],
)
def test_a_click_spends_the_dice_that_it_needs(places, dice, steps, text, whole):
    assert clicked(places, dice, *steps) == (text, whole)


def test_clicks_go_on_from_what_was_typed():
    assert clicked(OPENING, 22, (6,), typed="11/9 13/11 24/22") == ("13/11 11/9 24/22 6/4", True)
    with pytest.raises(InputError, match="no legal play begins with '8/3'"):
        clicked(OPENING, 22, (6,), typed="8/3")


@pytest.mark.parametrize(
    ("places", "dice", "step", "reason"),
    [
        (OPENING, 44, (8, 6), "from 8 you can reach 4$"),
        (OPENING, 55, (24,), "no legal play moves it"),
        (OPENING, 31, (7,), "no checker"),
        ("XGID=-b----E-C---eE-----eb-a-AA", 53, (13,), "must enter first"),
        (BLOTS_ON_10_AND_11, 32, (13, 8), "one die at a time"),
    ],
)
def test_a_step_that_cannot_be_is_refused_at_once(places, dice, step, reason):
    with pytest.raises(InputError, match=reason):
        clicked(places, dice, step)
