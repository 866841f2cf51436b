"""Every parser gives a possible board or a clear error, whatever is done to sound input."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st
from samples import DATA, OPENING

from gammon import Position
from gammon.errors import InputError
from gammon.formats import fibs
from gammon.formats.diagram import describe
from gammon.formats.mat_reader import read_matches
from gammon.formats.pasted import read_situation
from gammon.formats.situation_ids import to_xgid
from gammon.rules.board import checked_boards
from gammon.rules.situation import Situation

PIECES = st.sampled_from(
    [*"0123456789:/-*() \n,;?AOaoz+=²٣\0\x1b", "", "99999", "bar", "off", "Takes", " Beavers => 4 ", "Game 3"]
)


@st.composite
def mangled(draw, *originals):
    text = draw(st.sampled_from(originals))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = (
            text[:start] + draw(PIECES | st.text(max_size=3)) + text[start + draw(st.sampled_from([0, 1, 1, 2, 9])) :]
        )
    return text


def assert_sound(situation):
    checked_boards([situation.board])
    assert describe(situation, 0)
    assert to_xgid(read_situation(to_xgid(situation))) == to_xgid(situation)


@settings(max_examples=300)
@given(mangled("24/21 13/10*(2) 6/3", "24/18(2)", "8-5(2), 6-3(2)"))
def test_plays(text):
    with suppress(InputError):
        assert Position().parse_play(text, (3, 3)) in Position().legal_plays((3, 3))


@settings(max_examples=500)
@given(mangled(f"{OPENING}:1:1:-1:52:4:2:0:7:10", "sGfwATDI5+ABUA:EYHqACAAIAAE"))
def test_ids(text):
    try:
        situation = read_situation(text)
    except InputError:
        return
    assert_sound(situation)


@settings(max_examples=300)
@given(mangled(fibs.write_board(Situation().board, Situation().stakes, (3, 1))))
def test_fibs_boards(text):
    with suppress(InputError):
        checked_boards([fibs.read_board(text).board])


@settings(max_examples=400)
@given(mangled((DATA / "match.mat").read_text(encoding="utf-8")))
def test_match_files(text):
    try:
        matches = read_matches(text)
    except InputError:
        return
    for action in (action for match in matches for game in match.record.games for action in game.actions):
        assert_sound(action.situation)
