"""The FIBS board line, as gnubg's external player protocol uses it.

Its 53 fields describe a side P, with positive checkers and its own numbering, and a side N.
gnubg puts N's score first, except in a request to take or pass.
"""

import re

from gammon.errors import InputError
from gammon.formats.places import from_places, to_places
from gammon.rules.board import CHECKERS
from gammon.rules.dice import checked_dice
from gammon.rules.kernels import Array
from gammon.rules.situation import Situation, Terms
from gammon.rules.stakes import OURS, THEIRS

_MONEY = 9999


def write_board(board: Array, stakes: Array, dice: Array = (0, 0), doubled: bool = False) -> str:
    """The line with the side on roll as P."""
    cube, owner, away, their_away, limit, _ = stakes.tolist()
    length = max(away, their_away)
    length += length == 1  # with a length of 1 or less, gnubg cannot be told about Crawford
    length *= away > 0
    scores = (length - away, length - their_away) if doubled else (length - their_away, length - away)
    crawford = (0, 1) if min(away, their_away) != 1 else (0, 0) if limit == 1 else (1, 1)
    fields = (
        *("board", "a", "b", length, *scores),
        *to_places(board),
        *(1, *dice, 0, 0, cube, int(owner != THEIRS), int(owner != OURS), int(doubled), 1, -1, 0, 25),
        *(*(CHECKERS - board.sum(1)).tolist(), 0, 0, 0, 0, *crawford),
    )
    return ":".join(map(str, fields))


def read_board(line: str, jacoby: bool = False, cube: bool = True) -> Situation:
    """A line that gnubg sends to an external player. P is player 1. It cannot say `jacoby` or `cube`."""
    fields = line.strip().split(":")
    if fields[0] != "board" or len(fields) != 53:
        raise InputError("expected a FIBS board: 53 fields joined by colons, the first being 'board'")
    if not all(re.fullmatch(r"-?[0-9]{1,5}", field) for field in fields[3:]):
        raise InputError("a FIBS board has whole numbers after its two names")
    numbers = [0, 0, 0, *map(int, fields[3:])]
    length, turn, dice, doubled = numbers[3] % _MONEY, numbers[32], numbers[33:35], numbers[40] != 0
    if turn not in (1, -1):
        raise InputError("a FIBS board has a turn of 1 or -1")
    owner = {(1, 0): 1, (0, 1): 0}.get((numbers[38], numbers[39]))
    score = (numbers[5], numbers[4]) if doubled else (numbers[4], numbers[5])
    return Situation(
        board=from_places(numbers[6:32], turn == 1),
        player=int(turn == 1),
        dice=checked_dice(dice) if any(dice) else None,
        terms=Terms(length, cube, jacoby and not length),
        score=score if length else (0, 0),
        crawford=length > 1 and length - 1 in score and numbers[51:] == [0, 0],
        cube=numbers[37],
        owner=owner,
        doubled=doubled,
    ).checked()
