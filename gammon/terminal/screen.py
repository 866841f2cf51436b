"""The full-screen view. All thinking happens on a worker thread, so the screen stays alive."""

import asyncio
from contextlib import suppress
from typing import ClassVar

from rich.text import Text
from textual import events, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Label, Static

from gammon.errors import InputError
from gammon.formats.notation import as_written, read_steps
from gammon.formats.text import printable
from gammon.rules.board import OFF
from gammon.rules.kernels import Array
from gammon.terminal.board_art import BoardArt
from gammon.terminal.clicks import PartPlay
from gammon.terminal.controller import Controller, Phase, read_command
from gammon.terminal.game import HUMAN

STORY_WIDTH, LINES_BELOW = 32, 7
MOUSE_HELP = """

Mouse: drag a checker, click it and then its target, or right-click it to play
the first die that fits. Click the board to roll. Escape takes a play back."""


class Board(Static):
    ALLOW_SELECT = False  # a drag moves a checker


class GameScreen(App[None]):
    CSS = """
    Screen { layers: game page; overflow: hidden; }
    #table { height: auto; }
    #story { width: 1fr; padding-left: 1; text-wrap: nowrap; text-overflow: ellipsis; }
    #notes { height: 1fr; }
    #page { layer: page; height: 1fr; margin-bottom: 1; padding: 1 1; display: none; background: $surface; }
    #line { dock: bottom; height: 1; background: $panel; }
    #prompt { text-style: bold; padding-right: 1; }
    Input { width: 1fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True), Binding("escape", "clear")]
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, controller: Controller, pause: float = 0.35) -> None:
        super().__init__()
        self._controller, self._pause, self._art = controller, pause, BoardArt()
        self._story: list[str] = []
        self._picked: int | None = None
        self._pressed: int | None = None  # where the button last went down
        self._rolled = False  # by the last click
        self._clicked = ""  # the input line, as the last click left it
        self._typed: asyncio.Queue[str] = asyncio.Queue()
        self.phase: Phase = "busy"

    def compose(self) -> ComposeResult:
        with Horizontal(id="table"):
            yield Board(id="board")
            yield Static(id="story")
        yield Static(Text("Plays are typed, such as 8/5 6/5, or clicked. Type help for more."), id="notes")
        yield Static(id="page")
        with Horizontal(id="line"):
            yield Label(id="prompt")
            yield Input(compact=True, max_length=200, select_on_focus=False)

    def on_mount(self) -> None:
        self._converse()

    def on_resize(self, event: events.Resize) -> None:
        self._art = BoardArt.fitting(event.size.width - STORY_WIDTH, event.size.height - LINES_BELOW)
        self._draw()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        page = self.query_one("#page")
        closing, page.display = page.display and not event.value, False
        if self.phase != "busy" and not closing:  # what is typed too early waits in the line
            self._enter(event.value)

    def on_input_changed(self) -> None:
        self._draw()

    def action_clear(self) -> None:
        self.query_one("#page").display = False
        self._clear_play()
        self._draw()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._pressed = self._point_under(event)

    def on_click(self, event: events.Click) -> None:
        """Textual calls a drag a click too, at the place where it ends."""
        point = self._point_under(event)
        self._rolled &= event.chain > 1  # the rest of a double click that rolled moves nothing
        if point is None or self._rolled:
            return
        if self.phase == "cube" and not self._controller.game.setup.own_dice:
            self._rolled = True
            self._submit("roll")
        elif self.phase == "play":
            picked, self._picked = self._picked, None
            if point != self._pressed:
                self._move(self._pressed, point)
            elif event.button == 3:
                self._move(point, None)
            elif point != picked and not self._move(picked, point):
                self._picked = point if point != OFF and self._preview()[1][0, point - 1] else None
            self._draw()

    def _point_under(self, event: events.MouseEvent) -> int | None:
        board = self.query_one("#board").region
        if self.query_one("#page").display or not board.contains_point(event.screen_offset):
            return None
        return self._art.point_at(event.screen_x - board.x, event.screen_y - board.y)

    @work(exclusive=True)
    async def _converse(self) -> None:
        controller = self._controller
        while not controller.quit:
            phase, prompt = await asyncio.to_thread(lambda: (controller.phase, controller.prompt))
            moved = self._show_messages()
            self.phase = phase
            self.query_one("#prompt", Label).update(Text(printable(prompt) + " >" * (phase != "busy")))
            self._draw()
            if phase == "busy":
                # Long enough to see a roll before its play, and a play before the next.
                shown = self._pause if moved or controller.game.situation.dice else 0
                await asyncio.gather(asyncio.to_thread(controller.step), asyncio.sleep(shown))
            else:
                typed = await self._typed.get()
                self._note("")
                await asyncio.to_thread(controller.command, typed)
        self.exit()

    def _submit(self, typed: str) -> None:
        self.phase = "busy"
        self._clear_play()
        self.query_one("#prompt", Label).update("One moment...")
        self._typed.put_nowait(typed)

    def _clear_play(self) -> None:
        self._picked, self._clicked, self.query_one(Input).value = None, "", ""

    def _move(self, source: int | None, target: int | None) -> bool:
        """Spells a step in the input line, and sends the play once it is whole. Returns whether a checker moved."""
        situation, line = self._controller.game.situation, self.query_one(Input)
        assert situation.dice
        if not source:
            return False
        try:
            part = PartPlay.spelled(situation.board, situation.dice, self._preview()[0]).moved(source, target)
        except InputError as fault:
            self._note(str(fault))
            return False
        self._note("")
        self._clicked, line.value, line.cursor_position = part.text, part.text, len(part.text)
        if part.is_whole:
            self._submit(part.text)
        return True

    def _enter(self, typed: str) -> None:
        """What is typed after clicks may go on with their play, take it back, or be a command of its own."""
        if not (self._clicked and typed.startswith(self._clicked)):
            self._submit(typed)
        elif not (added := typed.removeprefix(self._clicked).strip()):
            self._note("There is more to move. Escape or undo takes the play back.")
        elif read_command(added)[0] == "undo":
            self.action_clear()
        else:
            self._submit(typed if _is_notation(added) else added)

    def _preview(self) -> tuple[str, Array]:
        """As much of the input line as can be drawn, and the person's board with the checkers moved so."""
        board, typed = self._controller.game.situation.board_for(HUMAN), self.query_one(Input).value
        if self.phase == "play":
            for text in (typed, self._clicked * typed.startswith(self._clicked)):
                with suppress(InputError):
                    return text, as_written(board, text)[::-1]
        return "", board

    def _show_messages(self) -> bool:
        """Returns whether the game's story has moved on."""
        messages = self._controller.take_messages()
        texts = {kind: [printable(m.text) for m in messages if m.kind == kind] for kind in ("turn", "note", "page")}
        self._story = [*self._story, *texts["turn"]][-100:]
        if texts["note"]:
            self._note("\n".join(texts["note"]))
        for text in texts["page"]:
            page = self.query_one("#page", Static)
            page.update(Text(text.replace("You are X", "You are ●") + MOUSE_HELP))
            page.display = True
        return bool(texts["turn"])

    def _note(self, text: str) -> None:
        self.query_one("#notes", Static).update(Text(printable(text)))

    def _draw(self) -> None:
        board, art, controller = self.query_one("#board", Static), self._art, self._controller
        board.styles.width = art.width
        board.update(art.draw(controller.game, printable(controller.name), self._preview()[1], self._picked))
        story = Text("\n".join(self._story[-art.height : -1]), "dim")
        self.query_one("#story", Static).update(Text.assemble(story, "\n" * bool(story), *self._story[-1:]))


def _is_notation(text: str) -> bool:
    with suppress(InputError):
        return bool(read_steps(text))
    return False
