"""GNU Backgammon's Position ID: 80 bits as 14 characters of Base64.

The side not on roll comes first. Each of its points, then the bar, is a 1 for every checker and
a closing 0. Bits fill each byte from its low end.
"""

import base64
import re

import numpy as np

from gammon.errors import InputError
from gammon.rules.board import ImpossibleBoard, checked_boards
from gammon.rules.kernels import Array


class BadPositionId(InputError):
    """Text that is not the Position ID of a possible board."""


def to_id(board: Array) -> str:
    bits = "".join("1" * count + "0" for count in board[::-1].ravel().tolist())
    return base64.b64encode(int(bits[::-1], 2).to_bytes(10, "little")).decode()[:14]


def from_id(text: str) -> Array:
    text = text.strip()
    if not re.fullmatch(r"[A-Za-z0-9+/]{14}", text):
        raise BadPositionId(f"{text[:40]!r} is not a Position ID: that is 14 letters, digits, + or /")
    bits = f"{int.from_bytes(base64.b64decode(text + '=='), 'little'):080b}"[::-1]
    runs = [len(run) for run in bits.split("0")]
    if len(runs) <= 50 or any(runs[50:]):
        raise BadPositionId(f"{text!r} is not a Position ID: it has checkers beyond the last point")
    try:
        return checked_boards(np.array(runs[:50]).reshape(1, 2, 25)[:, ::-1])[0]
    except ImpossibleBoard as fault:
        raise BadPositionId(f"Position ID {text!r} is an {fault}") from None
