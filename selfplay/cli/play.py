"""`gammon play`."""

import secrets
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gammon.errors import InputError
from gammon.formats.text import printable
from selfplay.cli.console import ENGINE, PLAYER_HELP, Jacoby, Match, Seed, Stopped, columns, on_signals, say

if TYPE_CHECKING:
    from gammon.terminal.controller import Controller
    from gammon.terminal.game import Game, Setup

AN_ENDING = "XGID=-ABB------------------aac-:0:0:1:00:0:0:0:0:10"


def play(
    player: Annotated[str | None, typer.Argument(help=f"{PLAYER_HELP}.  [default: {ENGINE}]")] = None,
    match: Match = None,
    cube: Annotated[bool, typer.Option(help="Play with the doubling cube.")] = True,
    jacoby: Jacoby = False,
    tutor: Annotated[bool, typer.Option("--tutor", help="Warn before a mistake counts.")] = False,
    own_dice: Annotated[bool, typer.Option("--own-dice", help="Type in every roll, to follow a real board.")] = False,
    start: Annotated[str | None, typer.Option("--from", metavar="XGID", help="Start here, with you on roll.")] = None,
    seed: Seed = None,
    new: Annotated[bool, typer.Option("--new", help="Start afresh, though a game like this is unfinished.")] = False,
    resume: Annotated[Path | None, typer.Option(metavar="FILE", help="Go on with this saved game.")] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Line by line, for pipes and screen readers.")] = False,
    list_saved: Annotated[bool, typer.Option("--list", help="Show the saved games, and play none.")] = False,
) -> None:
    """Play in the terminal. The same command goes on with an unfinished game."""
    if list_saved:
        say(_listing())
        return
    from gammon.formats.pasted import read_situation
    from gammon.players.player import one_play
    from gammon.players.search import Search
    from gammon.rules.afterstates import sources
    from gammon.rules.situation import Situation
    from gammon.terminal import saves
    from gammon.terminal.coach import Coach
    from gammon.terminal.controller import Controller
    from selfplay.arena.entrants import entered, search_of

    if resume and (match or jacoby or own_dice or start or new or seed is not None or not cube):
        raise InputError("a saved game keeps its own rules and dice: --resume takes no option but --tutor and --plain")
    setup = _setup(player or ENGINE, match, cube, jacoby, own_dice, start)
    with (
        _opened(setup, seed, new, resume, named=bool(player)) as (game, path),
        entered(game.setup.opponent, game.setup.terms) as opponent,
        entered(ENGINE) as coach,
    ):
        # Any compiling happens here, where it can be announced, and not behind the board.
        for sample in (Situation(), read_situation(AN_ENDING)):
            one_play(Search(search_of(coach).evaluator, 1), sample.rolled((2, 1)))
        sources(Situation().board, 1)
        controller = Controller(game, path, opponent.player, Coach(search_of(coach)), tutor)
        if game.events:
            controller.recap()
        try:
            _show(controller, plain or not (sys.stdin.isatty() and sys.stdout.isatty()))
        finally:
            game = controller.game
            if not game.match_over and game.events:
                saves.save(game, path)
                say(f"Saved. To go on: gammon play --resume {shlex.quote(str(path))}" + " --tutor" * controller.tutor)
            if game.game_over and not game.setup.own_dice and (game.match_over or not game.setup.terms.length):
                say(f"The dice came from --seed {game.seed}.")


def _listing() -> str:
    from gammon.terminal import saves

    rows = [
        [path.name, saved.setup.opponent, str(saved.setup.terms), "finished" if saved.finished else "unfinished"]
        for path, saved in saves.every()
    ]
    if not rows:
        return f"No game is saved in {saves.folder()}."
    table = columns([["file", "opponent", "rules", "state"], *rows], left=4)
    return f"{table}\n\nThey are in {saves.folder()}, and the last played is first. To go on: gammon play --resume FILE"


def _setup(player: str, match: int | None, cube: bool, jacoby: bool, own_dice: bool, start: str | None) -> Setup:
    from gammon.formats.pasted import read_situation
    from gammon.formats.situation_ids import to_xgid
    from gammon.rules.board import is_over
    from gammon.rules.situation import Terms
    from gammon.terminal.game import HUMAN, Setup
    from selfplay.arena.entrants import anchored

    if not start:
        return Setup(anchored(player), Terms(match or 0, cube, jacoby), None, own_dice)
    pasted = read_situation(start)
    if match and match != pasted.terms.length:
        raise InputError(f"the position is from a game of other terms ({pasted.terms}): leave out --match")
    if is_over(pasted.board):
        raise InputError("the position is of a game that is over")
    if pasted.decider != HUMAN:
        owner = None if pasted.owner is None else 1 - pasted.owner
        pasted = replace(pasted, player=1 - pasted.player, owner=owner, score=(pasted.score[1], pasted.score[0]))
    cube = cube and pasted.terms.cube
    terms = Terms(pasted.terms.length, cube, jacoby or (cube and pasted.terms.jacoby), limit=pasted.terms.limit)
    return Setup(anchored(player), terms, to_xgid(replace(pasted, terms=terms).checked()), own_dice)


@contextmanager
def _opened(setup: Setup, seed: int | None, new: bool, resume: Path | None, named: bool) -> Iterator[tuple[Game, Path]]:
    """A seed always means a new game, so that anyone can replay its dice. `named`: the user gave the opponent."""
    from gammon.terminal import saves
    from gammon.terminal.game import Game
    from selfplay.arena.entrants import split_name

    if not (resume or new or seed is not None):
        resume = next((path for path, saved in saves.every() if saved.setup == setup and not saved.finished), None)
    path = resume or saves.fresh_path(saves.folder(), ".json")
    if not path.exists() and (saves.folder() / path).exists():
        path = saves.folder() / path
    with saves.held(path):
        game = saves.load(path) if resume else Game(setup, secrets.randbelow(10**9) if seed is None else seed)
        old = game.setup.opponent
        place, new_place = (Path(split_name(name)[0]) for name in (old, setup.opponent))
        gone = place.is_absolute() and not place.exists()
        if gone and not named:
            raise InputError(f"this game's opponent was {old}, which is gone: name its new place, or another player")
        if named and setup.opponent != old:
            if not (gone or (place.is_absolute() and new_place.is_absolute())):  # another may have its old name
                raise InputError(f"this game is against {old}: with --resume, leave out the player")
            say(f"This game was against {old}. From here on it is against {setup.opponent}.")
            game = Game(replace(game.setup, opponent=setup.opponent), game.seed, game.events)
        yield game, path


def _show(controller: Controller, plain: bool) -> None:
    if plain:
        from gammon.terminal.plain import play_plain

        play_plain(controller, lambda prompt: input(printable(prompt)), say)
        return
    from gammon.terminal.screen import GameScreen

    screen, signals = GameScreen(controller), []
    with on_signals(lambda number: (signals.append(number), screen.exit())[0]):  # type: ignore[func-returns-value]
        screen.run()
    if signals:
        raise Stopped(signals[0])
    if screen.return_code:
        raise typer.Exit(1)
