"""`gammon train`."""

import signal
from contextlib import ExitStack
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from gammon.files import typed_path
from selfplay.cli.console import DEFAULT_RUN, LARGEST_SEED, Device, DeviceName, Stopped, Threads, on_signals


def train(
    run: Annotated[Path, typer.Argument(help="The run directory; one that exists is resumed.")] = DEFAULT_RUN,
    recipe: Annotated[
        str | None, typer.Option(help="default, polish, small, tesauro, q-lambda, or a TOML file.")
    ] = None,
    minutes: Annotated[float | None, typer.Option(min=0.001, help="The run's total budget.  [default: 10]")] = None,
    games: Annotated[int | None, typer.Option(min=1, help="The run's total budget, in games.")] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=LARGEST_SEED, help="Fixes the first weights and all dice.")
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting, such as lambda=0.5.")
    ] = None,
    init: Annotated[
        str | None, typer.Option(metavar="WEIGHTS", help="Start a new run from these weights, not from random ones.")
    ] = None,
    device: Device = DeviceName.auto,
    threads: Threads = None,
) -> None:
    """Train a network by self-play. Ctrl-C saves, and the same command goes on."""
    from selfplay.training.recipe import build, parse_override, read_settings

    typed = {"minutes": minutes, "games": games, "seed": seed}
    typed = dict(map(parse_override, overrides or [])) | {
        key: value for key, value in typed.items() if value is not None
    }
    build(typed, "the command line")
    from_file = read_settings(recipe) if recipe else None

    from selfplay.cli.progress import Progress
    from selfplay.network.devices import choose_device, usable_threads
    from selfplay.training.cluster import joined
    from selfplay.training.run import Request, Run

    options = f" --device {device}" * (device != DeviceName.auto) + f" --threads {threads}" * bool(threads)
    stop, signals = Event(), []

    def on_signal(number: int) -> None:
        signals.append(number)
        stop.set()

    with ExitStack() as resources:
        cluster = resources.enter_context(joined(choose_device(device)))
        threads = usable_threads(cluster.device, threads)
        session = Run(Request(typed_path(run), from_file, typed, init), cluster, threads, resources)
        progress = resources.enter_context(Progress(session, cluster, options))
        with on_signals(on_signal):
            session.train(stop, progress.on_round, progress.on_checkpoint)
    if signals or not session.finished:
        raise Stopped(signals[0] if signals else signal.SIGTERM)
