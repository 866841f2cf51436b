import asyncio
import threading
from pathlib import Path

import pytest
from samples import OPENING
from textual import events
from textual.widgets import Input

from gammon.formats.notation import name_play
from gammon.players.player import one_cube_action, one_play
from gammon.players.search import Search
from gammon.rules.situation import Terms
from gammon.terminal.board_art import BoardArt
from gammon.terminal.coach import Coach
from gammon.terminal.controller import Controller
from gammon.terminal.game import Game, Setup
from gammon.terminal.screen import GameScreen

TO_PLAY_31 = Setup("expert", Terms(), f"{OPENING}:0:0:1:31:0:0:0:0:10")


def drive(network, setup, script, opponent=None):
    controller = Controller(Game(setup, 2), Path("saved.json"), opponent or Search(network), Coach(Search(network)))
    screen = GameScreen(controller, pause=0)

    async def ready():
        while screen.phase == "busy":
            await asyncio.sleep(0.002)

    async def run():
        async with screen.run_test(size=(80, 24)) as pilot:
            await ready()
            await asyncio.wait_for(script(screen, pilot, controller, ready), 120)

    asyncio.run(run())
    return controller.game


def text_of(screen, name):
    return str(screen.query_one(name).render())


def cell_of(point):
    return next((x, y) for y in (3, 13) for x in range(47) if BoardArt().point_at(x, y) == point)


def test_a_whole_match_with_the_cube(network):
    async def script(screen, pilot, controller, ready):
        search = Search(network)
        while screen.phase != "done":
            situation, line = controller.game.situation, screen.query_one(Input)
            if screen.phase == "play":
                line.value = name_play(situation.board, situation.dice, one_play(search, situation))
            elif screen.phase in ("cube", "take"):
                line.value = "take" if situation.doubled else "double" if one_cube_action(search, situation) else ""
            screen.on_input_submitted(Input.Submitted(line, line.value))
            await ready()
        assert "error rate" in text_of(screen, "#notes")
        assert "and the match" in text_of(screen, "#story")

    game = drive(network, Setup("expert", Terms(3)), script)
    assert game.match_over
    assert any(action.kind == "take" for record in game.record.games for action in record.actions)


def test_keys_and_mouse(network):
    async def script(screen, pilot, controller, ready):
        await pilot.press(*"8/4 6/5", "enter")
        await ready()
        assert "more than the dice" in text_of(screen, "#notes")
        for point in (8, 5, 6, 5):
            await pilot.click("#board", cell_of(point))
        await ready()
        assert "You 31: 8/5 6/5" in text_of(screen, "#story")
        assert "*○" in text_of(screen, "#board")
        await pilot.press("?", "enter")
        await ready()
        await pilot.pause()
        assert screen.query_one("#page").size.height >= len(text_of(screen, "#page").splitlines())
        await pilot.press("enter", "u", "enter")
        await ready()
        for _ in range(2):
            await pilot.click("#board", cell_of(24), button=3)
        await ready()
        assert "You 31: 24/23 24/21" in text_of(screen, "#story")

    drive(network, TO_PLAY_31, script)


def test_typing_after_a_click(network):
    async def script(screen, pilot, controller, ready):
        async def half_play_then(typed):
            for point in (6, 8, 5):  # a change of mind first
                await pilot.click("#board", cell_of(point))
            await pilot.press(*typed, "enter")
            await ready()

        await half_play_then("")
        assert "more to move" in text_of(screen, "#notes")
        await pilot.press("escape")
        await half_play_then("undo")
        assert (screen.query_one(Input).value, text_of(screen, "#notes")) == ("", "")
        await half_play_then("hint")
        assert "1. 8/5 6/5" in text_of(screen, "#notes")
        await half_play_then("6/5")
        assert "You 31: 8/5 6/5" in text_of(screen, "#story")

    drive(network, TO_PLAY_31, script)


def test_dragging_and_a_double_click(network):
    async def mouse(screen, pilot, down, up, button=1):
        """Through the application, as a terminal sends them."""
        for kind, point in ((events.MouseDown, down), (events.MouseUp, up)):
            await screen.on_event(kind(None, *cell_of(point), 0, 0, button, False, False, False))
        await pilot.pause()

    async def script(screen, pilot, controller, ready):
        screen.CLICK_CHAIN_TIME_THRESHOLD = 1000
        for down, up in [(13, 8), (8, 5), (6, 5)]:  # the first is not legal
            await mouse(screen, pilot, down, up)
        await ready()
        assert "You 31: 8/5 6/5" in text_of(screen, "#story")
        for _ in range(2):
            await mouse(screen, pilot, 13, 13, button=3)
            await ready()
        assert (screen.phase, screen.query_one(Input).value) == ("play", "")

    drive(network, TO_PLAY_31, script)


def test_a_checker_borne_off_by_one_die_leaves_the_other(network):
    async def script(screen, pilot, controller, ready):
        for point in (5, 0, 2, 0):
            await pilot.click("#board", cell_of(point))
        await ready()
        assert "You 62: 5/off 2/off" in text_of(screen, "#story")

    drive(network, Setup("expert", Terms(), "XGID=--A--A------------------a-:0:0:1:62:0:0:0:0:10"), script)


def test_the_screen_lives_while_the_opponent_thinks(network):
    release = threading.Event()

    class Slow(Search):
        def plays(self, *arguments):
            release.wait(60)
            return super().plays(*arguments)

    async def script(screen, pilot, controller, ready):
        await pilot.press(*"24/20", "enter", "h", "i")
        assert (screen.phase, screen.query_one(Input).value) == ("busy", "hi")
        assert "Your play" not in text_of(screen, "#prompt")
        release.set()
        await ready()

    drive(network, TO_PLAY_31, script, Slow(network))


@pytest.mark.parametrize("room", [(48, 17), (90, 30), (170, 50)])
def test_the_board_fits_its_room(room):
    art, game = BoardArt.fitting(*room), Game(TO_PLAY_31, 0)
    rows = art.draw(game, "[red]a name that is long", game.situation.board, None).plain.splitlines()
    assert len(rows) == art.height <= room[1]
    assert max(map(len, rows)) <= art.width <= room[0]
    assert [sum(row.count(shape) for row in rows) for shape in "●○"] == [16, 16]  # one beside each name
