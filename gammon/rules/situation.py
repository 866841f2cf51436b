"""One moment of one game, with everything that a decision depends on, and records of such moments."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from gammon.errors import InputError
from gammon.rules.board import START
from gammon.rules.kernels import Array
from gammon.rules.stakes import CENTRED, HIGHEST_CUBE, LONGEST_MATCH, OURS, THEIRS, may_double


@dataclass(frozen=True)
class Terms:
    """What was agreed before play: a match to `length` points, or with 0, money games."""

    length: int = 0
    cube: bool = True
    jacoby: bool = False
    beavers: bool = False
    limit: int = HIGHEST_CUBE  # the cube goes no higher

    def __post_init__(self) -> None:
        if not 0 <= self.length < 2**15:
            raise InputError(f"a match cannot have {self.length} points")
        if self.limit.bit_count() != 1 or not 1 < self.limit <= HIGHEST_CUBE:
            raise InputError(f"the cube's limit is a power of two from 2 to {HIGHEST_CUBE}, not {self.limit}")
        if self.jacoby and (self.length or not self.cube):
            raise InputError("the Jacoby rule belongs to money play with the cube")

    def __str__(self) -> str:
        limit = f", cube limit {self.limit}" if self.cube and self.limit < (self.length or HIGHEST_CUBE) else ""
        if self.length:
            return f"{self.length}-point match" + (limit if self.cube else ", cubeless")
        return ("money with the cube" if self.cube else "cubeless") + (", Jacoby" if self.jacoby else "") + limit


@dataclass(frozen=True, eq=False)
class Situation:
    """Players are numbered 0 and 1. While a double is pending, the doubler is still on roll."""

    board: Array = field(default_factory=START.copy)  # seen by the player on roll
    player: int = 1  # on roll
    dice: tuple[int, int] | None = None
    terms: Terms = Terms()
    score: tuple[int, int] = (0, 0)
    crawford: bool = False  # this game is the Crawford game
    cube: int = 1
    owner: int | None = None
    doubled: bool = False

    def checked(self) -> Situation:
        """Itself, if a game could come to this. For situations that were read from outside."""
        length = self.terms.length
        if min(self.score) < 0 or (length and max(self.score) >= length):
            raise InputError(f"a score of {self.score[0]}-{self.score[1]} is not possible in a {self.terms}")
        if self.crawford and length - 1 not in self.score:
            raise InputError("a Crawford game needs a match, and a player who is one point from winning it")
        if self.cube.bit_count() != 1 or not 1 <= self.cube <= HIGHEST_CUBE:
            raise InputError(f"the cube shows a power of two up to {HIGHEST_CUBE}, not {self.cube}")
        if self.crawford and self.cube > 1:
            raise InputError(f"the cube cannot be on {self.cube} in the Crawford game")
        if self.doubled and self.dice:
            raise InputError("a double cannot be pending once the dice are rolled")
        if self.doubled and (self.crawford or not self.terms.cube):
            raise InputError(
                f"a double cannot be pending in {'the Crawford game' if self.crawford else 'cubeless play'}"
            )
        if self.doubled and self.owner == self.decider:
            raise InputError("a double cannot be pending from the side that does not own the cube")
        return self

    @property
    def stakes(self) -> Array:
        owner = CENTRED if self.owner is None else OURS if self.owner == self.player else THEIRS
        away = [self.terms.length and self.terms.length - self.score[side] for side in (self.player, 1 - self.player)]
        if max(away) > LONGEST_MATCH:
            raise InputError(f"the match equity table ends at {LONGEST_MATCH} points to go, and here it is {max(away)}")
        limit = self.terms.limit if self.terms.cube and not self.crawford else 1
        return np.array([self.cube, owner, *away, limit, self.terms.jacoby], np.int16)

    @property
    def may_double(self) -> bool:
        return bool(may_double(self.stakes))

    @property
    def may_beaver(self) -> bool:
        """In answer to a double from here."""
        return self.terms.beavers and 4 * self.cube <= self.terms.limit

    @property
    def decider(self) -> int:
        """Who must act now."""
        return self.player ^ self.doubled

    def board_for(self, player: int) -> Array:
        return self.board if player == self.player else self.board[::-1]

    def rolled(self, dice: tuple[int, int]) -> Situation:
        return replace(self, dice=dice)

    def played(self, after: Array) -> Situation:
        return replace(self, board=after, player=1 - self.player, dice=None)

    def offered(self) -> Situation:
        return replace(self, doubled=True)

    def taken(self) -> Situation:
        return replace(self, doubled=False, cube=2 * self.cube, owner=1 - self.player)


def stated_limit(limit: int) -> int:
    """`Terms.limit` for what a file or an ID states. Programs write 1024 to mean that there is none."""
    return limit if limit.bit_count() == 1 and 1 < limit < 1024 else HIGHEST_CUBE


def is_crawford(length: int, before: Array, after: Array) -> Array:
    """Whether the game after the score went from `before` to `after` (..., 2) is the Crawford game."""
    return (length > 1) & (np.max(after, -1) == length - 1) & (np.max(before, -1) < length - 1)


class Action(NamedTuple):
    """What the decider did in `situation`. A play has the board that it left."""

    kind: Literal["play", "illegal play", "double", "take", "beaver", "pass"]
    situation: Situation
    after: Array | None = None


@dataclass
class GameRecord:
    number: int
    score: tuple[int, int]  # before the game
    actions: list[Action] = field(default_factory=list)
    winner: int | None = None  # None if unfinished
    points: int = 0
    resigned: Situation | None = None  # where it was given up, if that is known


@dataclass
class MatchRecord:
    names: tuple[str, str]
    terms: Terms
    games: list[GameRecord] = field(default_factory=list)
