"""A board drawn in plain text, numbered for the side at the bottom."""

from gammon.rules.board import CHECKERS, pip_counts
from gammon.rules.kernels import Array
from gammon.rules.situation import Situation

_HEIGHT = 5


def diagram(board: Array, names: tuple[str, str] = ("on roll", "opponent")) -> str:
    """Row 0 of `board` is X at the bottom and moves towards point 1; row 1 is O."""
    ours, theirs = board.tolist()

    def cell(point: int, height: int) -> str:
        count, mark = (ours[point - 1], "X") if ours[point - 1] else (theirs[24 - point], "O")
        if count <= height:
            return " " if height else "."
        return str(count) if height == _HEIGHT - 1 and count > _HEIGHT else mark

    def row(cells: list[str], edge: str = "|") -> str:
        left, right = ("".join(f"{text:>3}" for text in half) for half in (cells[:6], cells[6:]))
        return f"{edge}{left}  {edge}{right}  {edge}".rstrip()

    def summary(side: int) -> str:
        counts = board[side]
        return (
            f"{'XO'[side]} {names[side]}: {pip_counts(counts)} pips,"
            f" {counts[24]} on the bar, {CHECKERS - counts.sum()} off"
        )

    top, bottom = range(13, 25), range(12, 0, -1)
    border = "+" + ("-" * 20 + "+") * 2
    return "\n".join([
        summary(1),
        row([str(point) for point in top], " "),
        border,
        *(row([cell(point, height) for point in top]) for height in range(_HEIGHT)),
        row([""] * 12),
        *(row([cell(point, height) for point in bottom]) for height in reversed(range(_HEIGHT))),
        border,
        row([str(point) for point in bottom], " "),
        summary(0),
    ])  # fmt: skip


def describe(situation: Situation, us: int) -> str:
    """The score, the cube and the dice in one line, with player `us` as X."""
    terms, marks = situation.terms, {us: "X", 1 - us: "O"}
    parts = [str(terms)[0].upper() + str(terms)[1:]]
    if terms.length or any(situation.score):
        parts.append(f"X {situation.score[us]}, O {situation.score[1 - us]}" + ", Crawford game" * situation.crawford)
    if terms.cube:
        parts.append(
            f"cube {situation.cube}, " + ("centred" if situation.owner is None else f"{marks[situation.owner]}'s")
        )
    roll = (
        "to play {}{}".format(*situation.dice) if situation.dice else "has doubled" if situation.doubled else "to roll"
    )
    return "; ".join([*parts, f"{marks[situation.player]} {roll}."])
