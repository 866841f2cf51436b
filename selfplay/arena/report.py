"""The picture of one or more runs: strength against time and games, loss, and throughput."""

import io
import warnings
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from gammon.files import write_whole
from gammon.formats.text import printable
from selfplay.arena.metrics import Line, against_strongest


def draw_report(runs: dict[str, list[Line]], path: Path) -> None:
    figure = Figure(figsize=(11, 7), dpi=110, layout="constrained")
    (by_time, by_games), (loss, speed) = figure.subplots(2, 2)
    for index, (name, lines) in enumerate(runs.items()):
        colour, scored = f"C{index}", against_strongest(lines)
        label = printable(f"{name} against {scored[-1][1]['opponent']}" if scored else name).replace("$", r"\$")
        means, widths = [r["ppg"] for _, r in scored], [r["ci95"] for _, r in scored]
        minutes, games = [line["seconds"] / 60 for line, _ in scored], [line["games"] for line, _ in scored]
        for axes, spent in ((by_time, minutes), (by_games, games)):
            axes.errorbar(spent, means, widths, color=colour, marker="o", markersize=3, capsize=2, label=f" {label}")
        for axes, key in ((loss, "loss"), (speed, "games_per_second")):
            known = [line for line in lines if line.get(key) is not None]
            axes.plot([line["seconds"] / 60 for line in known], [line[key] for line in known], ".-", color=colour)
    by_time.set(title="Strength by time", xlabel="minutes", ylabel="cubeless points per game, ± 95%")
    if by_games.dataLim.xmax <= 0:  # no game has ended, and a log scale has no place for 0
        by_games.set_xlim(1, 10)
    by_games.set(title="Strength by games", xlabel="self-play games", xscale="log")
    loss.set(title="Loss", xlabel="minutes", ylabel="mean squared TD error (points²)", yscale="log")
    speed.set(title="Throughput", xlabel="minutes", ylabel="games per second", ylim=(0, 1.1 * speed.get_ylim()[1]))
    by_games.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
    by_games.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    by_time.legend(loc="lower right")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # a name's odd letters show as boxes
        save_png(figure, path)


def save_png(figure: Figure, path: Path) -> None:
    figure.savefig(picture := io.BytesIO(), format="png")
    write_whole(path.resolve(), picture.getvalue())
