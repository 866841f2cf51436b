"""The Evaluator interface, and the choice of a play, written once on top of it.

Chances are float32 (..., 5) and cumulative: win, win gammon, win backgammon, lose gammon and
lose backgammon.
"""

from typing import NamedTuple, Protocol

from gammon.rules.afterstates import Afterstates
from gammon.rules.kernels import Array, library


class Evaluator(Protocol):
    def chances(self, boards: Array) -> Array:
        """The chances of the side on roll before it rolls. Finished games are exact."""

    def shortlist(self, boards: Array, dice: Array, width: int, margin: float) -> Afterstates:
        """Like `afterstates`, but only the `width` that look best, within `margin` of the first."""


class Choice(NamedTuple):
    boards: Array  # the afterstates chosen, with the opponent on roll
    chances: Array  # for the side that moved


def equity(chances: Array) -> Array:
    """Expected points in a cubeless game."""
    return 2 * chances[..., 0] - 1 + chances[..., 1] + chances[..., 2] - chances[..., 3] - chances[..., 4]


def flipped(chances: Array) -> Array:
    """The same chances as the other side sees them."""
    columns = 1 - chances[..., 0], chances[..., 3], chances[..., 4], chances[..., 1], chances[..., 2]
    return library(chances).stack(columns, -1)


def choose(options: Afterstates, chances: Array) -> Choice:
    """The best option of each turn, given the opponent's `chances` on every afterstate."""
    rows = options.best(-equity(chances))
    return Choice(options.boards[rows], flipped(chances[rows]))
