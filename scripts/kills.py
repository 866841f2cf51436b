"""Kill a run a hundred times at random moments, then compare it with an unbroken one."""

import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from selfplay.arena.metrics import read_metrics
from selfplay.cli.main import main as gammon
from selfplay.network.weights import read_weights
from selfplay.training.run_directory import RunDirectory

KILLS = 100
SETTINGS = ("hidden=32-16", "batch=256", "parallel_games=256", "rolls=3", "opponent=", "checkpoint_minutes=0.0005")


def start(run: Path) -> int:
    """A forked trainer, so that no kill is spent on the seconds of importing torch."""
    if child := os.fork():
        return child
    sys.argv[1:] = ["train", str(run), "--games=60000", "--threads=1", *(f"--set={setting}" for setting in SETTINGS)]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        gammon()
    except SystemExit as ended:
        os._exit(int(ended.code or 0))
    raise AssertionError


def wait_for_a_checkpoint(run: Path) -> None:
    logged, deadline = len(read_metrics(run)), time.monotonic() + 300
    while len(read_metrics(run)) <= logged:
        assert time.monotonic() < deadline, "the trainer saves nothing"
        time.sleep(0.01)


def main(scratch: Path) -> None:
    broken, unbroken, mid_save, saved = scratch / "broken", scratch / "unbroken", 0, 0
    for kill in range(KILLS):
        child = start(broken)
        if kill % 5:  # four kills in five land in training, however long this machine takes to start
            wait_for_a_checkpoint(broken)
            time.sleep(random.uniform(0, 0.05))
        else:
            time.sleep(random.uniform(0, 1))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL, "the trainer ended by itself"
        mid_save += any(broken.rglob("*.unfinished"))
        checkpoint = RunDirectory(broken).load()
        games = checkpoint.totals.games if checkpoint else 0
        assert games >= max([saved, *(line["games"] for line in read_metrics(broken))]), "a checkpoint was lost"
        saved = games
    assert mid_save, "no kill fell in mid-save, so this run proves little"
    assert all(os.waitpid(child, 0)[1] == 0 for child in [start(broken), start(unbroken)])
    logged = [line["games"] for line in read_metrics(broken)]
    assert logged == sorted(set(logged)), "the metrics repeat themselves"
    pairs = zip(*(read_weights(run).network.matrices for run in (broken, unbroken)), strict=True)
    assert all(ours.equal(theirs) for ours, theirs in pairs), "the weights differ"
    print(f"{KILLS} kills over the first {saved:,} games, {mid_save} of them in mid-save: the weights are identical")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
