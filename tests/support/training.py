import json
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


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
