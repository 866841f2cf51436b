"""A board drawn in plain text, numbered for the side at the bottom."""

from gammon.rules.board import CHECKERS, pip_counts
from gammon.rules.kernels import Array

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
