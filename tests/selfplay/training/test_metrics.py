"""What a run records at its checkpoints, when it is stopped or moved at a bad moment."""

import json
import re
import shutil
import signal
from pathlib import Path

import pytest
from samples import DATA
from training import TINY, metrics

from selfplay.training.batched import BatchedTrainer
from selfplay.training.checkup import Checkup
from selfplay.training.run import FIRST_CHECKPOINT

RUN = Path("run")


def before(monkeypatch, owner, name, action):
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: (action(), real(*arguments))[1])


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def test_a_stop_before_another_game_has_ended_loses_no_result(command, monkeypatch):
    def results_and_weights():
        return [path.read_bytes() for path in (RUN / "metrics.jsonl", RUN / "best.safetensors", *RUN.glob("weights/*"))]

    command("train", RUN, "--games", 300, *TINY)
    kept = results_and_weights()
    with monkeypatch.context() as patch:
        patch.setattr("selfplay.cli.progress.Progress.on_round", lambda *_: ctrl_c())
        assert command("train", RUN, "--games", 600, "--set=hidden=64-32").status == 130  # widening starts new games
    assert results_and_weights() == kept
    assert "grows" not in command("train", RUN).err
    assert metrics(RUN)[-1]["games"] >= 600


def test_a_final_evaluation_that_was_stopped_is_made_up(command, monkeypatch):
    with monkeypatch.context() as patch:
        before(patch, Checkup, "results", ctrl_c)
        assert "To measure the network:\n  gammon train run" in command("train", RUN, "--games", 300, *TINY).out
    stopped = metrics(RUN)[-1]
    assert "points a game against random" in command("train", RUN).out
    assert metrics(RUN)[-1] | {"results": []} == stopped
    assert stopped["loss"] > 0


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_a_report_on_a_run_without_a_finished_game(command):
    command("train", RUN, "--games", 1, *TINY)
    (RUN / "metrics.jsonl").write_text(json.dumps(metrics(RUN)[-1] | {"games": 0}) + "\n")
    assert command("report", RUN).status == 0


def test_checkpoints_come_early_and_then_further_apart(command, monkeypatch):
    def counted(*arguments, real=BatchedTrainer.round):
        rounds.append(real(*arguments))
        return rounds[-1][0] + 1, 0  # a game ends in every round, so each checkpoint has its own line

    rounds = []
    monkeypatch.setattr("selfplay.training.run.FIRST_CHECKPOINT", FIRST_CHECKPOINT)
    monkeypatch.setattr("selfplay.training.run.AwakeClock", lambda: lambda: 6.0 * len(rounds))
    monkeypatch.setattr(BatchedTrainer, "round", counted)
    monkeypatch.setattr(Checkup, "results", lambda *_: [])
    command("train", RUN, "--minutes=3", "--set=checkpoint_minutes=0.6", *TINY)
    assert [line["seconds"] for line in metrics(RUN)] == [12, 24, 36, 54, 84, 120, 156, 180]


def test_a_report_says_when_its_latest_result_was_measured(command):
    shutil.copytree(DATA / "stored" / "run-1", RUN)
    measured = metrics(RUN)[-1]
    with (RUN / "metrics.jsonl").open("a") as file:
        print(json.dumps(measured | {"games": 99999, "results": []}), file=file)
    row = command("report", RUN).out.split("\n")[1]
    assert re.search(rf"99,999 .* ± [\d.]+ +{measured['games']:,} games +{measured['games']:,} games$", row)


@pytest.mark.parametrize("upset", ["nothing", "renamed", "cleared"])
def test_tensorboard_gets_the_metrics(command, monkeypatch, upset):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    home = Path("moved") if upset == "renamed" else RUN

    def meanwhile():
        if len(metrics(RUN)) == 2 and upset != "nothing":
            RUN.rename(home) if upset == "renamed" else shutil.rmtree(RUN / "tensorboard", ignore_errors=True)

    before(monkeypatch, BatchedTrainer, "round", meanwhile)
    monkeypatch.setattr("selfplay.training.run.Run._next_checkpoint", lambda _: 0)
    assert command("train", RUN, "--games", 100, *TINY, "--set=tensorboard=true").status == 0
    logged = {
        event.step: event.value for event in events.EventAccumulator(str(home / "tensorboard")).Reload().Scalars("loss")
    }
    lines = metrics(home)[2 * (upset == "cleared") :]
    assert logged == pytest.approx({line["games"]: line["loss"] for line in lines if line["loss"]})
    assert RUN.exists() == (upset != "renamed")
