"""`gammon analyze`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gammon.errors import InputError
from selfplay.cli.console import ENGINE, Json, columns, say, say_json

if TYPE_CHECKING:
    from gammon.formats.mat_reader import ReadMatch
    from gammon.players.search import Search

_ASSUMED = {
    "cube": "nobody doubles, and the file does not say if there was a cube. It is judged with one;"
    " give --cube or --no-cube",
    "jacoby": "the file does not say if the Jacoby rule was on, as it is by default in gnubg. It is judged without;"
    " give --jacoby or --no-jacoby",
}


def analyze(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Matches, as .mat or .txt.")],
    player: Annotated[str, typer.Option(help="The network that judges, and its depth.")] = ENGINE,
    mistakes: Annotated[int, typer.Option(min=0, help="How many of each player's worst mistakes to list.")] = 5,
    cube: Annotated[
        bool | None, typer.Option("--cube/--no-cube", help="Whether there was a cube, where a file does not say.")
    ] = None,
    jacoby: Annotated[
        bool | None, typer.Option("--jacoby/--no-jacoby", help="Likewise for the Jacoby rule of money play.")
    ] = None,
    json: Json = False,
) -> None:
    """Give each player's error rate, luck and worst mistakes in recorded matches."""
    from gammon.formats.mat_reader import Rules, read_file
    from selfplay.arena.entrants import entered, search_of

    matches, failures = [], []
    with entered(player) as entrant:
        search = search_of(entrant)
        for path in files:
            try:
                found = read_file(path, Rules(cube, jacoby))
            except InputError as fault:
                say(f"gammon: {fault}", sys.stderr)
                failures.append({"file": str(path), "error": str(fault)})
                continue
            for match in found:
                for problem in [*match.problems, *map(_ASSUMED.get, match.assumed)]:
                    say(f"{path}: {problem}", sys.stderr)
                matches.append({"file": str(path), **_analysed(search, match, mistakes)})
                if not json:
                    say(_text(matches[-1]))
    if json:
        say_json({"player": player, "matches": matches, "failures": failures})
    elif matches:
        say(f"By {player}. An error rate is thousandths lost per decision.")
        say("Luck and losses are normalised: a plain win at the cube of that moment is 1.")
    if failures:
        raise typer.Exit(2)


def _analysed(search: Search, match: ReadMatch, mistakes: int) -> dict[str, Any]:
    from gammon.formats.situation_ids import to_xgid
    from gammon.players.analysis import review

    record, players = match.record, []
    for name, side in zip(record.names, review(search, record.games), strict=True):
        worst = [
            {"game": v.game, "dice": v.situation.dice, "chosen": v.chosen, "better": v.better, "loss": v.loss}
            | {"xgid": to_xgid(v.situation)}
            for v in side.worst(mistakes)
        ]
        players.append(
            {
                "name": name,
                "error_rate": side.error_rate,
                "decisions": side.decisions,
                "luck": side.luck,
                "mistakes": worst,
            }
        )
    return {
        "length": record.terms.length,
        "mode": str(record.terms),
        "games": len(record.games),
        "moves": sum(action.situation.dice is not None for game in record.games for action in game.actions),
        "players": players,
        "problems": match.problems,
        "assumed": match.assumed,
    }


def _text(match: dict[str, Any]) -> str:
    rows = [
        [p["name"], f"{p['error_rate']:.1f}" if p["decisions"] else "-", str(p["decisions"]), f"{p['luck']:+.2f}"]
        for p in match["players"]
    ]
    lines = [f"{match['file']}: {match['mode']}, {match['games']} game{'s' * (match['games'] != 1)}", ""]
    lines += [columns([["player", "error rate", "decisions", "luck"], *rows]), ""]
    for player in (player for player in match["players"] if player["mistakes"]):
        lines.append(f"Worst mistakes of {player['name']}:")
        for mistake in player["mistakes"]:
            roll = "{}{}: ".format(*mistake["dice"]) if mistake["dice"] else ""
            choice = f"{roll}{mistake['chosen']}; better is {mistake['better']}"
            lines.append(f"  {mistake['loss']:.3f}  game {mistake['game']}, {choice}")
            lines.append(f"         {mistake['xgid']}")
        lines.append("")
    return "\n".join(lines)
