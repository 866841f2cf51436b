"""The processor decides the precision, so these runs are told which to use."""

import pytest
import torch
from samples import positions

import selfplay
from gammon.players.evaluator import equity

QUICK = ["--set=hidden=32", "--set=parallel_games=128", "--set=batch=256", "--set=opponent=", "--threads=1"]


@pytest.mark.parametrize("dtypes", [(torch.bfloat16, torch.float32), (torch.float32, torch.bfloat16)], ids=str)
def test_a_run_learns_in_either_precision_and_goes_on_in_the_other(command, network, monkeypatch, dtypes):
    # oneDNN has no bfloat16 on some processors that it otherwise serves.
    monkeypatch.setattr("selfplay.network.layers._ONEDNN", False)
    boards = positions(network, 1000)[0]
    values = equity(network.chances(boards))
    for dtype, games, unlearned in zip(dtypes, (500, 2000), (0.75, 0.3), strict=True):
        monkeypatch.setattr("selfplay.training.batched.fastest_dtype", lambda _, dtype=dtype: dtype)
        assert command("train", "run", *QUICK, f"--games={games}").status == 0
        errors = equity(selfplay.load_network("run").chances(boards)) - values
        assert abs(errors).mean() < unlearned * abs(values).mean()
