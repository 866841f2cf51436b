"""What only a card runs, checked without one: several lanes, tensors in place of arrays, and NVIDIA's compiler."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, local
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from samples import positions

from gammon.players.bearoff import table
from gammon.rules.kernels import kernel
from selfplay.network import pruner
from selfplay.training.polish import rival_pairs

LANES = 5  # which leaves uneven shares of the units
HOPPER = 9, 0


def as_a_team(monkeypatch):
    """Runs the pruner's kernel as Python, with a thread to a lane."""
    own, barrier, parts, body = local(), Barrier(LANES, timeout=60), np.zeros(LANES), pruner._rank.function

    def team_sum(part):
        parts[own.lane] = part
        barrier.wait()
        total = parts.sum()
        barrier.wait()
        return total

    def launch(boards, *arguments):
        def run(lane):
            own.lane = lane
            body(0, 1, boards.astype(int), *arguments)

        with ThreadPoolExecutor(LANES) as pool:
            list(pool.map(run, range(LANES)))

    team = {"lane": lambda: own.lane, "lanes": lambda: LANES, "team_sum": team_sum, "gather": barrier.wait}
    plain = {name: getattr(pruner, name).py_func for name in ("turns_of", "_prepare", "_score", "_keep_best")}
    for name, value in (team | plain | {"_rank": launch}).items():
        monkeypatch.setattr(pruner, name, value)


@pytest.mark.parametrize("width", [1, 4])
def test_several_lanes_shortlist_as_one_does(network, monkeypatch, width):
    boards, dice = positions(network, 120)
    turns = boards[::3], dice, width, 0.1, 7
    alone = network.pruner.shortlist(*turns)
    as_a_team(monkeypatch)
    assert all(map(np.array_equal, network.pruner.shortlist(*turns), alone, strict=True))


def test_polishing_finds_the_same_pairs_among_tensors(network, monkeypatch):
    boards, dice = positions(network, 1000)
    pairs, targets = rival_pairs(network, boards, dice)

    def on_the_same_memory(self, *arguments):
        self.on_cpu(0, 1, *(value.numpy() if torch.is_tensor(value) else value for value in arguments))

    monkeypatch.setattr(kernel, "__call__", on_the_same_memory)
    found = rival_pairs(network, torch.tensor(boards), torch.tensor(dice))
    assert np.array_equal(found[0].numpy(), pairs)
    assert np.abs(found[1].numpy() - targets).max() < 1e-3


def test_the_kernels_of_play_and_polishing_compile_for_a_card(network, monkeypatch):
    pytest.importorskip("numba_cuda")
    from numba import cuda
    from numba.cuda.typing.typeof import typeof

    table()  # which is always solved on the CPU
    examples, call = {}, kernel.__call__

    def recorded(self, *arguments):
        examples[self] = arguments
        call(self, *arguments)

    monkeypatch.setattr(kernel, "__call__", recorded)
    rival_pairs(network, *positions(network, 16))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=HOPPER))
    for each, arguments in examples.items():
        code, _ = cuda.compile_ptx(each.on_cuda.py_func, (typeof(arguments),), fastmath=True, cc=HOPPER)
        assert ("shfl.sync" in code) == (each is pruner._rank)
    assert pruner._rank in examples
