import signal
from pathlib import Path

import numpy as np
import pytest
from samples import after_no_play, positions
from training import OFTEN, launch, metrics, same_weights, wait_for

import selfplay
from gammon.players.evaluator import equity
from gammon.players.search import Breadth, Search
from gammon.rules.afterstates import afterstates
from selfplay.training.polish import RIVALS, Memory, rival_pairs

RUN = Path("run")
POLISH = ["--recipe=polish", "--set=parallel_games=64", "--set=batch=512", "--set=opponent=", "--threads=2"]


def test_rivals_are_close_plays_of_one_roll_searched_one_ply_deep(network):
    boards, dice = positions(network, 60)
    found = [rival_pairs(network, boards[[i]], dice[[i]]) for i in range(60)]
    for i, (pairs, _) in enumerate(found):
        legal = {board.tobytes() for board in afterstates(boards[[i]], dice[[i]]).boards}
        assert all(
            one.tobytes() != other.tobytes() and {one.tobytes(), other.tobytes()} <= legal for one, other in pairs
        )
    pairs, targets = rival_pairs(network, boards, dice)
    assert len(pairs) > 20
    assert np.array_equal(pairs, np.concatenate([alone for alone, _ in found]))
    assert (
        np.abs(equity(network.chances(pairs[:, 0])) - equity(network.chances(pairs[:, 1]))).max() < RIVALS.margin + 1e-5
    )
    full_width = Search(network, 1, Breadth(shortlist=None)).chances(pairs.reshape(-1, 2, 25))
    assert np.abs(targets.reshape(-1, 5) - full_width).mean() < 0.001


def test_the_memory_keeps_the_latest_pairs_across_a_checkpoint(monkeypatch):
    monkeypatch.setattr("selfplay.training.polish.MEMORY", 4)
    memory = Memory({})
    for numbers in ([1, 2, 3], [4, 5], [6]):
        memory.add(np.reshape(numbers, (-1, 1, 1, 1)), np.reshape(numbers, (-1, 1, 1)))
        memory = Memory(memory.state())
    boards, targets = memory.sample(100, np.random.default_rng(0))
    assert set(boards.flat) == {3, 4, 5, 6}
    assert np.array_equal(boards[:, 0, 0, 0], targets[:, 0, 0])


def test_polishing_narrows_the_error_in_the_gaps_and_keeps_the_chances(command, network):
    assert command("train", RUN, *POLISH, "--init=expert", "--games=1200", "--set=learning_rate=0.001").status == 0
    pairs, targets = rival_pairs(network, *positions(network, 3000))
    errors = [
        equity(each.chances(pairs.reshape(-1, 2, 25)).reshape(targets.shape)) - equity(targets)
        for each in (network, selfplay.load_network(RUN))
    ]
    before, after = (np.abs(error[:, 0] - error[:, 1]).mean() for error in errors)
    assert after < 0.95 * before
    assert np.abs(errors[1]).mean() == pytest.approx(np.abs(errors[0]).mean(), rel=0.3)
    stuck = after_no_play(network, 3000)
    assert abs((equity(selfplay.load_network(RUN).chances(stuck)) - equity(network.chances(stuck))).mean()) < 0.008


def test_polishing_that_was_killed_ends_as_if_unbroken(command):
    arguments = [*POLISH, "--init=expert", "--games=400"]
    trainer = launch("train", RUN, *arguments, *OFTEN)
    wait_for(lambda: len(metrics(RUN)) > 1, trainer)
    trainer.send_signal(signal.SIGKILL)
    trainer.communicate()
    assert metrics(RUN)[-1]["games"] < 400
    assert command("train", RUN).status == command("train", "unbroken", *arguments).status == 0
    assert same_weights(RUN, "unbroken")


def test_polishing_one_game_at_a_time(command):
    assert (
        command("train", RUN, *POLISH, "--init=club", "--games=2", "--set=parallel_games=1", "--set=turns=1").status
        == 0
    )
