"""Writing match files, in the dialect that gnubg writes."""

from gammon.formats.notation import play_to
from gammon.formats.text import printable
from gammon.rules.generator import steps_of
from gammon.rules.kernels import Array
from gammon.rules.situation import Action, GameRecord, MatchRecord

_LEFT_WIDTH = 28


def write_match(match: MatchRecord) -> str:
    terms = match.terms
    names = [printable(name).replace("\n", " ").replace(":", "-").lstrip(";# ")[-26:] or "?" for name in match.names]
    if names[0].lower() == names[1].lower():  # gnubg refuses two players of one name
        names = [f"{name[-24:]}-{seat + 1}" for seat, name in enumerate(names)]
    lines = [] if terms.length else [f'; [Jacoby "{"On" if terms.jacoby else "Off"}"]']
    lines += [f'; [CubeLimit "{terms.limit if terms.cube else 1}"]']
    lines += ["", f" {terms.length} point match"]
    for game in match.games:
        lines += ["", f" Game {game.number}", f" {f'{names[0]} : {game.score[0]}':<30} {names[1]} : {game.score[1]}"]
        lines += _rows(game)
    return "\n".join(lines) + "\n"


def _rows(game: GameRecord) -> list[str]:
    first = game.actions[0].situation if game.actions else game.resigned
    entries = [""] * first.player if first else []
    entries += map(_entry, game.actions)
    if game.resigned and game.resigned.dice:  # gnubg drops a last game that has no roll
        entries.append("{}{}:".format(*game.resigned.dice))
    result = f" Wins {game.points} point{'s' * (game.points > 1)}"
    shares_row = game.winner == 1 and len(entries) % 2
    entries += [result if shares_row else ""] * (len(entries) % 2)
    pairs = zip(entries[::2], entries[1::2], strict=True)
    rows = [f"{number:3}) {left:<{_LEFT_WIDTH - 1}} {right}" for number, (left, right) in enumerate(pairs, 1)]
    if game.winner is not None and not shares_row:
        rows.append(" " * (5 + _LEFT_WIDTH * game.winner) + result)
    return [row.rstrip() for row in rows]


def _entry(action: Action) -> str:
    situation = action.situation
    if situation.dice:
        return f"{situation.dice[0]}{situation.dice[1]}: {die_by_die(situation.board, situation.dice, action.after)}"
    return {
        "double": f" Doubles => {2 * situation.cube}",
        "beaver": f" Beavers => {4 * situation.cube}",
        "take": " Takes",
        "pass": " Drops",
    }[action.kind]


def die_by_die(board: Array, dice: tuple[int, int], after: Array) -> str:
    """One part for each die, with the bar as 25 and off as 0."""
    steps, theirs = steps_of(play_to(board, dice, after)), board[1, 23::-1].tolist()
    if len(steps) == 1 and steps[0][0] - steps[0][1] > max(dice):  # one checker, by a point that is empty
        source, target = steps[0]
        middle = next(source - die for die in dice if not theirs[source - die - 1] and (target or source - die <= 6))
        steps = [(source, middle), (middle, target)]
    parts = []
    for source, target in steps:
        parts.append(f"{source}/{target}" + "*" * (target > 0 and theirs[target - 1]))
        theirs[target - 1] *= not target
    return " ".join(parts)
