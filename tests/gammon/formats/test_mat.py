import json
import re

import pytest
from samples import DATA

from gammon.errors import InputError
from gammon.formats.mat_reader import read_file, read_matches
from gammon.formats.mat_writer import write_match
from gammon.formats.situation_ids import to_xgid

TEXT = (DATA / "match.mat").read_text(encoding="utf-8")


def story(match):
    games = [
        ([(a.kind, to_xgid(a.situation)) for a in game.actions], game.winner, game.points)
        for game in match.record.games
    ]
    return match.record.names, games, match.problems


CLEAN = story(read_matches(TEXT)[0])


def test_a_clean_file():
    names, (first, second), problems = CLEAN
    assert (names, problems) == (("Zoé", "south 2"), [])
    assert [kind for kind, _ in first[0]] == ["play"] * 4 + ["double", "pass"]
    assert (first[1:], second[1:], len(second[0])) == ((1, 1), (1, 2), 6)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(TEXT.replace("\n", "\r\n").encode("utf-8-sig"), id="windows"),
        pytest.param(TEXT.replace("\n", "\r").encode(), id="old mac"),
        pytest.param(TEXT.encode("latin-1"), id="latin-1"),
        pytest.param(TEXT.encode("utf-16"), id="utf-16"),
        pytest.param(TEXT.replace("\n", "  \n\n").encode(), id="blank lines"),
        pytest.param(re.sub("  +", " ", TEXT).encode(), id="blanks collapsed"),
        pytest.param(
            TEXT.replace("66:", "66: Cannot Move").replace("13/3 13/3", "13/3(2)").replace("???", "????").encode(),
            id="xg text",
        ),
        pytest.param(TEXT.replace("*", "").replace("43: ???", " Losses 2 point").encode(), id="galaxy"),
        pytest.param(
            TEXT.replace(" : ", ": ").replace("=>", "==>").replace("1 point\n", "1 points\n").encode(),
            id="opengammon and choue",
        ),
        pytest.param(TEXT.replace(" : ", ",1650 : ").encode(), id="gridgammon"),
    ],
)
def test_dialects_and_encodings_change_nothing(saved, tmp_path):
    (tmp_path / "saved.mat").write_bytes(saved)
    assert story(read_file(tmp_path / "saved.mat")[0]) == CLEAN


@pytest.mark.parametrize(
    ("old", "new", "where", "kept"),
    [
        ("64: 24/18 13/9", "64: 24/18 12/8", "game 1, line 7", 1),
        ("64: 24/18 13/9", "64: 24/18 13/x", "game 1, line 7", 1),
        ("64: 24/18 13/9", "74: 24/18 13/9", "game 1, line 7", 1),
        ("64: 24/18 13/9", "64: 24/18 13/10", "game 1, line 7", 6),  # illegal, but the game went on from it
        ("  2) 64: 24/18 13/9              62: 13/7* 13/11\n", "", "game 1, line 7", 1),
        ("Doubles => 2\n  4)", "Doubles => 8\n  4)", "game 1, line 8", 4),
    ],
)
def test_a_bad_entry_is_named_and_the_rest_is_kept(old, new, where, kept):
    _, games, problems = story(read_matches(TEXT.replace(old, new))[0])
    assert problems[0].startswith(where)
    assert (len(games[0][0]), games[1]) == (kept, CLEAN[1][1])


@pytest.mark.parametrize("blank", ["", "???", "Cannot Move"])
def test_rolls_after_the_last_play_are_left_out_with_one_remark(blank):
    rows = [f"{row:>3}) {f'43: {blank}':<28}66: {blank}\n" for row in (4, 5, 6)]
    _, games, problems = story(read_matches(TEXT.replace("  4) 43: ???", "".join(rows) + " " * 12))[0])
    assert (games, problems) == (CLEAN[1], ["game 2, line 16: the plays stop here; the later rolls are left out"])


def test_beavers():
    money = TEXT.replace("3 point", "0 point").replace("Takes", "Beavers => 4")
    last = read_matches(money)[0].record.games[1].actions[-1].situation
    assert (last.cube, last.owner) == (4, 1)


@pytest.mark.parametrize(
    ("answers", "winner", "points"),
    [("Beavers => 4\n  3)  Drops", 1, 2), ("Beavers => 4\n  3)  Beavers => 8                Drops", 0, 4)],
)
def test_a_beaver_or_a_raccoon_may_be_declined(answers, winner, points):
    (match,) = read_matches(TEXT.replace("3 point", "0 point").partition("Takes")[0] + answers)
    game = match.record.games[1]
    assert (match.problems, game.actions[-1].kind, game.winner, game.points) == ([], "beaver", winner, points)


def test_a_double_in_the_crawford_game_shows_that_the_rule_was_off():
    (match,) = read_matches(TEXT.replace("3 point", "2 point"))
    (problem,) = match.problems
    assert "without the Crawford rule" in problem
    assert [action.kind for action in match.record.games[1].actions] == [kind for kind, _ in CLEAN[1][1][0]]


def test_crawford_is_derived():
    games = read_matches(TEXT.replace("3 point", "2 point").replace("  2)  Doubles => 2                Takes\n", ""))[
        0
    ].record.games
    assert [game.actions[0].situation.crawford for game in games] == [False, True]


def test_a_file_may_begin_after_the_crawford_game():
    text = " 5 point match\n Game 1\n a : 1     b : 4\n  1)         31: 8/5 6/5\n  2)  Doubles => 2     Drops\n"
    (match,) = read_matches(text)
    assert (match.problems, [a.kind for a in match.record.games[0].actions]) == ([], ["play", "double", "pass"])


def test_two_matches_in_one_file():
    assert [story(match) for match in read_matches(TEXT * 2)] == [CLEAN, CLEAN]


@pytest.mark.parametrize("second", [TEXT, "\ufeff" + TEXT, TEXT.partition("\n")[2]], ids=["tag", "mark", "header"])
def test_files_joined_without_a_line_end(second):
    assert [story(match) for match in read_matches(TEXT.rstrip() + second)] == [CLEAN, CLEAN]


def test_files_joined_in_two_encodings_are_refused(tmp_path):
    (tmp_path / "joined.mat").write_bytes(TEXT.encode("utf-16") + TEXT.encode("latin-1")[: len(TEXT) - 1 | 1])
    with pytest.raises(InputError, match="mixes encodings"):
        read_file(tmp_path / "joined.mat")


@pytest.mark.parametrize(
    ("value", "jacoby", "assumed"),
    [("On ", True, []), ("Yes", True, []), ("False", False, []), ("?", False, ["jacoby"])],
)
def test_a_tag_below_its_header_stays_with_its_match(value, jacoby, assumed):
    money = TEXT.replace("3 point", "0 point")
    tagged, plain = read_matches(money.replace("point match\n", f'point match\n; [Jacoby "{value}"]\n') + money)
    assert (tagged.record.terms.jacoby, tagged.assumed, plain.assumed) == (jacoby, assumed, ["jacoby"])


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (
            TEXT.replace("3 point", "7 point").replace("south 2 : 1", "south 2 : 4"),
            "0-4, but the game before leaves 0-1",
        ),
        (TEXT + TEXT[TEXT.index(" Game 2") :], "comes after game 2"),
    ],
    ids=["score", "pasted twice"],
)
def test_a_game_that_does_not_follow_from_the_one_before(text, doubt):
    (problem,) = read_matches(text)[0].problems
    assert doubt in problem


def test_what_is_written_reads_back():
    assert story(read_matches(write_match(read_matches(TEXT)[0].record))[0]) == CLEAN


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("hello", "not a match file"),
        ("(;FF[4]GM[6]CA[UTF-8]AP[GNU Backgammon:1.07.001])", "export match mat"),
        ("x" * 2000, "over 1000"),
        (TEXT.replace("3 point", "27 point"), "up to 25"),
        ('; [Variation "NackGammon"]\n' + TEXT, "only backgammon"),
    ],
    ids=["prose", "sgf", "long line", "long match", "variant"],
)
def test_refusals(text, reason):
    with pytest.raises(InputError, match=reason):
        read_matches(text)


def test_real_files_agree_with_gnubg(cases):
    for entry in json.loads((cases / "matches.json").read_text(encoding="utf-8"))["files"]:
        (match,), expected = read_file(cases / "matches" / entry["file"]), entry["gnubg"]
        plays = [action for game in match.record.games for action in game.actions if action.after is not None]
        if expected["status"] != "read":
            assert match.problems, entry["file"]
            assert plays, entry["file"]
            continue
        marked = sum("marks this play" in problem for problem in match.problems)  # gnubg sets these up as positions
        assert len(match.problems) == marked + len(entry["first_illegal_play_per_game"]), entry["file"]
        assert (match.record.terms.length, len(match.record.games)) == (expected["match_length"], expected["games"])
        assert len(plays) - marked == min(expected["checker_moves"], entry["rolls_in_file"]), entry["file"]
