"""What a user sees of a training run: a bar on a terminal, and a line at each checkpoint."""

import sys
import time
from contextlib import suppress
from typing import Any

from tqdm import tqdm

from selfplay.arena.entrants import as_argument
from selfplay.arena.metrics import Line, best_line
from selfplay.cli.console import clock, interval, say
from selfplay.network.weights import BEST
from selfplay.training.checkpoint import Totals
from selfplay.training.cluster import Cluster
from selfplay.training.run import Run

PATIENCE_SECONDS, LEAST_WIN_RATE = 60, 0.75  # by then, any run that learns beats `random` this often


class Progress:
    """A context that reports on rank 0 only, and ends by saying what to do next."""

    def __init__(self, run: Run, cluster: Cluster, hardware_options: str) -> None:
        self._run, self._shown, self._options = run, cluster.leads, hardware_options
        self._start = time.monotonic(), run.totals.games, run.totals.progress(run.recipe)
        self._latest = ""
        self._events = None
        recipe = run.recipe
        if self._shown and not run.finished:
            hardware = "the GPU" if run.on_card else f"{run.threads} thread{'s' * (run.threads > 1)}"
            _tell(
                f"{'Resuming' if run.totals.rounds else 'Training'} {run.directory.path}:"
                f" a {'-'.join(map(str, recipe.hidden))} network, on {hardware}"
                + (f" in each of {cluster.size} ranks" if cluster.size > 1 else "")
                + f", up to {f'{recipe.games:,} games' if recipe.games else clock(60 * recipe.minutes)}."
            )
        if self._shown and recipe.tensorboard:
            from selfplay.cli.event_log import EventLog

            self._events = EventLog(run.totals.games)
        self._bar = tqdm(
            total=1.0,
            initial=min(self._start[2], 1),
            bar_format="{percentage:3.0f}%|{bar}| {desc}",
            disable=not (self._shown and sys.stderr.isatty()),
            dynamic_ncols=True,
            leave=False,
            miniters=0,
        )

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, fault: object, *_details: object) -> None:
        self._bar.close()
        if self._events:
            self._events.close()
        if self._shown and fault is None:
            self._conclude()

    def on_round(self, totals: Totals) -> None:
        started, games, before = self._start
        seconds, progress = time.monotonic() - started, min(totals.progress(self._run.recipe), 1)
        left = clock(seconds * (1 - progress) / (progress - before)) if progress > before else "?"
        self._bar.desc = f"{(totals.games - games) / seconds:,.0f} games/s, {left} left{self._latest}"
        self._bar.update(progress - self._bar.n)

    def on_checkpoint(self, line: Line) -> None:
        results = line["results"]
        rate = f"{line['games_per_second'] or 0:,.0f}/s"
        scores = "".join(f"  {result['opponent']} {interval(result['ppg'], result['ci95'])}" for result in results)
        _tell(f"{clock(line['seconds'])} {line['games']:>11,} games {rate:>9}{scores}")
        if results:
            self._latest = f", {results[-1]['ppg']:+.3f} against {results[-1]['opponent']}"
            if line["seconds"] >= PATIENCE_SECONDS and results[0]["win_rate"] < LEAST_WIN_RATE:
                say(
                    f"This run is not learning: it wins only {results[0]['win_rate']:.0%} against random play."
                    " Check learning_rate and the other settings.",
                    sys.stderr,
                )
        if self._events:
            self._events.add(self._run.directory.path, line)

    def _conclude(self) -> None:
        run, totals = self._run, self._run.totals
        path = as_argument(run.directory.path)
        spent = f"{totals.games:,} games in {clock(totals.seconds)}"
        if not run.finished:
            _tell(f"Saved after {spent}. To go on:\n  gammon train {path}{self._options}")
            return
        if not run.directory.evaluated(totals.games):
            _tell(f"The budget is spent: {spent}. To measure the network:\n  gammon train {path}{self._options}")
            return
        _tell(f"\nThe budget is spent: {spent}. Without search, in cubeless games, the network scores")
        for result in run.directory.metrics[-1]["results"]:
            _tell(f"  {_strength(result)}")
        best = best_line(run.directory.metrics)
        if best and best["games"] != totals.games:
            _tell(f"It was stronger after {best['games']:,} games: those weights are {run.directory.path / BEST}.")
        more = (
            f"--games {_doubled(totals.games):.0f}"
            if run.recipe.games
            else f"--minutes {_doubled(totals.seconds / 60):g}"
        )
        _tell(f"\nPlay it:      gammon play {path}")
        _tell(f"Measure it:   gammon bench {path} --against gnubg --precision 0.01")
        _tell(f"Train it on:  gammon train {path} {more}{self._options}")


def _tell(text: str) -> None:
    """The results are in the run directory, so a log that cannot be written is no reason to stop."""
    with suppress(OSError):
        say(text)


def _doubled(spent: float) -> float:
    """As a round number."""
    return float(f"{2 * spent:.2g}")


def _strength(result: dict[str, Any]) -> str:
    return (
        f"{interval(result['ppg'], result['ci95'])} points a game against {result['opponent']},"
        f" winning {result['win_rate']:.1%} of {result['games']:,}"
    )
