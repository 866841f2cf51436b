"""Move notation, such as `bar/22 13/7*(2)`.

Text is matched to a legal play by the position that it produces, never by its spelling.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from gammon.errors import InputError
from gammon.rules.afterstates import legal_plays
from gammon.rules.board import BAR, HOME, OFF
from gammon.rules.dice import BadDice, checked_dice
from gammon.rules.generator import steps_of
from gammon.rules.kernels import Array

type Step = tuple[int, int]
"""From one of the mover's points to a lower one, with the bar as 25 and off as 0."""

LONGEST_TEXT = 200

_POINT = r"(?:bar|b|off|o|\d{1,2}(?!\d))"
_PART = re.compile(
    rf"(?P<path>{_POINT}(?:(?:\*?\s*[/\-–]\s*{_POINT})+(?:\*?/-)?|\*?/-|\s+{_POINT}))"
    r"\s*\*?\s*(?:\(\s*(?P<times>[1-4])\s*\)\s*\*?)?[\s,]*",
    re.ASCII,
)
_NAMED_POINTS = {"bar": BAR, "b": BAR, "off": OFF, "o": OFF}


class UnreadablePlay(InputError):
    """Text that is not move notation."""


class IllegalPlay(InputError):
    """A play that the rules do not allow with this roll."""


class AmbiguousPlay(InputError):
    """Notation that fits more than one legal play."""


def name_play(board: Array, dice: tuple[int, int], after: Array) -> str:
    """The notation of the legal play that leads to `after`."""
    return write_play(board, play_to(board, dice, after))


def play_to(board: Array, dice: tuple[int, int], after: Array) -> int:
    plays, results = legal_plays(board, dice)
    return plays[int((results == after).all((1, 2)).nonzero()[0][0])]


def write_play(board: Array, play: int) -> str:
    """The usual short form of one of the generator's plays."""
    blots = {point for point in range(1, BAR) if board[1, 24 - point] == 1}
    paths: list[list[str]] = []
    for source, target in steps_of(play):
        landing = point_name(target) + "*" * (target in blots)
        blots.discard(target)
        # Carry on with a checker that has just arrived: by choice, one that hit nothing there.
        arrived = sorted((path for path in paths if path[-1].rstrip("*") == point_name(source)), key=lambda p: p[-1])
        if not arrived:
            paths.append([point_name(source), landing])
        elif arrived[0][-1].endswith("*"):
            arrived[0].append(landing)
        else:
            arrived[0][-1] = landing
    texts = ["/".join(path) for path in paths]
    repeats = Counter(text.rstrip("*") for text in texts)
    return " ".join(
        text + "*" * (f"{text}*" in texts) + (f"({times})" if times > 1 else "") for text, times in repeats.items()
    )


def renumbered(text: str) -> str:
    """A written play with its points as the other side numbers them."""
    return re.sub(r"(?<![(\d])\d+", lambda point: str(BAR - int(point[0])), text)


def point_name(point: int) -> str:
    return {BAR: "bar", OFF: "off"}.get(point, str(point))


def read_dice(text: str) -> tuple[int, int]:
    """Two dice as people type them: 31, 3-1, 3 1 or 3,1. The larger comes first."""
    dice = re.fullmatch(r"\s*([1-6])[\s,:/-]*([1-6])\s*", text)
    if not dice:
        raise BadDice(f"dice are two digits from 1 to 6, such as 31, not {text[:40]!r}")
    return checked_dice([int(dice[1]), int(dice[2])])


def read_steps(text: str) -> list[Step]:
    """The steps that `text` spells out, each of which may take several dice."""
    if len(text) > LONGEST_TEXT:
        raise UnreadablePlay(f"a play has at most {LONGEST_TEXT} characters, and this has {len(text)}")
    rest, steps = " ".join(text.lower().split()), []
    while rest:
        part = _PART.match(rest)
        if not part:
            raise UnreadablePlay(f"cannot read {rest!r} in {text!r}: write plays like '24/18 13/11' or 'bar/22 6/off'")
        words = re.findall(_POINT, part["path"].replace("/-", "/off"))
        points = [_NAMED_POINTS[word] if word in _NAMED_POINTS else int(word) for word in words]
        if max(points) > BAR:
            raise UnreadablePlay(f"there is no point {max(points)} in {text!r}")
        steps += list(pairwise(points)) * int(part["times"] or 1)
        rest = rest[part.end() :]
    return steps


def as_written(board: Array, text: str) -> Array:
    """The afterstate of moving the checkers as `text` says, whatever the dice."""
    after = board[::-1].copy()
    for source, target in sorted(read_steps(text), reverse=True):
        if target >= source:
            raise IllegalPlay(f"{text!r}: checkers move from higher points to lower ones")
        if not after[1, source - 1]:
            raise IllegalPlay(f"{text!r}: there is no checker to move from {point_name(source)}")
        after[1, source - 1] -= 1
        if target != OFF:
            if after[0, 24 - target] > 1:
                raise IllegalPlay(f"{text!r}: the opponent holds point {target}")
            after[1, target - 1] += 1
            after[0, BAR - 1] += after[0, 24 - target]
            after[0, 24 - target] = 0
    return after


def read_play(board: Array, dice: tuple[int, int], text: str) -> tuple[int, Array]:
    """The legal play that `text` describes, and its afterstate."""
    steps, expected = read_steps(text), as_written(board, text)
    plays, results = legal_plays(board, dice)
    # The mover's checkers must match, with every hit that was spelled out. A shortened step may
    # hit on its way as well, but only if it has no route with fewer hits.
    fits = (results[:, 1] == expected[1]).all(1) & (results[:, 0, :24] <= expected[0, :24]).all(1)
    if not fits.any():
        reason = next(_objections(dice, steps, expected))
        raise IllegalPlay(f"{text!r} is not legal with {dice[0]}{dice[1]}: {reason}")
    hits = results[:, 0, BAR - 1]
    found = (fits & (hits == hits[fits].min())).nonzero()[0]
    if len(found) > 1:
        raise AmbiguousPlay(f"{text!r} can hit on its way in more than one place: name the point it stops on")
    return plays[found[0]], results[found[0]]


def _objections(dice: tuple[int, int], steps: list[Step], after: Array) -> Iterator[str]:
    """The rules that an illegal play breaks, plainest first."""
    if after[1, BAR - 1] and any(source != BAR for source, _ in steps):
        yield "checkers on the bar must enter first"
    bears_off = any(target == OFF for _, target in steps)
    if bears_off and after[1, HOME:].any():
        yield "bearing off needs every checker home"
    rolled = [*dice, *dice] if dice[0] == dice[1] else [*dice]
    distances = {sum(rolled[first:last]) for first in range(2) for last in range(first + 1, len(rolled) + 1)}
    for source, target in steps:
        if source - target not in distances and target != OFF:
            yield f"{point_name(source)}/{target} is {source - target} pips, which these dice do not make"
        if source not in distances and target == OFF and source < max(dice) and after[1, source:].any():
            yield f"a larger die bears off from {source} only when no checker is on a higher point"
    pips = sum(source - target for source, target in steps)
    if pips > sum(rolled) or len(steps) > len(rolled):
        yield "it moves more than the dice allow"
    if dice[0] == dice[1] and pips < sum(rolled) and len(steps) < len(rolled):
        yield "a double is played four times, or as often as it can be"
    if pips < sum(rolled) and len(steps) <= 1:
        yield "both dice must be played if they can be, and otherwise the larger"
    if any(source - target > max(dice) for source, target in steps):
        yield "the opponent holds the points on the way"
    yield "each die is played once, and in full"
