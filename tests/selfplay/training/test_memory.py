from pathlib import Path

import numpy as np
import pytest
from samples import positions
from training import OFTEN, metrics, same_weights, wait_for

import selfplay
from gammon.players.evaluator import equity
from selfplay.network.devices import CPU
from selfplay.training.memory import Memory

REPLAY = ["--init=beginner", "--set=hidden=96-48", "--set=parallel_games=64", "--set=batch=256", "--set=opponent="]


def add(memory, numbers):
    memory.add(np.reshape(numbers, (-1, 1, 1)), np.reshape(numbers, (-1, 1)))
    return memory


def held(memory):
    boards, targets = memory.sample(300, np.random.default_rng(0))
    assert boards.flatten().tolist() == targets.flatten().tolist()
    return sorted(set(boards.flatten().tolist()))


def test_the_latest_samples_are_kept_across_checkpoints():
    memory = Memory(4, CPU, {})
    for numbers in ([1, 2, 3], [4, 5], [6]):
        memory = Memory(4, CPU, add(memory, numbers).state())
    assert held(memory) == [3, 4, 5, 6]


def test_more_samples_at_once_than_fit():
    assert held(add(add(Memory(3, CPU, {}), [1]), range(2, 9))) == [6, 7, 8]


@pytest.mark.parametrize(("size", "expected"), [(2, [6, 7]), (9, [3, 4, 5, 6, 7])])
def test_a_resumed_run_may_change_the_size(size, expected):
    saved = add(add(Memory(4, CPU, {}), [1, 2, 3]), [4, 5, 6]).state()
    assert held(add(Memory(size, CPU, saved), [7])) == expected


def test_a_checkpoint_holds_the_newest_part_of_a_large_memory(monkeypatch):
    monkeypatch.setattr("selfplay.training.memory.SAVED", 2)
    assert held(Memory(5, CPU, add(add(Memory(5, CPU, {}), range(4)), [4, 5]).state())) == [4, 5]


def test_replay_learns_and_a_killed_run_ends_as_if_unbroken(command, network, launch):
    arguments, run = [*REPLAY, "--set=replay=3", "--set=memory=5000", "--games=1500"], Path("run")
    trainer = launch("train", run, *arguments, *OFTEN)
    wait_for(lambda: len(metrics(run)) > 1, trainer)
    trainer.kill()
    trainer.communicate()
    assert metrics(run)[-1]["games"] < 1500
    assert command("train", run).status == command("train", "unbroken", *arguments).status == 0
    assert same_weights(run, "unbroken")
    boards = positions(network, 1000)[0]
    before, after = (
        np.abs(equity(selfplay.load_network(name).chances(boards)) - equity(network.chances(boards))).mean()
        for name in ("beginner", run)
    )
    assert after < 0.7 * before


def test_replay_can_be_turned_on_and_off_in_a_run(command):
    for games, replay in ((40, 0), (120, 2), (200, 0)):
        assert command("train", "run", *REPLAY, f"--games={games}", f"--set=replay={replay}").status == 0
        assert metrics(Path("run"))[-1]["games"] >= games


@pytest.mark.parametrize("learner", ["--recipe=tesauro", "--init=club --set=learner=pruner"])
def test_replay_is_refused_where_it_would_do_nothing(command, learner):
    refused = command("train", "run", *learner.split(), "--set=replay=2")
    assert (refused.status, "no use for replay" in refused.err, Path("run").exists()) == (2, True, False)
