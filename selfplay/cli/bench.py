"""`gammon bench`."""

import math
import secrets
import sys
import time
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from tqdm import tqdm

from gammon.errors import InputError, RunError
from selfplay.cli import bench_tables
from selfplay.cli.console import (
    PLAYER_HELP,
    Device,
    DeviceName,
    Jacoby,
    Json,
    Match,
    Seed,
    Stopped,
    Threads,
    interval,
    on_signals,
    say,
    say_json,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from selfplay.arena.bench import Conditions, Encounter
    from selfplay.arena.duel import Tally

DEFAULT_GAMES, DEFAULT_MATCHES, MOST_FOR_A_TEST, MOST_GAMES, MOST_SAVED = 1000, 200, 100_000, 10**9, 10_000
DEFAULT_MARGIN = 0.01
QUIET_SECONDS = 30  # between lines of progress, where there is no terminal for a bar


def bench(
    players: Annotated[list[str], typer.Argument(metavar="PLAYER", help=PLAYER_HELP)],
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="PLAYER", help="An opponent; repeat --against for each.  [default: random, pipcount]"),
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(min=1, max=MOST_GAMES, help="Games (or matches) to a pairing, at most.  [default: 1000]"),
    ] = None,
    precision: Annotated[
        float | None, typer.Option(min=1e-4, help="Play until the 95% interval is this tight.")
    ] = None,
    test: Annotated[bool, typer.Option("--test", help="Play until a sequential test says which is stronger.")] = False,
    margin: Annotated[
        float | None, typer.Option(min=1e-4, help="The least difference that --test must get right.  [default: 0.01]")
    ] = None,
    seed: Seed = None,
    cube: Annotated[bool, typer.Option("--cube", help="Money games with the cube, not cubeless ones.")] = False,
    match: Match = None,
    jacoby: Jacoby = False,
    history: Annotated[
        bool, typer.Option("--history", help="Every checkpoint of each run, with a rating ladder.")
    ] = False,
    referee: Annotated[
        str | None, typer.Option(metavar="PLAYER", help="Also give error rates, as judged by this player.")
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="PLAYER", help="The network that measures luck, or none.  [default: default; none for baselines]"
        ),
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Write the games to this folder, as .mat files.")] = None,
    device: Device = DeviceName.auto,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Play players against each other, and give luck-adjusted points per game."""
    from gammon.rules.situation import Terms
    from selfplay.arena.bench import Conditions, Encounter, checkpoints_of, ladder_pairings, steady_reader
    from selfplay.arena.entrants import BASELINES, entered, split_name
    from selfplay.network.devices import CPU, choose_device, thread_pool, usable_threads

    if not math.isfinite((margin or 0) + (precision or 0)):
        raise InputError("--precision and --margin must be finite numbers")
    if margin and not test:
        raise InputError("--margin belongs to the sequential test: add --test")
    if jacoby and not (cube or match):
        raise InputError("--jacoby is a rule of money play: add --cube")
    terms = Terms(match or 0, cube or bool(match), jacoby)
    limit = games or (
        MOST_GAMES if precision else MOST_FOR_A_TEST if test else DEFAULT_MATCHES if match else DEFAULT_GAMES
    )
    if save and limit * (match or 1) > MOST_SAVED:
        raise InputError(f"--save keeps at most {MOST_SAVED:,} games or match points: give a smaller --games")
    if save and save.exists() and not save.is_dir():
        raise InputError(f"--save takes a folder, and {save} is a file")
    opponents = against or (["default"] if history else list(BASELINES))
    conditions = Conditions(
        terms, limit, precision, (margin or DEFAULT_MARGIN) if test else None, judge, referee,
        save is not None, choose_device(device), usable_threads(CPU, threads),
        steady_reader([*players, *opponents, judge, referee]),
    )  # fmt: skip
    pairings = [(player, opponent) for player in players for opponent in opponents]
    if history:
        pairings = ladder_pairings([checkpoints_of(run) for run in players], opponents)
    for name in dict.fromkeys([*players, *opponents]):
        with entered(name, terms, read=conditions.read):
            pass  # a mistake in any name shows before the first game
    if save:
        save.mkdir(parents=True, exist_ok=True)

    seed = secrets.randbelow(10**9) if seed is None else seed
    results: list[bench_tables.Result] = []
    stopped: BaseException | None = None  # whatever it is, the figures so far are still worth showing
    with thread_pool(conditions.threads) as pool:
        for index, names in enumerate(pairings):
            # A ladder's fit needs independent results; elsewhere a pairing's dice are its seed's.
            encounter = Encounter(names, (seed + index * history) % 2**63, conditions)
            try:
                _play(encounter, conditions, pool, f"{index + 1}/{len(pairings)}")
            except (Stopped, RunError, OSError) as fault:
                stopped = fault
            except InputError as fault:
                if history and not all(Path(split_name(name)[0]).exists() or name in opponents for name in names):
                    say(f"Left out, since the run has thinned its weights meanwhile: {fault}", sys.stderr)
                elif results:
                    stopped = fault
                else:
                    raise
            if encounter.tally.raw.count:
                results.append(encounter.result())
                try:
                    if save:
                        _save(encounter, save, results[-1].setdefault("saved", []))
                except (Stopped, OSError) as fault:
                    stopped = fault
            if stopped:
                break
            if precision and encounter.tally.raw.count and encounter.tally.adjusted.ci95 > precision:
                say(f"{' against '.join(names)} reached --games before --precision.", sys.stderr)
    ladder = bench_tables.ladder(results, opponents[0]) if history and results else None
    if json:
        say_json({"results": results, "complete": not stopped} | ({"ladder": ladder} if ladder else {}))
    elif results:
        say(bench_tables.render(results, ladder, bool(match)))
    if stopped:
        say("Stopped early" + "; the figures are those so far" * bool(results) + ".", sys.stderr)
        raise stopped


def _play(encounter: Encounter, conditions: Conditions, pool: Executor, place: str) -> None:
    open_ended = conditions.precision or conditions.margin
    with tqdm(
        total=None if open_ended else conditions.limit, desc=place, unit=" games", disable=None, leave=False
    ) as bar:
        spoken = time.monotonic()

        def show(tally: Tally) -> None:
            nonlocal spoken
            so_far = interval(tally.adjusted.mean, tally.adjusted.ci95)
            bar.set_postfix_str(so_far, refresh=False)
            bar.update(tally.raw.count - bar.n)
            if bar.disable and time.monotonic() - spoken > QUIET_SECONDS:
                say(f"Pairing {place}: {so_far} after {tally.raw.count:,}", sys.stderr)
                spoken = time.monotonic()

        encounter.play(pool, show)


def _save(encounter: Encounter, folder: Path, saved: list[str]) -> None:
    """Under the next free numbers, which are added to `saved`. A signal waits until all are written.

    Nothing in the folder is overwritten, even by two commands at once.
    """
    from gammon.files import claim, write_whole
    from gammon.formats.mat_writer import write_match

    free = filter(claim, (folder / f"{number:05}.mat" for number in count(1)))
    signals: list[int] = []
    with on_signals(signals.append):
        records = tqdm(encounter.records(), desc="Saving", unit=" files", disable=None, leave=False)
        for text, path in zip(map(write_match, records), free, strict=False):
            try:
                write_whole(path, text.encode())
            except OSError:
                path.unlink()  # the empty file that claimed the name
                raise
            saved.append(str(path))
    if signals:
        raise Stopped(signals[0])
