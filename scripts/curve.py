"""Play each checkpoint of a run against gnubg, and draw the README's learning curve."""

from pathlib import Path

import typer
from matplotlib.figure import Figure
from measuring import bench, score

from selfplay.network.weights import history, read_weights


def main(run: Path, picture: Path, games: int = 2000) -> None:
    points = []
    for path in history(run):
        result = bench(path, "--against=gnubg", "--games", games, "--judge", run)
        points.append((read_weights(path).seconds / 60, result["ppg"], result["ci95"]))
        print(f"{60 * points[-1][0]:4.0f} s: {score(result)}", flush=True)
    figure = Figure(figsize=(8, 3.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="grey", linestyle="--", label="GNU Backgammon, 0-ply")
    axes.errorbar(*zip(*points, strict=True), marker="o", markersize=4, capsize=2, label="gammon, 0-ply, ± 95%")
    axes.set(xlabel="minutes of training on two cores", ylabel="cubeless points per game", xlim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(picture)


if __name__ == "__main__":
    typer.run(main)
