"""Train from random weights within a wall-clock budget, then play gnubg on fresh dice."""

import tempfile
from pathlib import Path

import typer
from measuring import bench, score, timed, yardstick_loss

OVERHEAD = 6  # seconds outside the run's own clock: start-up, and the last evaluation


def main(seconds: float, seeds: list[int], precision: float = 0.006, keep: Path | None = None) -> None:
    """Run it once before, or any other training, so that the kernels are compiled."""
    with tempfile.TemporaryDirectory() as scratch:
        for seed in seeds:
            run = (keep or Path(scratch)) / f"{seconds:g}s-seed{seed}"
            trained = timed("train", run, "--minutes", (seconds - OVERHEAD) / 60, "--seed", seed)
            print(
                f"seed {seed}: {trained.seconds:.0f} s, {trained.megabytes:.0f} MB, loss {yardstick_loss(run):.2f}",
                flush=True,
            )
            print(f"  against gnubg@0: {score(bench(run, '--against', 'gnubg', '--precision', precision))}", flush=True)


if __name__ == "__main__":
    typer.run(main)
