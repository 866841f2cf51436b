"""Finding a situation's ID in text as people paste it."""

import re

from gammon.errors import InputError
from gammon.formats.position_id import from_id
from gammon.formats.situation_ids import BASE64, XGID_PLACES, from_ids, from_xgid
from gammon.rules.situation import Situation

LONGEST_PASTE = 10_000

_HYPHENS = str.maketrans("\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{MINUS SIGN}", "---")
_XGID = re.compile(r"(?:XGID\s*=\s*|(?<![-–—\w])(?=[-–—a-z]{10,30}:\d\d?:))([-–—:a-z0-9]*)", re.IGNORECASE)


def read_situation(text: str) -> Situation:
    """An XGID, a Position ID, or a Position ID with a Match ID, with any labels around them.

    A Position ID alone means a money game with the cube in the centre.
    """
    if len(text) > LONGEST_PASTE:
        raise InputError(f"a pasted position has at most {LONGEST_PASTE:,} characters")
    xgid = _XGID.search(text.translate(_HYPHENS))
    situation = from_xgid(_without_dashes(xgid[1].rstrip(":"))) if xgid else None
    dice = re.fullmatch(r"\S.{13,}\s([1-6])[-, ]?([1-6])", text.strip())
    if dice and sorted(map(int, dice.groups())) != sorted((situation and situation.dice) or ()):
        raise InputError(f"{text[:80]!r} ends in what may be dice: give the position by itself")
    return situation or _from_gnubg_ids(text)


def _without_dashes(xgid: str) -> str:
    """Editors make an en dash of one hyphen or two, and an em dash of two or three. The length tells which."""
    places, colon, fields = xgid.partition(":")
    readings = {places.replace("–", "-" * en).replace("—", "-" * (en + 1)) for en in (1, 2)}
    fitting = [reading for reading in readings if len(reading) == XGID_PLACES or reading == places]
    if not fitting:
        raise InputError(f"{xgid[:80]!r} has had its hyphens turned into dashes, and cannot be restored: copy it again")
    return fitting[0] + colon + fields.replace("–", "-")


def _from_gnubg_ids(text: str) -> Situation:
    labelled = [re.findall(rf"(?i){kind} ?id\s*:\s*({BASE64}+)", text) for kind in ("position", "match")]
    if list(map(len, labelled)) == [1, 1]:  # gnubg prints a board after them
        return from_ids(labelled[0][0], labelled[1][0])
    if len(joined := re.findall(f"(?<!{BASE64})({BASE64}{{14}}):({BASE64}{{12}})(?!{BASE64})", text)) == 1:
        return from_ids(*joined[0])
    words = re.findall(f"{BASE64}+", re.sub(r"(?i)gnu ?backgammon|(position|match|gnubg) ?id\b", " ", text))
    if len(words) == 1:
        return Situation(from_id(words[0]))
    if sorted(map(len, words)) == [12, 14]:
        return from_ids(*sorted(words, key=len, reverse=True))
    if list(map(len, labelled)) == [1, 0]:
        raise InputError(
            "there is a Position ID but no Match ID, and the cube, score and dice are not read from other text: "
            f"add the Match ID, or give {labelled[0][0][:14]} by itself for a money game with the cube in the centre"
        )
    raise InputError(f"{text[:80]!r} is not an XGID, a Position ID (14 characters), or that with a Match ID (12)")
