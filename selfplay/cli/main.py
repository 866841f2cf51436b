"""The command's entry point: its subcommands, and how a failure reaches the user."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from gammon.errors import InputError, RunError
from selfplay.cli import analyze, bench, hint, lab, play, report, serve, train
from selfplay.cli.console import Stopped, Talk, on_signals, say

app = typer.Typer(
    help="Train backgammon networks by self-play, measure them, and play against them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)
for command in (train.train, bench.bench, report.report, play.play, hint.hint, analyze.analyze, serve.serve, lab.lab):
    # An XGID without its prefix starts with a hyphen, and may have an h in it.
    settings = {"ignore_unknown_options": True, "help_option_names": ["--help"]} if command is hint.hint else {}
    app.command(context_settings=settings)(command)


@app.callback(invoke_without_command=True)
def _options(show: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False) -> None:
    if show:
        from importlib.metadata import version

        say(f"gammon {version('gammon')}")
        raise typer.Exit


def _stop(number: int) -> None:
    raise Stopped(number)


def _skip_last_collection() -> None:
    """Collecting all that torch and numba have loaded would delay the exit by half a second."""
    if "triton" not in sys.modules:  # torch may load it, and it reports whatever is left as a leak
        gc.freeze()


def main() -> None:
    # Read when torch loads. By default its threads spin so long that search beside a live run is ten times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    atexit.register(_skip_last_collection)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # for the time after the command: Ctrl-C then needs no traceback
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # the shell has closed it
            setattr(sys, name, Path(os.devnull).open("r+"))  # noqa: SIM115
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    log = logging.getLogger("gammon")
    log.handlers, log.propagate = [Talk()], False
    log.setLevel(logging.INFO)
    logging.getLogger("bs4").setLevel(logging.ERROR)  # it takes an empty file for one that it cannot decode
    try:
        with on_signals(_stop):
            app(prog_name="gammon")
    except Stopped as stopped:
        sys.exit(128 + stopped.number)
    except (InputError, RunError) as fault:
        say(f"gammon: {fault}", sys.stderr)
        sys.exit(2 if isinstance(fault, InputError) else 1)
    except OSError as fault:
        say(f"gammon: {fault.strerror or fault}" + (f": {fault.filename}" if fault.filename else ""), sys.stderr)
        sys.exit(1)
