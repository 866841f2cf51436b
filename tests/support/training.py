import json
import signal
import subprocess
import sys
import time

from selfplay.network.weights import read_weights

TINY = [f"--set={setting}" for setting in ("hidden=32-16", "batch=256", "parallel_games=256", "rolls=3", "opponent=")]
TINY += ["--device=cpu", "--threads=2"]
OFTEN = ["--set=checkpoint_minutes=0.002"]


def metrics(run):
    path = run / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def same_weights(one, other):
    pairs = zip(read_weights(one).network.matrices, read_weights(other).network.matrices, strict=True)
    return all(ours.equal(theirs) for ours, theirs in pairs)


def launch(*arguments, within=(), **options):
    def interruptible():  # a shell starts background jobs with these ignored
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "preexec_fn": interruptible}
    return subprocess.Popen([*within, sys.executable, "-m", "selfplay", *map(str, arguments)], **pipes | options)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
