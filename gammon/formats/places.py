"""The signed board that XGID, FIBS and Snowie share.

Its 26 places are in one side's numbering: the other side's bar, points 1..24, and its own bar.
That side's checkers count as positive, and the other's as negative.
"""

from collections.abc import Sequence

import numpy as np

from gammon.rules.board import ImpossibleBoard, checked_boards
from gammon.rules.kernels import Array


def to_places(board: Array) -> list[int]:
    """With row 0 as the positive side."""
    ours, theirs = board.tolist()
    return [own - other for own, other in zip([0, *ours], [*theirs[::-1], 0], strict=True)]


def from_places(places: Sequence[int], positive_on_roll: bool = True) -> Array:
    if places[0] > 0 or places[25] < 0:
        raise ImpossibleBoard("impossible board: a checker is on the other side's bar")
    signed = np.array(places)
    sides = np.maximum(signed[1:], 0), np.maximum(-signed[-2::-1], 0)
    return checked_boards([sides if positive_on_roll else sides[::-1]])[0]
