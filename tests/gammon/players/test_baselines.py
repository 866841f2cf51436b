import numpy as np
import reference

from gammon import Position
from gammon.players.baselines import PipCountPlayer, RandomPlayer
from gammon.rules.games import Games


def choices(player, position, dice):
    games = Games.start(3, np.arange(800))
    games.boards[:] = position.board
    return player.plays(games, np.tile(np.int8(dice), (800, 1)), None)


def test_random_picks_evenly():
    _, counts = np.unique(choices(RandomPlayer(), Position(), (5, 1)), axis=0, return_counts=True)
    assert len(counts) == 8
    assert counts.min() > 70


def test_pipcount_hits_when_it_can_and_is_otherwise_random():
    assert len(reference.as_set(choices(PipCountPlayer(), Position(), (5, 1)))) == 8
    slotted = Position().parse_play("13/11 6/5", (2, 1)).after
    assert (choices(PipCountPlayer(), slotted, (4, 2))[:, 0, 24] == 1).all()
