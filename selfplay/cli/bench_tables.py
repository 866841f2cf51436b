"""`gammon bench`'s results as text."""

from typing import Any

from selfplay.cli.console import columns, interval

Result = dict[str, Any]


def ladder(results: list[Result], anchor: str) -> list[Result]:
    from selfplay.arena.statistics import Pairing, ratings

    known = all(result["ci95"] is not None for result in results)  # or else all pairings weigh the same
    pairings = [Pairing(r["player"], r["opponent"], r["ppg"], r["ci95"] if known else 1) for r in results]
    trained = {result["player"]: result["player_facts"].get("trained_games") for result in results}
    return [
        {"player": name, "rating": rating, "ci95": ci95 if known else None}
        | {"trained_games": trained.get(name), "anchor": name == anchor}
        for name, (rating, ci95) in sorted(ratings(pairings, anchor).items(), key=lambda item: -item[1][0])
    ]


def render(results: list[Result], rungs: list[Result] | None, matches: bool) -> str:
    unit = "matches" if matches else "games"
    rows = [["player", "opponent", unit, "result" if matches else "points/game", "raw", "wins", "gammons +/-"]]
    notes = []
    for result in results:
        rows.append([
            *(result["player"], result["opponent"], f"{result['games']:,}"),
            *(interval(result["ppg"], result["ci95"]), interval(result["raw_ppg"], result["raw_ci95"])),
            *(f"{result['win_rate']:.1%}", f"{result['gammon_rate']:.1%} / {result['gammon_loss_rate']:.1%}"),
        ])  # fmt: skip
        notes += _notes(result)
    parts = [columns(rows, left=2), *(["\n".join(notes)] if notes else [])]
    if rungs:
        ranks = [[r["player"], "anchor" if r["anchor"] else interval(r["rating"], r["ci95"])] for r in rungs]
        parts.append(columns([["ladder", "rating"], *ranks]))
    return "\n\n".join([*parts, _conditions(results, matches)])


def _notes(result: Result) -> list[str]:
    player, opponent, notes = result["player"], result["opponent"], []
    if result["capped"]:
        notes.append(f"{result['capped']:,} games of {player} against {opponent} reached the turn cap and score 0.")
    if test := result.get("test"):
        notes.append(
            f"Test: {player} against {opponent} is undecided after {result['games']:,}."
            if test["verdict"] == "undecided"
            else f"Test: {player} is {test['verdict']} than {opponent}"
            f" (wrong at most {test['error_rate']:.0%} of the time if they differ by {test['margin']:g} or more).\n"
            "Closer players, even equal ones, get either verdict. The test stops on a lead, so the figures above"
            " overstate the gap: to measure it, use --precision."
        )
    for name, other, key in ((player, opponent, "errors"), (opponent, player, "opponent_errors")):
        if errors := result.get(key):
            width = "?" if errors["ci95"] is None else f"{errors['ci95']:.2f}"
            notes.append(
                f"Error rate of {name} against {other}: {errors['rate']:.2f} ± {width} thousandths of a point"
                f" over {errors['decisions']:,} unforced plays, by {result['referee_facts']['name']}."
            )
    if saved := result.get("saved"):
        files = saved[0] if len(saved) == 1 else f"{len(saved):,} files, from {saved[0]} to {saved[-1]}"
        notes.append(f"The games of {player} against {opponent} are in {files}.")
    return notes


def _conditions(results: list[Result], matches: bool) -> str:
    first = results[0]
    judges = [result["judge_facts"]["name"] for result in results if "judge_facts" in result]
    luck = f"luck measured by {judges[0]}" if judges else "luck left in"
    luck += ", except with the baselines" * (0 < len(judges) < len(results))
    seeds = f"seed {first['seed']}" + ", and one more for each pairing" * (results[-1]["seed"] != first["seed"])
    lines = [f"{first['mode'].capitalize()}; {seeds}; {luck}; ± is a 95% interval."]
    lines += ["A match won counts 1, and a match lost -1."] * matches
    everyone = {facts["name"]: facts for result in results for key, facts in result.items() if key.endswith("_facts")}
    for name, facts in everyone.items():
        if "plies" in facts:
            source = f"version {facts['gnubg']}" if "gnubg" in facts else f"sha256 {facts['sha256'][:12]}"
            lines.append(f"{name}: {facts['plies']}-ply, {source}")
    return "\n".join(lines)
