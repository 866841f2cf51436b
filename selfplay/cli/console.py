"""What every command shares: output that survives a closed terminal, signals, and common options."""

import errno
import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer
from tqdm import tqdm

from gammon.errors import InputError
from gammon.formats.text import printable

PLAYER_HELP = (
    "random, pipcount, gnubg, a shipped name such as default, a weights file or a run directory; @N adds N plies"
)
ENGINE = "default@2"  # the player for hints, analysis and games, unless another is named
DEFAULT_RUN = Path("runs/default")
LARGEST_SEED = 2**63 - 1
NOBODY_LISTENS = errno.EPIPE, errno.EIO, errno.EINVAL  # a closed pipe, a closed terminal, and a closed pipe on Windows

tqdm.set_lock(threading.RLock())  # its own is one between processes, which starts a helper that complains after a kill


class DeviceName(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


Device = Annotated[DeviceName, typer.Option(help="Where networks run; auto takes a GPU if there is one.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Use at most this many cores.  [default: all]")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document, and all else to standard error.")]
Seed = Annotated[int | None, typer.Option(min=0, max=LARGEST_SEED, help="Fixes the dice.  [default: a fresh one]")]
Match = Annotated[int | None, typer.Option(min=1, max=25, metavar="N", help="Matches to N points, up to 25.")]
Jacoby = Annotated[bool, typer.Option("--jacoby", help="For money, gammons count only once the cube is turned.")]


def say(text: str = "", stream: TextIO | None = None) -> None:
    """Print plain text, clear of any progress bar. Results that cannot be stored are a failure; remarks are not."""
    stream = stream or sys.stdout
    try:
        tqdm.write(printable(text), stream)
        stream.flush()
    except OSError as fault:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is sys.stdout and fault.errno not in NOBODY_LISTENS:
            raise OSError(fault.errno, f"cannot write the output: {fault.strerror}") from None


def say_json(document: dict[str, Any]) -> None:
    say(json.dumps(document, indent=2))


def columns(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """A plain table, with the first `left` columns flush left and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = [
        [cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(row)] for row in rows
    ]
    return "\n".join("  ".join(row).rstrip() for row in aligned)


def interval(mean: float, ci95: float | None) -> str:
    return f"{mean:+.3f} ± {'?' if ci95 is None else format(ci95, '.3f')}"


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def png_path(path: Path) -> Path:
    """Pictures are written only over pictures."""
    if path.suffix.lower() != ".png" or not path.parent.is_dir():
        raise InputError(f"{path} must end in .png, in a folder that exists")
    return path


class Talk(logging.Handler):
    """The libraries' remarks go to standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), sys.stderr)


class Stopped(BaseException):
    """A signal has asked the program to end."""

    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def on_signals(handle: Callable[[int], None]) -> Iterator[None]:
    """Handle Ctrl-C, SIGTERM and a closed terminal alike; but under nohup, SIGHUP stays ignored."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, lambda received, _frame: handle(received)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
