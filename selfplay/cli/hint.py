"""`gammon hint`."""

import re
import secrets
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gammon.errors import InputError
from selfplay.cli.console import ENGINE, Json, Seed, columns, interval, say, say_json

if TYPE_CHECKING:
    from collections.abc import Callable

    from gammon.players.search import Search
    from gammon.rules.situation import Situation
    from selfplay.arena.statistics import Sample

    type Roller = Callable[[Situation, bool], Sample] | None

MOST_TRIALS = 10**6


def hint(
    context: typer.Context,
    position: Annotated[str, typer.Argument(help="An XGID, a Position ID, or POSITION:MATCH.")],
    dice: Annotated[list[str] | None, typer.Argument(help="Such as 31. With no dice, the cube decision.")] = None,
    player: Annotated[str, typer.Option(help="The network and its depth.")] = ENGINE,
    top: Annotated[int, typer.Option(min=1, max=50, help="How many plays to show, each searched in full.")] = 5,
    cubeless: Annotated[bool, typer.Option("--cubeless", help="Rank the plays for a game without the cube.")] = False,
    rollout: Annotated[
        int | None, typer.Option(min=2, max=MOST_TRIALS, metavar="N", help="Also play each choice out N times.")
    ] = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Rank the plays of a position, or give its cube action."""
    if "-h" in (position, *(dice or [])):  # no option here, since an XGID may begin that way
        say(context.get_help())
        return
    for word in (position, *(dice or [])):
        if re.fullmatch(r"--[a-z][a-z-]{0,20}(=.*)?", word):  # too short for an XGID
            raise InputError(
                f"hint has no option {word}: see --help. The score and the cube come from the XGID or Match ID"
            )
    from gammon.formats.diagram import describe, diagram
    from gammon.formats.situation_ids import to_ids, to_xgid

    situation = _situation(position, dice or [], cubeless)

    from gammon.players.search import Search
    from gammon.rules.stakes import turned
    from selfplay.arena import rollout as rollouts
    from selfplay.arena.entrants import entered, search_of
    from selfplay.network.devices import CPU, thread_pool, usable_threads

    dice_seed = secrets.randbelow(10**9) if seed is None else seed
    with entered(player) as entrant:
        search = search_of(entrant)

        def roll_out(start: Situation, after_play: bool) -> Sample:
            scale = turned(situation.stakes) if after_play else situation.stakes
            with thread_pool(usable_threads(CPU)) as pool:
                return rollouts.rollout(
                    Search(search.evaluator), start, scale, after_play, rollout or 0, dice_seed, pool
                )

        say(
            f"{diagram(situation.board)}\n{describe(situation, situation.player)}\n", sys.stderr if json else sys.stdout
        )
        advise = _plays if situation.dice else _cube
        document, text = advise(search, situation, top, roll_out if rollout else None)
    if json:
        rolled = {"rollout_trials": rollout, "seed": dice_seed} if rollout else {}
        ids = {"xgid": to_xgid(situation), "gnubg_id": to_ids(situation)}
        say_json({**ids, "player": player, "plies": search.plies, **rolled, **document})
    else:
        say(
            text
            + (f"\nRollouts: {rollout:,} luck-adjusted games at 0-ply, seed {dice_seed}, ± 95%." if rollout else "")
        )


def _situation(position: str, words: list[str], cubeless: bool) -> Situation:
    from gammon.formats.notation import read_dice
    from gammon.formats.pasted import read_situation
    from gammon.rules.board import is_over

    if words and re.fullmatch(r"\S{12}", words[0]):  # a Match ID, pasted with a blank before it
        position, words = f"{position}:{words[0]}", words[1:]
    situation = read_situation(position)
    if is_over(situation.board):
        raise InputError("this game is over: one side has borne off all its checkers")
    if cubeless:
        situation = replace(situation, terms=replace(situation.terms, cube=False, jacoby=False)).checked()
    return situation.rolled(read_dice(" ".join(words))).checked() if words else situation


def _plays(search: Search, situation: Situation, top: int, roll_out: Roller) -> tuple[dict[str, Any], str]:
    from gammon.players.advice import CHANCES_HEADING, chances_text, ranked_plays

    plays = ranked_plays(search, situation, top)[:top]
    entries: list[dict[str, Any]] = []
    rows = [["", "play", "equity", "loss", CHANCES_HEADING, "ply", *(["rollout"] if roll_out else [])]]
    for place, play in enumerate(plays, 1):
        entries.append({"play": play.play, "equity": play.equity, "chances": play.chances, "plies": play.plies})
        loss = f"{play.equity - plays[0].equity:+.3f}" if place > 1 else ""
        rows.append([f"{place}.", play.play, f"{play.equity:+.3f}", loss, chances_text(play.chances), str(play.plies)])
        if roll_out:
            theirs = roll_out(situation.played(play.after), True)
            entries[-1]["rollout"] = {"equity": -theirs.mean, "ci95": theirs.ci95}
            rows[-1].append(interval(-theirs.mean, theirs.ci95))
    return {"plays": entries}, columns(rows, left=2) if plays else "There is no legal play."


def _cube(search: Search, situation: Situation, _top: int, roll_out: Roller) -> tuple[dict[str, Any], str]:
    from gammon.players.advice import CHANCES_HEADING, chances_text, cube_advice

    advice = cube_advice(search, situation)
    entry: dict[str, Any] = advice._asdict()
    starts = {"no_double": replace(situation, doubled=False), "double_take": situation.taken(), "double_pass": None}
    rows = [["", "equity", *(["rollout"] if roll_out else [])]]
    for key, start in list(starts.items())[: 3 if advice.allowed else 1]:
        rows.append(
            [key.replace("double_", "double, ").replace("_", " "), f"{entry[key]:+.3f}", *([""] if roll_out else [])]
        )
        if roll_out and start:
            sample = roll_out(start, False)
            entry.setdefault("rollout", {})[key] = {"equity": sample.mean, "ci95": sample.ci95}
            rows[-1][-1] = interval(sample.mean, sample.ci95)
    if advice.action.endswith("beaver"):
        rows.append(["double, beaver", f"{advice.double_beaver:+.3f}", *([""] if roll_out else [])])
    chances = f"{CHANCES_HEADING}\n{chances_text(advice.chances)}"
    text = f"{chances}\n\n{columns(rows)}\n\nAt {search.plies}-ply: {advice.action}"
    return {"cube": entry}, text
