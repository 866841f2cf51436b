import numpy as np
import pytest

from gammon import Position
from gammon.players.baselines import RandomPlayer
from gammon.players.search import Search
from gammon.rules.games import Games
from gammon.rules.situation import Terms
from gammon.rules.stakes import CUBELESS
from selfplay.arena.duel import Tally
from selfplay.arena.statistics import Sample
from selfplay.arena.table import Table
from selfplay.network.network import Network, random_weights

POOR = Search(Network([4 * matrix for matrix in random_weights("tesauro", (8,), 32, 0)]))


@pytest.mark.parametrize("terms", [Terms(cube=False), Terms(), Terms(2)], ids=str)
def test_a_poor_judge_adds_no_bias(network, terms):
    outcomes = Table((Search(network), RandomPlayer()), POOR).contest(terms, 1, np.arange(500))
    luck = Sample().plus(outcomes.luck)
    assert 0 < abs(luck.mean) < 1.5 * luck.ci95


def test_adjusted_intervals_cover_a_known_answer(network):
    """Bearing off from the six point before a certain loss wins 75%, so the equity is 0.5."""
    games = Games.start(2, np.arange(400 * 60))
    games.boards[:] = Position.from_id("AQAAgAAAAAAAAA").board

    class Hazy(Search):
        def roll_values(self, boards, stakes):
            return 0.5 * super().roll_values(boards, stakes) + np.linspace(0, 0.5, 21)

    table = Table((Search(network),) * 2, Hazy(network))
    outcomes = table.play_out(games, np.zeros(len(games), int), np.tile(CUBELESS, (len(games), 1)), openings=False)
    samples = map(Sample().plus, (outcomes.result - outcomes.luck).reshape(400, 60))
    assert np.mean([abs(sample.mean - 0.5) <= sample.ci95 for sample in samples]) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("terms", [Terms(cube=False), Terms(), Terms(3)], ids=str)
def test_a_good_judge_narrows_the_interval(network, terms):
    player = Search(network)
    tally = Tally().plus(Table((player, player), player).contest(terms, 3, np.arange(100)))
    assert tally.adjusted.ci95 < tally.raw.ci95 / 3
    assert abs(tally.adjusted.mean) < 1.5 * tally.adjusted.ci95


def test_capped_games_are_counted_and_never_won(monkeypatch):
    monkeypatch.setattr("gammon.rules.games.TURN_CAP", 10)
    figures = Tally().plus(Table((RandomPlayer(),) * 2).contest(Terms(cube=False), 0, np.arange(8))).figures()
    assert (figures["capped"], figures["win_rate"], figures["ppg"]) == (8, 0, 0)
