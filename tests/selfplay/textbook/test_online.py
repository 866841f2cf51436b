from pathlib import Path

import numpy as np
import pytest
import torch
from training import metrics

from gammon.players.baselines import RandomPlayer
from gammon.players.evaluator import flipped
from gammon.rules.games import Games
from selfplay.network.features import RULED_OUT, SCALE, encode
from selfplay.network.network import CUMULATIVE, Network, random_weights
from selfplay.textbook.online import Pass, Weights, add_gradients, follow_traces, forward, play_games, zero_traces
from selfplay.training.returns import lambda_returns

UNITS, LAMBDA = 12, 0.7
MATRICES = [5 * matrix for matrix in random_weights("tesauro", (UNITS,), 8, 2)]


def frozen():
    return Weights(MATRICES[0].T.contiguous().numpy(), MATRICES[1].clone().numpy())


def one_game():
    games, boards = Games.start(5, np.arange(1)), []
    while True:
        boards.append(games.boards[0])
        if games.advance(RandomPlayer().plays(games, games.dice(), None))[1][0]:
            return np.array([*boards, games.boards[0]])


def outcomes_by_torch(boards, hidden, output):
    features = torch.from_numpy(encode(boards))
    units = torch.sigmoid((features * torch.from_numpy(SCALE))[:, :200] @ hidden)
    return (units @ output.T - 1e9 * features[:, RULED_OUT]).softmax(1)


def test_a_trace_is_the_decayed_sum_of_autograds_gradients():
    boards, weights, state = one_game()[:3], frozen(), Pass.empty(UNITS)
    traces = zero_traces(weights)
    for turn, board in enumerate(boards):
        forward(board, weights, state)
        add_gradients(state, turn % 2, LAMBDA, weights, traces, np.zeros(UNITS, np.float32))

    def decayed_sum(*matrices):
        first, second, third = outcomes_by_torch(boards, *matrices)
        return LAMBDA**2 * first + LAMBDA * second.roll(3) + third

    for trace, expected in zip(
        traces, torch.autograd.functional.jacobian(decayed_sum, tuple(map(torch.tensor, weights))), strict=True
    ):
        assert trace == pytest.approx(expected.numpy(), abs=1e-5)


def test_with_frozen_weights_the_traces_sum_to_the_main_trainers_lambda_returns():
    boards, weights, state, after = one_game(), frozen(), Pass.empty(UNITS), Pass.empty(UNITS)
    traces, summed, scratch = zero_traces(weights), Weights(*map(np.zeros_like, weights)), np.zeros(UNITS, np.float32)
    for turn in range(len(boards) - 1):
        forward(boards[turn], weights, state)
        forward(boards[turn + 1], weights, after)
        add_gradients(state, turn % 2, LAMBDA, weights, traces, scratch)
        follow_traces(state, after, turn % 2, 1.0, traces, summed, scratch)

    values = flipped(Network(MATRICES, "sigmoid").evaluate(boards[1:]))[:, None]
    returns = torch.from_numpy(lambda_returns(values, np.zeros((len(values), 1), bool), LAMBDA)[:, 0])
    ones = torch.ones(len(returns), 1)
    targets = torch.cat([returns, ones], 1) @ torch.cat([CUMULATIVE, ones[:6]], 1).inverse()
    leaves = [torch.tensor(matrix, requires_grad=True) for matrix in weights]
    ((targets - outcomes_by_torch(boards[:-1], *leaves)).square().sum() / 2).backward()
    for update, leaf in zip(summed, leaves, strict=True):
        assert np.abs(update).max() > 0.01
        assert update == pytest.approx(-leaf.grad.numpy(), abs=2e-4)


def learned(*batches, lambda_=LAMBDA, exploration=0.0):
    weights = frozen()
    for numbers in batches:
        play_games(weights, 1, np.array(numbers), 0.1, lambda_, exploration)
    return weights.hidden


def test_traces_do_not_cross_from_one_game_to_the_next():
    assert learned([0, 1]) == pytest.approx(learned([0], [1]), abs=1e-6)


def test_exploring_cuts_the_traces():
    def effect_of_lambda(exploration):
        return np.abs(
            learned([0], lambda_=0.9, exploration=exploration) - learned([0], lambda_=0.0, exploration=exploration)
        ).sum()

    assert effect_of_lambda(1.0) < effect_of_lambda(0.0) / 3


def test_exploration_can_be_set_over_a_recipe_and_on_resuming(command):
    assert (
        command("train", "run", "--recipe=q-lambda", "--set=exploration=0.2", "--games=1", "--set=opponent=").status
        == 0
    )
    assert "exploration = 0.3" in command("train", "run", "--set=exploration=0.3", "--games=600").err


@pytest.mark.parametrize(("setting", "games"), [("lambda=1", 600), ("hidden=320", 130)])
def test_long_traces_and_wide_layers_do_not_diverge(command, setting, games):
    command("train", "run", "--recipe=tesauro", "--games", games, "--set", setting, "--set=opponent=")
    last = metrics(Path("run"))[-1]
    assert (last["results"][0]["ppg"] > 1.8, last["games"] < 1.5 * games) == (True, True)


@pytest.mark.parametrize("recipe", ["tesauro", "q-lambda"])
def test_the_classic_recipes_train(command, recipe):
    assert (
        command("train", "run", "--recipe", recipe, "--games", 2000, "--set", "hidden=20", "--set", "opponent=").status
        == 0
    )
    assert metrics(Path("run"))[-1]["results"][0]["win_rate"] > 0.8
