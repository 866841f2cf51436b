"""The line-by-line view, for pipes and screen readers."""

from collections.abc import Callable

from gammon.formats.diagram import describe, diagram
from gammon.terminal.controller import Controller, read_command
from gammon.terminal.game import HUMAN


def play_plain(controller: Controller, ask: Callable[[str], str], say: Callable[[str], None]) -> None:
    """Until the person quits, the input ends or the match does. One board is shown to a turn."""
    say("Type help for the commands.")
    shown, asked = None, False
    while not controller.quit:
        for message in controller.take_messages():
            say(message.text)
        phase, situation = controller.phase, controller.game.situation
        if phase == "busy":
            controller.step()
            continue
        if asked or (phase in ("cube", "take", "play") and shown != situation.board.tobytes()):
            shown = situation.board.tobytes()
            say(f"\n{diagram(situation.board_for(HUMAN), ('you', controller.name))}\n{describe(situation, HUMAN)}")
        try:
            typed = ask(f"{controller.prompt}> ")
        except EOFError:
            say("")
            return
        asked = read_command(typed)[0] == "board"
        controller.command(typed)
