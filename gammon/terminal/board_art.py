"""The full-screen board: drawn as styled text, with the place under each cell for the mouse.

The two sides differ in shape as well as in colour, so it reads the same without colour.
"""

from dataclasses import dataclass

from rich.text import Text

from gammon.rules.board import BAR, CHECKERS, OFF, pip_counts
from gammon.rules.kernels import Array
from gammon.terminal.game import COMPUTER, HUMAN, Game

YOURS, THEIRS = "bold #ffd75f", "bold #5fd7ff"
FRAME, FELT, POINTS = "#af875f", "on #10301c", ("#a05a4a", "#8a8a70")
SHAPES = {HUMAN: "●", COMPUTER: "○"}


@dataclass(frozen=True)
class BoardArt:
    cell: int = 3  # columns to a point
    stack: int = 5  # rows to a point

    @classmethod
    def fitting(cls, width: int, height: int) -> BoardArt:
        """The largest that fits."""
        return cls(cell=min(max((width - 8) // 13 - 1 | 1, 3), 7), stack=min(max((height - 7) // 2, 5), 9))

    @property
    def width(self) -> int:
        return 13 * self.cell + 8

    @property
    def height(self) -> int:
        return 2 * self.stack + 7

    def point_at(self, x: int, y: int) -> int | None:
        """The point drawn at a cell, with 25 for the bar and 0 for the tray."""
        if not 1 <= y < self.height - 1 or x < 1:
            return None
        slot = (x - 1) // self.cell
        if slot == 6 or slot > 12:
            return BAR if slot == 6 else OFF
        column = slot - (slot > 6)
        return 13 + column if y < self.height // 2 else 12 - column

    def draw(self, game: Game, name: str, board: Array, picked: int | None) -> Text:
        """`board` has the person in row 0. It may show a play that is half made."""
        arrived, left = _last_move(game)
        top, bottom = range(13, 25), range(12, 0, -1)
        off = (CHECKERS - board.sum(1)).tolist()
        rows = [self._player_line(game, COMPUTER, name, board[1]), self._numbers(top, picked), self._edge("╭", "╮")]
        for side, points, levels in ((COMPUTER, top, range(self.stack)), (HUMAN, bottom, range(self.stack)[::-1])):
            for level in levels:
                cells = [self._point(board, point, level, arrived, left) for point in points]
                bar = self._checker(side, board[1 - side, BAR - 1], self.stack - 1 - level, False)
                tray = f" {off[1 - side]:>2} {SHAPES[side]}" if level == 0 and off[1 - side] else ""
                rows.append(self._row(cells[:6], bar, cells[6:], Text(tray, YOURS if side else THEIRS)))
            if side == COMPUTER:
                rows.append(self._middle(game))
        rows += [self._edge("╰", "╯"), self._numbers(bottom, picked), self._player_line(game, HUMAN, "you", board[0])]
        return Text("\n").join(rows)

    def _checker(self, side: int, count: int, level: int, marked: bool) -> Text | None:
        if count <= level:
            return None
        shape = str(count) if level == self.stack - 1 and count > self.stack else SHAPES[side]
        shape = f"*{shape}*"[:3] if marked else f"({shape})" if self.cell > 3 else shape
        return Text(shape.center(self.cell), YOURS if side else THEIRS)

    def _point(self, board: Array, point: int, level: int, arrived: Array, left: Array) -> Text:
        yours, theirs = board[0, point - 1], board[1, 24 - point]
        marked = not yours and level >= min(theirs, self.stack) - arrived[24 - point]
        if checker := self._checker(HUMAN if yours else COMPUTER, yours or theirs, level, marked):
            return checker
        if level < theirs + left[24 - point]:
            return Text("◌".center(self.cell), THEIRS)
        return Text(
            ("│" if point % 2 else "┆").center(self.cell) if level < self.stack - 1 else " " * self.cell,
            POINTS[point % 2],
        )

    def _row(self, outer: list[Text], bar: Text | None, home: list[Text], margin: Text) -> Text:
        wall, middle = Text("│", FRAME), bar or Text("┃".center(self.cell), FRAME)
        return Text.assemble(wall, Text.assemble(*outer, middle, *home, style=FELT), wall, margin)

    def _middle(self, game: Game) -> Text:
        """Each side's dice on its own right: the opponent's last roll stays in view."""
        situation, plays = game.situation, [a.situation for a in game.current.actions[-2:] if a.situation.dice]
        rolls = {s.player: s.dice for s in [*(s for s in plays if s.player == COMPUTER), situation] if s.dice}
        halves = [
            Text(
                ("[{}] [{}]".format(*rolls[side]) if side in rolls else "").center(6 * self.cell),
                YOURS if side else THEIRS,
            )
            for side in (COMPUTER, HUMAN)
        ]
        centred = situation.terms.cube and situation.owner is None and not situation.crawford
        cube = f" [{2 * situation.cube}]?" if situation.doubled else f" [{situation.cube}]" if centred else ""
        return self._row(halves[:1], None, halves[1:], Text(cube, "bold"))

    def _edge(self, left: str, right: str) -> Text:
        return Text(left + "─" * 13 * self.cell + right, FRAME)

    def _numbers(self, points: range, picked: int | None) -> Text:
        labels = [Text(str(point).center(self.cell), "bold reverse" if point == picked else "dim") for point in points]
        bar = Text("bar".center(self.cell), "bold reverse") if picked == BAR else " " * self.cell
        return Text.assemble(" ", *labels[:6], bar, *labels[6:], Text("  off", "dim"))

    def _player_line(self, game: Game, side: int, name: str, counts: Array) -> Text:
        situation, length = game.situation, game.setup.terms.length
        score = f"{game.score[side]}/{length}" if length else str(game.score[side])
        extra = f"  [{situation.cube}]" if situation.owner == side else ""
        extra += "  Crawford" if situation.crawford and game.current.score[side] == length - 1 else ""
        return Text.assemble(
            (f" {SHAPES[side]} {name[:12]}", YOURS if side else THEIRS),
            f"  score {score}  pips {pip_counts(counts)}",
            (extra, "bold"),
        )


def _last_move(game: Game) -> tuple[Array, Array]:
    """By the computer's own columns: the checkers that its latest play brought, and took away."""
    last = next((action for action in reversed(game.current.actions) if action.after is not None), None)
    if not last or last.situation.player == HUMAN:
        change = 0 * game.situation.board[0]
    else:
        change = last.after[1] - last.situation.board[0]  # type: ignore[index]
    return change.clip(0), (-change).clip(0)
