"""Rollouts: playing a situation out many times, with the luck taken out."""

from concurrent.futures import Executor

import numpy as np

from gammon.players.cube import normalised, worth
from gammon.players.search import Search
from gammon.rules.games import Games, result
from gammon.rules.kernels import Array
from gammon.rules.situation import Situation
from gammon.rules.stakes import payout
from selfplay.arena.statistics import Sample
from selfplay.arena.table import Table

_BATCH = 128


def rollout(
    player: Search, situation: Situation, scale: Array, may_double_first: bool, trials: int, seed: int, pool: Executor
) -> Sample:
    """The equity of the side on roll, normalised at the stakes `scale`. Every call has the same dice."""
    table, stakes = Table((player, player), judge=player), situation.stakes

    def play(first: int) -> Array:
        numbers = np.arange(first, min(first + _BATCH, trials))
        turns, many = np.full(len(numbers), int(may_double_first)), np.tile(stakes, (len(numbers), 1))
        if size := result(situation.board):
            return worth(-payout(size, many), many)
        games = Games(seed, numbers, turns, np.tile(situation.board, (len(numbers), 1, 1)))
        outcomes = table.play_out(games, np.zeros_like(numbers), many, openings=False)
        return worth(outcomes.result, many) - outcomes.luck

    return Sample().plus(normalised(np.concatenate(list(pool.map(play, range(0, trials, _BATCH)))), scale))
