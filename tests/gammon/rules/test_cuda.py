"""The CUDA launch of the same kernels: under numba's simulator always, and on a card if there is one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

SIMULATED = """
import numpy as np
from numba import cuda
from samples import lines
from gammon import Position
from gammon.rules import afterstates as module, dice, games
from gammon.rules.generator import MOST_PLAYS

assert "simulator" in cuda.jit.__module__
cases = lines("legal_plays.jsonl")
boards = np.array([Position.from_id(case["position"]).board for case in cases])
rolls = np.array([case["dice"] for case in cases], np.int8)
plays, counts = np.empty((MOST_PLAYS, 16), np.int64).T, np.empty(len(cases), np.int64)
module._count.on_cuda[2, 8]((boards, rolls, plays, counts))
found = module.Afterstates.allocate(counts)
module._fill.on_cuda[2, 8]((boards, rolls, plays, found.offsets, found.boards))
for case, board, after in zip(cases, boards, np.split(found.boards, found.offsets[1:-1])):
    assert sorted(Position(result).id for result in after) == (sorted(case["after"]) or [Position(board[::-1]).id])

won = np.empty(len(found.boards), np.int8)
games._results.on_cuda[2, 8]((found.boards, won))
assert won.any() and (won == games.results(found.boards)).all()
numbers, thrown = np.arange(100), np.empty((100, 2), np.int8)
dice._roll.on_cuda[2, 8]((numbers, numbers % 3, 7, True, thrown))
assert (thrown == dice.roll(7, numbers, numbers % 3)).all()
"""
ROOT = Path(__file__).parents[3]


def test_the_rules_cases_under_the_simulator():
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1", "PYTHONPATH": str(ROOT / "tests" / "support")}
    ran = subprocess.run([sys.executable, "-c", SIMULATED], env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_card_agrees_with_the_cpu():
    assert subprocess.run([sys.executable, ROOT / "scripts" / "cuda_parity.py"]).returncode == 0
