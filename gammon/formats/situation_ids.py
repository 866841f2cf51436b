"""A whole situation as one line: eXtreme Gammon's XGID, and GNU Backgammon's Match ID."""

import base64
import re

from gammon.errors import InputError
from gammon.formats.places import from_places, to_places
from gammon.formats.position_id import from_id, to_id
from gammon.rules.board import CHECKERS
from gammon.rules.dice import checked_dice
from gammon.rules.situation import Situation, Terms, stated_limit

BASE64 = "[A-Za-z0-9+/]"
XGID_PLACES = 26

# The Match ID's fields, in order, with their bits.
_FIELDS = {
    "cube": 4, "owner": 2, "player": 1, "crawford": 1, "state": 3, "decider": 1, "doubled": 1, "resigned": 2,
    "die": 3, "other_die": 3, "length": 15, "score": 15, "other_score": 15, "no_jacoby": 1,
}  # fmt: skip
_CENTRE, _PLAYING = 3, 1
_NO_LIMIT = 10  # an XGID's usual last field
_XGID = re.compile(
    r"([-A-Oa-o]{26}):(\d\d?):(-?1|0):(-?1):([1-6][1-6]|00|[DBR]):(\d{1,5}):(\d{1,5}):([0-3]):(\d{1,5})(?::(\d\d?))?",
    re.ASCII,
)
_LETTERS = "onmlkjihgfedcba-ABCDEFGHIJKLMNO"  # -15 to 15 checkers; the bottom player, 1, is positive


def from_xgid(text: str) -> Situation:
    found = _XGID.fullmatch(text.removeprefix("XGID="))
    if not found:
        raise InputError(
            f"{text[:80]!r} is not an XGID: that is 26 places, each '-' or a letter A to O, then nine fields"
        )
    dice = found[5]
    cube, owner, turn, bottom_score, top_score, rules, length = (int(found[index]) for index in (2, 3, 4, 6, 7, 8, 9))
    if dice in "BR":
        raise InputError("an XGID with a pending beaver or raccoon cannot be used")
    limit = 1 << int(found[10] or _NO_LIMIT)
    if limit < min(1 << cube + (dice == "D"), 1 << _NO_LIMIT):
        raise InputError(f"this XGID's cube is turned past {limit}, the limit that its last field sets")
    money = not length and limit > 1
    return Situation(
        board=from_places([_LETTERS.index(letter) - CHECKERS for letter in found[1]], turn == 1),
        player=int(turn == 1),
        dice=None if dice in ("00", "D") else (int(dice[0]), int(dice[1])),
        terms=Terms(length, limit > 1, money and bool(rules & 1), money and bool(rules & 2), stated_limit(limit)),
        score=(top_score, bottom_score),
        crawford=bool(length and rules & 1),
        cube=1 << cube,
        owner={1: 1, -1: 0}.get(owner),
        doubled=dice == "D",
    ).checked()


def to_xgid(situation: Situation) -> str:
    letters = "".join(_LETTERS[count + CHECKERS] for count in to_places(situation.board_for(1)))
    terms, sign = situation.terms, {1: 1, 0: -1, None: 0}
    fields = (
        *(letters, situation.cube.bit_length() - 1, sign[situation.owner], sign[situation.player]),
        "D" if situation.doubled else "".join(map(str, situation.dice or (0, 0))),
        *situation.score[::-1],
        *(int(situation.crawford) if terms.length else terms.jacoby + 2 * terms.beavers, terms.length),
        min((terms.limit if terms.cube else situation.cube).bit_length() - 1, _NO_LIMIT),
    )
    return "XGID=" + ":".join(map(str, fields))


def from_ids(position_id: str, match_id: str) -> Situation:
    if not re.fullmatch(f"{BASE64}{{12}}", match_id):
        raise InputError(f"{match_id[:40]!r} is not a Match ID: that is 12 letters, digits, + or /")
    bits, field = int.from_bytes(base64.b64decode(match_id), "little"), {}
    for name, width in _FIELDS.items():
        bits, field[name] = divmod(bits, 1 << width)
    if field["owner"] == 2:
        raise InputError(f"{match_id!r} is not a Match ID: its cube has no valid owner")
    if field["doubled"] and field["owner"] == 1 - field["player"]:
        raise InputError("a Match ID with a pending beaver or raccoon cannot be used")
    dice = field["die"], field["other_die"]
    return Situation(
        board=from_id(position_id),
        player=field["player"],
        dice=checked_dice(dice) if any(dice) else None,
        terms=Terms(field["length"], jacoby=not (field["length"] or field["no_jacoby"])),
        score=(field["score"], field["other_score"]),
        crawford=bool(field["crawford"] and field["length"]),
        cube=1 << field["cube"],
        owner=None if field["owner"] == _CENTRE else field["owner"],
        doubled=bool(field["doubled"]),
    ).checked()


def to_ids(situation: Situation) -> str:
    """`POSITION:MATCH`, as gnubg's `set gnubgid` takes it."""
    values = (
        *(situation.cube.bit_length() - 1, _CENTRE if situation.owner is None else situation.owner, situation.player),
        *(
            situation.crawford,
            _PLAYING,
            situation.decider,
            situation.doubled,
            0,
            *sorted(situation.dice or (0, 0))[::-1],
        ),
        *(situation.terms.length, *situation.score, not situation.terms.jacoby),
    )
    bits = 0
    for value, width in reversed([*zip(values, _FIELDS.values(), strict=True)]):
        bits = bits << width | value % (1 << width)
    return f"{to_id(situation.board)}:{base64.b64encode(bits.to_bytes(9, 'little')).decode()}"
