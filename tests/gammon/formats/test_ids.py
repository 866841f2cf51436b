import pytest
from samples import OPENING, lines

from gammon.errors import InputError
from gammon.formats import fibs
from gammon.formats.pasted import read_situation
from gammon.formats.situation_ids import to_ids, to_xgid


def test_the_checked_ids_round_trip():
    for case in lines("ids.jsonl"):
        ids = f"{case['position_id']}:{case['match_id']}"
        assert to_xgid(read_situation(case["xgid"])) == case["xgid"]
        for situation in map(read_situation, (case["xgid"], ids)):
            us = situation.player
            assert to_ids(situation) == ids
            assert situation.board.tolist() == [case["on_roll"], case["opponent"]]
            assert sorted(situation.dice or ()) == sorted(case["dice"] or ())
            assert (us, situation.doubled, situation.cube) == (
                case["on_roll_player"],
                case["double_offered"],
                case["cube_value"],
            )
            assert {None: "centre", us: "on_roll", 1 - us: "opponent"}[situation.owner] == case["cube_owner"]
            assert (situation.score[us], situation.score[1 - us]) == (case["score_on_roll"], case["score_opponent"])
            assert (situation.terms.length, situation.crawford) == (case["match_length"], case["crawford"])
            assert situation.terms.jacoby == case["jacoby"]


@pytest.mark.parametrize(
    "pasted",
    [
        f"{OPENING}:0:0:1:00:0:0:0:0:10",
        f" '{OPENING.replace('XGID', 'xgid')}:0:0:1:00:0:0:0:0:10'\r\n",
        f"{OPENING[5:]}:0:0:1:00:0:0:0:0:10",
        f"{OPENING}:0:0:1:00:0:0:0:0:10\n\nX:Player 1   O:Player 2\nScore is X:0 O:0.",
        *(
            f"{left}{OPENING}:0:0:1:00:0:0:0:0:10{right}"
            for left, right in [("", "?"), ("[b]", "[/b]"), ("**", "**"), ("“", "”"), ("_", "_")]
        ),
        f"{OPENING}:0:0:1:00:0:0:0:0:10\N{ZERO WIDTH SPACE}<br>",
        f"{OPENING}:0:0:1:00:0:0:0:0:10".replace("--", "—"),
        f"{OPENING[5:]}:0:0:1:00:0:0:0:0:10".replace("---", "—").replace("--", "–"),
        f"{OPENING}:0:0:1:00:0:0:0:0:10".replace("-", "–"),
        f"{OPENING}:0:0:1:00:0:0:0:0:10".replace("-", "\N{NON-BREAKING HYPHEN}"),
        "4HPwATDgc/ABMA",
        "4HPwATDgc/ABMA:cAkAAAAAAAAE",
        "Problem 3\nGNUBg ID: 4HPwATDgc/ABMA:cAkAAAAAAAAE\n +13-14-15-+  O: gnubg",
        "GNUBGID 4HPwATDgc/ABMA:cAkAAAAAAAAE",
        "Position ID: 4HPwATDgc/ABMA Match ID: cAkAAAAAAAAE",
        " GNU Backgammon  Position ID: 4HPwATDgc/ABMA\n                 Match ID   : cAkAAAAAAAAE",
        " GNU Backgammon  Position ID: 4HPwATDgc/ABMA\n  Match ID   : cAkAAAAAAAAE\n +13-14-15-+  O: gnubg\n | X  O |",
    ],
)
def test_as_people_paste_them(pasted):
    assert to_ids(read_situation(pasted)) == "4HPwATDgc/ABMA:cAkAAAAAAAAE"


def test_dice_after_an_xgid_that_has_them():
    assert read_situation(f"{OPENING}:0:0:1:41:0:0:0:0:10 X to play 41").dice == (4, 1)


@pytest.mark.parametrize(
    ("fields", "terms", "may_double"),
    [
        ("3:1:1:00:0:0:0:0:3", "money with the cube, cube limit 8", False),
        ("2:1:1:00:0:0:0:0:3", "money with the cube, cube limit 8", True),
        ("0:0:1:00:0:0:0:0:0", "cubeless", False),
        ("0:0:1:00:0:0:0:7:6", "7-point match", True),
        ("11:1:1:00:0:0:0:0:10", "money with the cube", True),
    ],
)
def test_an_xgid_limits_the_cube(fields, terms, may_double):
    situation = read_situation(f"{OPENING}:{fields}")
    assert (str(situation.terms), situation.may_double, to_xgid(situation)) == (
        terms,
        may_double,
        f"{OPENING}:{fields}",
    )


def test_an_old_match_id():
    situation = read_situation("4HPwATDgc/ABMA:QYkqASAAIAAA")
    assert (situation.score, situation.terms.length, situation.terms.jacoby) == ((2, 4), 9, False)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{OPENING}:0:0:1:00:5:0:0:5:10", "score"),
        (f"{OPENING}:0:0:1:00:0:0:1:5:10", "Crawford"),
        (f"{OPENING}:1:1:1:31:4:1:1:5:10", "cannot be on 2 in the Crawford game"),
        (f"{OPENING}:0:0:1:B:0:0:0:0:10", "beaver"),
        (f"{OPENING}:40:0:1:00:0:0:0:0:10", "cube"),
        (f"{OPENING}:0:0:1:71:0:0:0:0:10", "not an XGID"),
        ("XGID=-b----O-C---eE---c-e----B-:0:0:1:00:0:0:0:0:10", "more than 15"),
        ("sGfwATDgc/ABMA:EREAAAAAAAAE", "beaver"),
        ("4HPwATDgc/ABMA:cAkAAAAAAAAE 62", "dice"),
        (f"{OPENING}:0:0:1:00:0:0:0:0:10 6-2", "dice"),
        ("Position ID: 4HPwATDgc/ABMA\n +13-14-15-+  O: gnubg (Cube: 2)", "no Match ID.*give 4HPwATDgc/ABMA by itself"),
        (f"{OPENING}:0:0:1:41:0:0:0:0:10 X to play 62", "dice"),
        ("XGID=-b—E-C—eE—c-e—B-:0:0:1:00:0:0:0:0:10", "dashes"),
        (f"{OPENING}:3:1:1:D:0:0:0:0:3", "past 8"),
        ("//////////////", "Position ID"),
        ("4HPwATDgc", "Position ID"),
    ],
)
def test_refusals(text, reason):
    with pytest.raises(InputError, match=reason):
        read_situation(text)


def test_fibs_boards():
    start = read_situation("4HPwATDgc/ABMA")
    assert fibs.write_board(start.board, start.stakes, (3, 1)).startswith(
        "board:a:b:0:0:0:0:-2:0:0:0:0:5:0:3:0:0:0:-5:5:0:0:0:-3:0:-5:0:0:0:0:2:0:1:3:1:0:0:1:1:1:0:1:-1:0:25:0:0:0:0:0:0"
    )
    for case in lines("ids.jsonl"):
        situation = read_situation(case["xgid"])
        if situation.terms.length <= 25:
            line = fibs.write_board(situation.board, situation.stakes, situation.dice or (0, 0), situation.doubled)
            read = fibs.read_board(line, situation.terms.jacoby)
            assert (read.board == situation.board).all()
            assert (read.stakes.tolist(), read.doubled) == (situation.stakes.tolist(), situation.doubled)
