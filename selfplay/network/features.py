"""What the network sees of a board: one byte for each input.

    0-191    Tesauro's four units for each point: at least 1, 2 and 3 checkers, and those above 3
    192-199  his units for the bar and for checkers off, and a constant that stands in for biases
    200-207  which of the six outcomes are ruled out, and whether there is contact
    208-287  the counts of `patterns`

Wherever both sides appear, the side on roll is first. An input is its byte times its `SCALE`.
"""

from typing import Any

import numpy as np

from gammon.rules.board import BAR, CHECKERS, HOME, stake
from gammon.rules.kernels import Array, empty, kernel, library, routine
from selfplay.network.patterns import DIVISORS, SUM_TERMS, Side, checkers, describe, in_contact, word

BYTES = 288
INPUTS = {"tesauro": 200, "extended": 288}
"""The leading columns that each feature set reads."""

BAR_COLUMN, OFF_COLUMN, CONSTANT_COLUMN, CONTACT_COLUMN = 192, 194, 196, 206
RULED_OUT = slice(200, 206)
"""Win a single game, a gammon, a backgammon; then lose each."""

SCALE = 1 / np.concatenate([[1, 1, 1, 2] * 48, [2, 2, 15, 15], [1] * 12, DIVISORS, DIVISORS]).astype(np.float32)

POINT_UNITS = np.array([(n > 0, n > 1, n > 2, max(n - 3, 0)) for n in range(CHECKERS + 1)], np.uint8)
_POINT_WORDS = POINT_UNITS.view(np.int32).ravel()


def encode(boards: Array, features: str = "extended") -> Array:
    """int8 (n, 2, 25) -> uint8 (n, 288). Columns that `features` has no use for are left unset."""
    words = empty(boards, (len(boards), BYTES // 4), "int32")
    _encode(boards, features == "extended", words)
    return words.view(library(boards).uint8)


@routine
def _encode_points(counts: Array, words: Array) -> Side:
    one = two = three = sums = 0
    for column in range(BAR):
        count: Any = np.uint8(counts[column])
        one |= (count > 0) << column + 1
        two |= (count > 1) << column + 1
        three |= (count > 2) << column + 1
        sums += SUM_TERMS[column] * count
        if column < 24:
            words[column] = _POINT_WORDS[count]
    return one, two & ~(1 << BAR), three & ~(1 << BAR), sums


@routine
def _losses_ruled_out(us: Side, them: Side) -> int:
    """Whether we cannot lose a single game, a gammon, a backgammon: three bytes."""
    if not us[0]:
        return word(True, True, True, False)
    worst = stake(checkers(us), us[0] >> BAR - HOME | in_contact(us, them))
    least = 1 if them[0] else worst
    return word(least > 1, least > 2 or worst < 2, worst < 3, False)


@routine
def encode_one(board: Array, extended: bool, words: Array) -> None:
    ours, theirs = board[0], board[1]
    us, them = _encode_points(ours, words[:24]), _encode_points(theirs, words[24:])
    words[48] = word(ours[BAR - 1], theirs[BAR - 1], CHECKERS - checkers(us), CHECKERS - checkers(them))
    words[49] = 1
    flags = _losses_ruled_out(them, us) | _losses_ruled_out(us, them) << 24 | in_contact(us, them) << 48
    words[50], words[51] = flags & 0x7FFFFFFF, flags >> 32
    if extended:
        describe(ours, True, us, them, words[52:])
        describe(theirs, False, them, us, words[62:])


@kernel
def _encode(worker: int, workers: int, boards: Array, extended: bool, words: Array) -> None:
    for i in range(worker, len(boards), workers):
        encode_one(boards[i], extended, words[i])
