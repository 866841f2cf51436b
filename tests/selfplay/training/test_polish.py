import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from samples import after_no_play, positions
from training import OFTEN, metrics, same_weights, wait_for

import selfplay
from gammon.players.evaluator import equity
from gammon.players.search import Breadth, Search
from gammon.rules.afterstates import afterstates
from selfplay.network.weights import read_weights, shipped
from selfplay.training.polish import RIVALS, rival_pairs

RUN = Path("run")
POLISH = ["--recipe=polish", "--set=parallel_games=64", "--set=batch=512", "--set=opponent=", "--threads=2"]


def errors(network, pairs, targets):
    return equity(network.chances(pairs.reshape(-1, 2, 25)).reshape(targets.shape)) - equity(targets)


def gap_error(network, pairs, targets):
    return np.abs(np.diff(errors(network, pairs, targets))).mean()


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


def test_polishing_narrows_the_error_in_the_gaps_and_keeps_the_chances(command, network):
    assert command("train", RUN, *POLISH, "--init=expert", "--games=1200", "--set=learning_rate=0.001").status == 0
    pairs, targets = rival_pairs(network, *positions(network, 3000))
    polished = selfplay.load_network(RUN)
    assert gap_error(polished, pairs, targets) < 0.95 * gap_error(network, pairs, targets)
    before, after = (np.abs(errors(each, pairs, targets)).mean() for each in (network, polished))
    assert after == pytest.approx(before, rel=0.3)
    stuck = after_no_play(network, 3000)
    assert abs((equity(polished.chances(stuck)) - equity(network.chances(stuck))).mean()) < 0.008


def test_a_pupil_learns_its_teachers_gaps_and_the_run_keeps_the_teacher(command, network):
    shutil.copy(shipped()["expert"], "1.5")
    taught = [*POLISH, "--init=beginner", "--set=teacher=1.5", "--set=learning_rate=0.003", "--games=50"]
    assert command("train", RUN, *taught).status == 0
    Path("1.5").unlink()
    assert "name a new run directory" in command("train", RUN, "--games=600", "--set=teacher=club").err
    assert command("train", RUN, "--games=600", "--set=hidden=104-48").status == 0
    pairs, targets = rival_pairs(network, *positions(network, 1000))
    before, after = (gap_error(selfplay.load_network(name), pairs, targets) for name in ("beginner", RUN))
    assert after < 0.8 * before


@pytest.mark.parametrize(("teacher", "named"), [("nobody", "nobody"), (RUN, "relu")])
def test_a_teacher_that_will_not_do(command, teacher, named):
    assert command("train", RUN, "--games=1", "--set=activation=relu", "--set=hidden=8", "--set=opponent=").status == 0
    refused = command("train", "taught", *POLISH, "--init=club", f"--set=teacher={teacher}")
    assert (refused.status, named in refused.err, Path("taught").exists()) == (2, True, False)


def test_polishing_that_was_killed_ends_as_if_unbroken(command, launch):
    arguments = [*POLISH, "--init=expert", "--games=400"]
    trainer = launch("train", RUN, *arguments, *OFTEN)
    wait_for(lambda: len(metrics(RUN)) > 1, trainer)
    trainer.send_signal(signal.SIGKILL)
    trainer.communicate()
    assert metrics(RUN)[-1]["games"] < 400
    assert command("train", RUN).status == command("train", "unbroken", *arguments).status == 0
    assert same_weights(RUN, "unbroken")


def test_the_same_command_goes_on_whatever_kind_of_network_it_began_with(command):
    kind = ["--set=features=tesauro", "--set=activation=relu", "--set=hidden=8", "--set=opponent="]
    assert command("train", "parent", "--games=1", *kind).status == 0
    assert command("train", RUN, *POLISH, "--init=parent", "--set=teacher=parent", "--games=1").status == 0
    assert command("train", RUN, *POLISH, "--init=parent", "--set=teacher=./parent/", "--games=20").status == 0
    assert command("train", RUN, *POLISH, "--games=40").status == 0
    assert metrics(RUN)[-1]["games"] >= 40


def test_polishing_one_game_at_a_time(command):
    assert (
        command("train", RUN, *POLISH, "--init=club", "--games=2", "--set=parallel_games=1", "--set=turns=1").status
        == 0
    )


def test_a_teacher_is_the_same_from_any_folder_and_its_folder_stays_out_of_the_weights(command, monkeypatch):
    Path("private").mkdir()
    shipped()["club"].copy("private/tutor")
    command("train", RUN, *POLISH, "--init=club", "--set=teacher=private/tutor", "--games=1")
    assert read_weights(RUN).recipe["teacher"] == "tutor"
    monkeypatch.chdir("private")
    assert command("train", ".." / RUN, "--set=teacher=tutor").status == 0
    Path("tutor").rename("moved")
    assert command("train", ".." / RUN, "--set=teacher=moved").status == 0
