"""A better learner makes stronger networks of the small opponents' recipes. Their budgets must then be cut."""

import pytest
from samples import positions

import selfplay
from gammon.players.evaluator import choose, equity
from gammon.rules.afterstates import afterstates
from selfplay.network.weights import shipped

LEEWAY = 1.5  # about the ratio between the two closest levels


@pytest.fixture(scope="module")
def loss(network):
    """The points that some weights give up in a turn, by the default network's values."""
    options = afterstates(*positions(network, 3000))
    values = -equity(selfplay.load_network("default").chances(options.boards))

    def of(name):
        chosen = choose(options, selfplay.load_network(name).chances(options.boards))
        return (values[options.best(values)] - values[chosen]).mean()

    return of


@pytest.mark.parametrize("name", ["beginner", "casual", "club", "expert"])
def test_a_small_opponents_recipe_trains_a_network_of_its_level(command, loss, name):
    assert command("train", "run", f"--recipe={shipped()[name].with_suffix('.toml')}", "--threads=1").status == 0
    assert 1 / LEEWAY < loss("run") / loss(name) < LEEWAY
