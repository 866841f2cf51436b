import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import reference
import torch
from hypothesis import given, settings
from samples import after_no_play, positions, shortlist_loss

import selfplay
from gammon import Position
from gammon.players.evaluator import equity
from gammon.players.search import Search
from gammon.rules.afterstates import afterstates
from gammon.rules.dice import ROLL_CHANCES, ROLLS
from selfplay.network.devices import CPU
from selfplay.network.features import CONTACT_COLUMN, SCALE, encode
from selfplay.network.layers import ACTIVATIONS, Layers
from selfplay.network.network import Network, random_weights

UNTRAINED = Network([10 * matrix for matrix in random_weights("extended", (16,), 32, 0)])


def board_of(text):
    return Position.from_id(text).board


@given(reference.boards())
def test_chances_are_ordered_and_impossible_ones_are_zero(board):
    win, gammon, backgammon, lose_gammon, lose_backgammon = UNTRAINED.evaluate([board])[0]
    assert 0 <= backgammon <= gammon <= win <= 1
    assert 0 <= lose_backgammon <= lose_gammon <= 1 - win + 1e-6
    assert board[0].sum() == 15 or lose_gammon == 0
    assert board[1].sum() == 15 or gammon == 0
    if not encode(board[None])[0, CONTACT_COLUMN]:
        assert board[0, 18:].any() or lose_backgammon == 0


@pytest.mark.parametrize(
    ("position", "lost"), [("8P8DAIAAAAAAAA", [0, 0]), ("8P8DgAABAAAAAA", [1, 0]), ("8P8DAEABAAAAAA", [1, 1])]
)
def test_finished_games_are_exact(position, lost):
    after = Position.from_id(position).parse_play("1/off", (2, 1)).after.board
    assert UNTRAINED.evaluate([after, after[::-1]]).tolist() == [[0, 0, 0, *lost], [1, *lost, 0, 0]]


def test_evaluate_takes_any_batch_and_refuses_the_impossible(network):
    boards = np.tile(positions(network, 100)[0], (11, 1, 1))
    chances = network.evaluate(boards)
    assert (chances.dtype, chances.shape, network.evaluate(boards[:0]).shape) == (np.float32, (1100, 5), (0, 5))
    assert network.evaluate(boards[::-3].astype(int)) == pytest.approx(chances[::-3], abs=1e-5)
    assert network.to(CPU, torch.bfloat16).evaluate(boards[:100]) == pytest.approx(chances[:100], abs=0.02)
    assert network.evaluate([]).shape == (0, 5)
    for bad in (boards[0], boards + 1, boards.astype(float)):
        with pytest.raises(ValueError, match="board"):
            network.evaluate(bad)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="only oneDNN needs batches filled up")
def test_batches_of_any_size_agree_and_share_a_few_shapes(network, monkeypatch):
    boards, shapes, forward = positions(network, 200)[0], set(), Layers.__call__
    whole = network.chances(boards)
    monkeypatch.setattr("selfplay.network.layers._ONEDNN", True)
    monkeypatch.setattr(Layers, "__call__", lambda self, features: shapes.add(len(features)) or forward(self, features))
    for rows in range(1, 129):
        assert network.chances(boards[:rows]) == pytest.approx(whole[:rows], abs=1e-5)
    assert shapes == {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128}


def test_a_network_in_use_takes_new_weights_and_goes_to_another_process(network):
    boards = positions(network, 40)[0]
    other = Network(random_weights(network.features, network.hidden, 32, 0))
    assert (other.evaluate(boards) != network.evaluate(boards)).any()
    other.load(network.matrices)
    assert (other.evaluate(boards) == network.evaluate(boards)).all()
    assert (pickle.loads(pickle.dumps(other)).evaluate(boards) == network.evaluate(boards)).all()


def test_a_network_outlives_the_process_that_sent_it(network):
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        sent = pool.submit(selfplay.load_network, "expert").result()
    boards = positions(network, 40)[0]
    assert (sent.evaluate(boards) == network.evaluate(boards)).all()


def test_a_callers_torch_settings_change_nothing(network):
    boards = positions(network, 40)[0]
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast("cpu"):
            chances = selfplay.load_network("expert").evaluate(boards)
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_array_equal(chances, network.evaluate(boards), strict=True)


FORKING = """
import multiprocessing, gammon, selfplay, torch
torch.set_num_threads(2)
network, boards = selfplay.load_network("default"), [gammon.Position().board] * 500
chances = network.evaluate(boards)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert abs(pool.apply_async(network.evaluate, [boards]).get(60) - chances).max() < 1e-6
assert torch.get_num_threads() == 2
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_worker_can_evaluate_after_its_parent_has():
    assert subprocess.run([sys.executable, "-c", FORKING]).returncode == 0


def test_the_default_agrees_with_its_own_search_after_a_turn_without_a_play(network):
    default, stuck = selfplay.load_network("default"), after_no_play(network, 3000)
    assert abs((equity(default.chances(stuck)) - equity(Search(default, 1).chances(stuck))).mean()) < 0.004


def test_tesauros_inputs():
    inputs = encode(np.array([Position().board]))[0] * SCALE
    assert (inputs[20:24].tolist(), inputs[92:96].tolist(), inputs[:4].tolist()) == (
        [1, 1, 1, 1],
        [1, 1, 0, 0],
        [0] * 4,
    )
    assert encode(np.array([board_of("EACAAEAAAAAAAA"), board_of("AQAAgAAAAAAAAA")]))[:, CONTACT_COLUMN].tolist() == [
        1,
        0,
    ]


@settings(max_examples=60)
@given(reference.boards())
def test_shots_miss_no_hitting_roll(board):
    hits = [any(after[0][24] > board[1, 24] for after in reference.results(board, roll)) for roll in ROLLS.tolist()]
    assert encode(board[None])[0, 224] >= round(36 * ROLL_CHANCES @ hits)


def test_known_shots():
    board = np.zeros((12, 2, 25), np.int8)
    board[:, 0, 19] = 1
    board[np.arange(12), 1, 5 + np.arange(12)] = 1
    assert encode(board)[:, 224].tolist() == [11, 12, 14, 15, 15, 17, 6, 6, 5, 3, 2, 3]


@pytest.mark.parametrize("onednn", sorted({False, torch.backends.mkldnn.is_available()}))
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_both_passes_are_autograds_with_either_library(activation, onednn, network, monkeypatch):
    monkeypatch.setattr("selfplay.network.layers._ONEDNN", onednn)
    matrices = random_weights("extended", (24, 12), 32, 1)[:-2]
    features, slope = (
        torch.from_numpy(encode(positions(network, 32)[0])),
        torch.randn(6, 32, generator=torch.manual_seed(0)),
    )
    leaves = [matrix.clone().requires_grad_() for matrix in matrices]
    signal = features * torch.from_numpy(SCALE)
    for matrix in leaves[:-1]:
        signal = ACTIVATIONS[activation].apply(signal @ matrix.T)
    layers, outputs = Layers(matrices, activation, torch.float32), leaves[-1] @ signal.T
    torch.testing.assert_close(layers(features), outputs.detach())
    torch.testing.assert_close(
        layers.gradients(features, lambda _: slope),
        list(torch.autograd.grad(outputs, leaves, slope)),
        atol=1e-4,
        rtol=1e-4,
    )


@pytest.mark.parametrize("units", [1, 32, 100])
@given(reference.boards(), reference.dice)
def test_the_pruner_ranks_as_its_matrices_say(units, board, dice):
    network = Network([10 * matrix for matrix in random_weights("extended", (16,), units, 0)])

    def scores(boards):
        return Layers(network.matrices[-2:], "relu", torch.float32)(torch.from_numpy(encode(boards)))[0].numpy()

    dice = np.array([dice], np.int8)
    everything = np.sort(scores(afterstates(board[None], dice).boards))[::-1]
    for width in (1, 4):
        assert scores(network.shortlist(board[None], dice, width, 1e6).boards) == pytest.approx(
            everything[:width], abs=1e-3
        )


def test_a_trained_shortlist_loses_little(network):
    assert 0 <= shortlist_loss(network, *positions(network, 500), 4, 0.1) < 0.004
