"""The full-screen view. All thinking happens on a worker thread, so the screen stays alive."""

import asyncio
from typing import ClassVar

from rich.text import Text
from textual import events, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Label, Static

from gammon.errors import InputError
from gammon.formats.notation import as_written, point_name, read_play, read_steps
from gammon.formats.text import printable
from gammon.rules.board import OFF
from gammon.rules.kernels import Array
from gammon.terminal.board_art import BoardArt
from gammon.terminal.controller import Controller, Phase
from gammon.terminal.game import HUMAN

STORY_WIDTH, LINES_BELOW = 32, 7
MOUSE_HELP = """

Mouse: click a checker and then where it goes, or right-click it to play
the first die that fits. Click the board to roll. Escape clears the play."""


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
        self._typed: asyncio.Queue[str] = asyncio.Queue()
        self.phase: Phase = "busy"

    def compose(self) -> ComposeResult:
        with Horizontal(id="table"):
            yield Static(id="board")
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
            self._submit(event.value)

    def on_input_changed(self) -> None:
        self._draw()

    def action_clear(self) -> None:
        self.query_one("#page").display, self.query_one(Input).value, self._picked = False, "", None
        self._draw()

    def on_click(self, event: events.Click) -> None:
        point = self._art.point_at(event.x, event.y) if event.widget and event.widget.id == "board" else None
        if point is not None and self.phase == "cube" and not self._controller.game.setup.own_dice:
            self._submit("roll")
        elif point is not None and self.phase == "play":
            self._click(point, quick=event.button == 3)
            self._draw()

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
        self.phase, self._picked, self.query_one(Input).value = "busy", None, ""
        self._typed.put_nowait(typed)

    def _click(self, point: int, quick: bool) -> None:
        """Clicks spell the play in the input line, and send it once it is a whole legal play."""
        situation, line = self._controller.game.situation, self.query_one(Input)
        assert situation.dice
        source, self._picked = (point if quick else self._picked), None
        if source is None:
            self._picked = point if point != OFF and self._preview()[0, point - 1] else None
            return
        try:
            used = [start - end for start, end in read_steps(line.value)]
            dice = [die for die in situation.dice if die not in used] or situation.dice
            targets = [max(source - die, OFF) for die in dice] if quick else [point]
            open_targets = [target for target in targets if not target or self._preview()[1, 24 - target] < 2]
            if source == (target := (open_targets or targets)[0]):
                return
            text = f"{line.value} {point_name(source)}/{point_name(target)}".strip()
            as_written(situation.board, text)
        except InputError as fault:
            self._note(str(fault))
            return
        line.value, line.cursor_position = text, len(text)
        steps, rolled = read_steps(text), situation.dice * (1 + (situation.dice[0] == situation.dice[1]))
        try:
            read_play(situation.board, situation.dice, text)
        except InputError:
            if len(steps) < len(rolled) and sum(start - end for start, end in steps) < sum(rolled):
                return  # there is more to move; otherwise the controller will say what is wrong
        self._submit(text)

    def _preview(self) -> Array:
        """The person's board, with the checkers moved as far as the input line says."""
        board = self._controller.game.situation.board_for(HUMAN)
        try:
            return as_written(board, self.query_one(Input).value)[::-1] if self.phase == "play" else board
        except InputError:
            return board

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
        board.update(art.draw(controller.game, printable(controller.name), self._preview(), self._picked))
        story = Text("\n".join(self._story[-art.height : -1]), "dim")
        self.query_one("#story", Static).update(Text.assemble(story, "\n" * bool(story), *self._story[-1:]))
