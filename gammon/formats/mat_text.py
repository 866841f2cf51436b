"""The layout of a Jellyfish match file (.mat, .txt): matches, games and entries, not yet replayed.

No specification exists, and columns drift within a file, so rows are split on their entries.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gammon.errors import InputError

LONGEST_LINE = 1000
_RIGHT_COLUMN = 20  # an entry alone on its line and indented this far is the right-hand player's

_MATCH = re.compile(r"(\d{1,5})[ -]point match", re.IGNORECASE)
_GAME = re.compile(r"Game\s+(\d{1,6})", re.IGNORECASE)
_SCORES = re.compile(r"(\S.*?)\s*:\s*(\d{1,6})\s+(\S.*?)\s*:\s*(\d{1,6})")
_TAG = re.compile(r';\s*\[(\w+) "(.*)"\]')
_NEXT_FILE = re.compile(rf"\ufeff|{_TAG.pattern}|{_MATCH.pattern}\s*$", re.IGNORECASE)
_SWITCHES = {"yes": "on", "true": "on", "no": "off", "false": "off"}
_ROW_NUMBER = re.compile(r"(?<!\S)[\d*]{1,4}\)")
_ENTRY_START = re.compile(
    r"(?<!\S)(?:\d\d:|(?:Doubles|Takes|Drops|Passes|Beavers|Raccoons|Wins|Losses|Resigns?)\b)", re.I
)


class Entry(NamedTuple):
    line: int
    text: str
    column: int  # 0 for the left-hand player, 1 for the right
    paired: bool  # with another on its line, which makes the column certain


@dataclass
class GameText:
    line: int
    number: int
    names: tuple[str, str] | None = None
    score: tuple[int, int] = (0, 0)
    entries: list[Entry] = field(default_factory=list)


@dataclass
class MatchText:
    length: int
    tags: dict[str, str]  # keys and values in lower case
    games: list[GameText] = field(default_factory=list)
    strays: list[Entry] = field(default_factory=list)  # text before the first game


def split_matches(text: str) -> list[MatchText]:
    matches: list[MatchText] = []
    tags: dict[str, str] = {}
    for number, line in _lines(text):
        bare = line.strip().lstrip("\ufeff")
        if tag := _TAG.fullmatch(bare):
            key, value = tag[1].lower(), tag[2].strip().lower()
            below_header = matches and not matches[-1].games
            (matches[-1].tags if below_header else tags)[key] = _SWITCHES.get(value, value)
        elif header := _MATCH.fullmatch(bare):
            matches.append(MatchText(int(header[1]), tags))
            tags = {}
        elif bare and not bare.startswith((";", "#")) and matches:
            _add_line(matches[-1], number, line.expandtabs())
    if not matches:
        raise InputError(
            "there is no line such as '7 point match': this is not a match file in the Jellyfish format."
            " GNU Backgammon writes one with 'export match mat FILE'"
        )
    matches[-1].tags = tags | matches[-1].tags
    return matches


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """With their numbers. Where files were joined without a line end, the second is parted from the first."""
    for number, line in enumerate(re.split(r"\r\n?|\n", text.rstrip("\0")), 1):
        if len(line) > LONGEST_LINE:
            raise InputError(f"line {number} has over {LONGEST_LINE} characters: this is not a match file")
        if "\0" in line:
            raise InputError(f"line {number} is not text: this is not a match file, or it mixes encodings")
        joint = _NEXT_FILE.search(line)
        if joint and _ENTRY_START.search(line, 0, joint.start()) and not line.lstrip().startswith((";", "#")):
            yield number, line[: joint.start()]
            line = line[joint.start() :]
        yield number, line


def _add_line(match: MatchText, number: int, line: str) -> None:
    if game := _GAME.fullmatch(line.strip()):
        match.games.append(GameText(number, int(game[1])))
    elif not match.games:
        match.strays.append(Entry(number, line.strip(), 0, False))
    elif not match.games[-1].names and not match.games[-1].entries and (scores := _SCORES.fullmatch(line.strip())):
        # GridGammon puts a rating after each name.
        left, right = (re.sub(r",\d+$", "", scores[group]) for group in (1, 3))
        match.games[-1].names, match.games[-1].score = (left, right), (int(scores[2]), int(scores[4]))
    else:
        for row in _rows(line):
            match.games[-1].entries += _entries(number, row)


def _rows(line: str) -> list[str]:
    """The line with its row number blanked out. Now and then two rows run together."""
    blanked = _ROW_NUMBER.sub(lambda found: "\n" + " " * len(found[0]), line)
    indent, *rows = blanked.split("\n")
    return [indent, *rows] if indent.strip() or not rows else [indent + rows[0], *rows[1:]]


def _entries(number: int, row: str) -> list[Entry]:
    starts = sorted({len(row) - len(row.lstrip()), *(found.start() for found in _ENTRY_START.finditer(row))})
    pieces = [
        (start, text)
        for start, end in zip(starts, [*starts[1:], None], strict=True)
        if (text := row[start:end].strip())
    ]
    if len(pieces) == 1:
        return [Entry(number, pieces[0][1], int(pieces[0][0] >= _RIGHT_COLUMN), False)]
    return [Entry(number, text, min(index, 1), True) for index, (_, text) in enumerate(pieces)]
