"""`gammon lab`."""

import sys
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from gammon.errors import InputError
from selfplay.cli.console import LARGEST_SEED, Json, columns, png_path, say, say_json


class Experiment(StrEnum):
    corridor = "corridor"
    chain = "chain"
    bearoff = "bearoff"
    maze = "maze"


def lab(
    experiment: Experiment,
    seed: Annotated[int, typer.Option(min=0, max=LARGEST_SEED)] = 0,
    plot: Annotated[Path | None, typer.Option(help="Draw the bearoff experiment to this PNG.")] = None,
    json: Json = False,
) -> None:
    """Run a textbook experiment in temporal-difference learning."""
    if plot and experiment != Experiment.bearoff:
        raise InputError("only the bearoff experiment has a plot")
    picture = plot and png_path(plot)
    findings = import_module(f"selfplay.textbook.{experiment}").run(seed)
    if json:
        say_json({"experiment": experiment, **{key: table.rows for key, table in findings.tables.items()}})
    for table in () if json else findings.tables.values():
        rows = [[key.replace("_", " ") for key in table.rows[0]], *([*map(_cell, row.values())] for row in table.rows)]
        say(f"{table.title}\n{columns(rows)}\n")
    if picture:
        from matplotlib.figure import Figure

        from selfplay.arena.report import save_png

        findings.draw(figure := Figure(figsize=(10, 4), dpi=110, layout="constrained"))
        save_png(figure, picture)
        say(f"The picture is {picture}", sys.stderr)
    elif findings.draw and not json:
        say("For a picture, add --plot FILE.png")


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_cell, value))})"
    return f"{round(value, 4):g}" if isinstance(value, float) else str(value)
