"""One position at a time, for people and small programs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gammon.formats import notation, position_id, situation_ids
from gammon.formats.diagram import diagram
from gammon.formats.notation import Step
from gammon.rules.afterstates import legal_plays
from gammon.rules.board import START, ImpossibleBoard, checked_boards, is_over, pip_counts
from gammon.rules.dice import checked_dice
from gammon.rules.games import results
from gammon.rules.generator import steps_of
from gammon.rules.kernels import Array


@dataclass(frozen=True, slots=True, init=False, repr=False)
class Position:
    """The checkers, seen by the side on roll. With no `board`, the start of a game.

    >>> Position().parse_play("8/5 6/5", (3, 1)).after
    Position.from_id('sGfwATDgc/ABMA')
    """

    _cells: bytes

    def __init__(self, board: ArrayLike = START) -> None:
        if isinstance(board, str):
            raise ImpossibleBoard("a board is numbers: for an ID, use Position.from_id or Position.from_xgid")
        given = np.asarray(board)
        if given.shape != START.shape or given.dtype.kind not in "iu":
            raise ImpossibleBoard(f"a board is integers of shape (2, 25), not {given.dtype} of shape {given.shape}")
        object.__setattr__(self, "_cells", checked_boards(given[None]).tobytes())

    @classmethod
    def from_id(cls, text: str) -> Position:
        """From a GNU Backgammon Position ID."""
        return cls._trusted(position_id.from_id(text))

    @classmethod
    def from_xgid(cls, text: str) -> Position:
        """The checkers of an eXtreme Gammon ID. Its dice, cube and score are checked, and not kept."""
        return cls._trusted(situation_ids.from_xgid(text.strip()).board)

    @classmethod
    def _trusted(cls, board: Array) -> Position:
        position = object.__new__(cls)
        object.__setattr__(position, "_cells", board.tobytes())
        return position

    @property
    def id(self) -> str:
        return position_id.to_id(self.board)

    @property
    def board(self) -> Array:
        """Read-only int8 (2, 25): the side on roll, then its opponent; points 1..24, then the bar."""
        return np.frombuffer(self._cells, np.int8).reshape(2, 25)

    @property
    def pips(self) -> tuple[int, int]:
        """The pip counts of the side on roll and of its opponent."""
        ours, theirs = pip_counts(self.board).tolist()
        return ours, theirs

    @property
    def result(self) -> int:
        """The points won by the side on roll: -3 to 3, and 0 while the game goes on."""
        lost, won = results(np.stack([self.board, self.board[::-1]])).tolist()
        return int(won - lost)

    def legal_plays(self, dice: Sequence[int]) -> list[Play]:
        """One play for each distinct result; empty when nothing can move or the game is over."""
        roll = checked_dice(dice)
        codes, boards = legal_plays(self.board, roll)
        return [
            Play(self, roll, Position._trusted(after), code) for code, after in zip(codes, boards, strict=True) if code
        ]

    def parse_play(self, text: str, dice: Sequence[int]) -> Play:
        """The legal play that `text` describes. When nothing can move, that is the empty text.

        Raises UnreadablePlay, IllegalPlay or AmbiguousPlay, which are all ValueErrors.
        """
        roll = checked_dice(dice)
        if is_over(self.board):
            raise notation.IllegalPlay("the game is over")
        code, after = notation.read_play(self.board, roll, text)
        return Play(self, roll, Position._trusted(after), code)

    def __str__(self) -> str:
        return diagram(self.board)

    def __repr__(self) -> str:
        return f"Position.from_id({self.id!r})"


@dataclass(frozen=True, slots=True, repr=False)
class Play:
    """A whole turn. `after` has the opponent on roll, and `str(play)` is its notation."""

    before: Position
    dice: tuple[int, int]
    after: Position
    _code: int

    @property
    def steps(self) -> list[Step]:
        """(from, to) pairs in an order that can be played, with the bar as 25 and off as 0."""
        return steps_of(self._code)

    def __str__(self) -> str:
        return notation.write_play(self.before.board, self._code)

    def __repr__(self) -> str:
        return f"<Play {self.dice[0]}{self.dice[1]}: {self}>"
