from pathlib import Path

import torch
from samples import positions, shortlist_loss

import selfplay

RUN = Path("run")
ALONE = ["--set=learner=pruner", "--set=parallel_games=256", "--set=batch=256", "--set=opponent=", "--threads=2"]


def test_the_pruner_learner_widens_and_improves_the_pruner_and_nothing_else(command, network):
    trained = command("train", RUN, *ALONE, "--init=expert", "--set=pruner=48", "--games=10000")
    assert (trained.status, "from 32 units to 48" in trained.err) == (0, True)
    taught, sample = selfplay.load_network(RUN), positions(network, 4000)
    assert all(map(torch.equal, taught.matrices[:-2], network.matrices[:-2], strict=True))
    assert len(taught.matrices[-2]) == 48
    assert shortlist_loss(taught, *sample, 1, 0) < 0.8 * shortlist_loss(network, *sample, 1, 0)


def test_a_run_keeps_the_width_of_its_pruner_and_refuses_a_narrower_one(command):
    assert command("train", RUN, *ALONE, "--init=club", "--set=pruner=80", "--games=1").status == 0
    assert command("train", "child", *ALONE, f"--init={RUN}", "--games=1").status == 0
    assert len(selfplay.load_network("child").matrices[-2]) == 80
    refused = command("train", RUN, "--set=pruner=64", "--games=5000")
    assert (refused.status, "80 units cannot become 64" in refused.err) == (2, True)
