"""`gammon report`."""

from pathlib import Path
from typing import Annotated

import typer

from gammon.errors import InputError
from selfplay.cli.console import DEFAULT_RUN, clock, columns, interval, png_path, say


def report(
    runs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="RUN", help=f"Run directories, finished or not.  [default: {DEFAULT_RUN}]"),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="The PNG to write.  [default: report.png in the first run]")
    ] = None,
) -> None:
    """Summarise runs, and draw their strength, loss and speed."""
    from selfplay.arena.metrics import against_strongest, best_line, read_metrics
    from selfplay.arena.report import draw_report

    runs = runs or [DEFAULT_RUN]
    histories = {str(run): read_metrics(run) for run in runs}
    rows = [["run", "opponent", "time", "games", "games/s", "latest result", "measured at", "best weights at"]]
    for name, lines in histories.items():
        if not lines:
            raise InputError(f"{name} has no metrics: it is not a run directory, or has no checkpoint yet")
        last, best, opponent, latest = lines[-1], best_line(lines), "-", ["-", "-"]
        if scored := against_strongest(lines):
            line, result = scored[-1]
            opponent, latest = result["opponent"], [interval(result["ppg"], result["ci95"]), f"{line['games']:,} games"]
        rows.append([
            *(name, opponent, clock(last["seconds"]), f"{last['games']:,}"),
            *(f"{last['games'] / max(last['seconds'], 1e-3):,.0f}", *latest),
            f"{best['games']:,} games" if best else "-",
        ])  # fmt: skip
    say(columns(rows, left=2))
    output = png_path(output or runs[0] / "report.png")
    draw_report(histories, output)
    say(f"\nThe picture is {output}")
