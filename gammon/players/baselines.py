"""Players that know nothing: the floor that any network should leave behind in seconds."""

import numpy as np

from gammon.rules.afterstates import Afterstates, afterstates
from gammon.rules.board import pip_counts
from gammon.rules.dice import draw
from gammon.rules.games import Games
from gammon.rules.kernels import Array, kernel

_JITTER = 4096  # random fractions below 1 that a float32 can add to a pip count exactly


class RandomPlayer:
    """Any legal result, each as likely. Never doubles and always takes."""

    def scores(self, options: Afterstates) -> Array:
        return np.zeros(len(options.boards), np.float32)

    def plays(self, games: Games, dice: Array, stakes: Array) -> Array:
        options = afterstates(games.boards, dice)
        scores = self.scores(options)
        _break_ties(games.numbers, games.turns, games.seed, options.offsets, scores)
        return options.boards[options.best(scores)]

    def doubles(self, boards: Array, stakes: Array) -> Array:
        return np.zeros(len(boards), bool)

    def takes(self, boards: Array, stakes: Array) -> Array:
        return np.ones(len(boards), bool)


class PipCountPlayer(RandomPlayer):
    """Greedy on the difference of the pip counts, with ties broken at random."""

    def scores(self, options: Afterstates) -> Array:
        pips = pip_counts(options.boards)
        return (pips[:, 0] - pips[:, 1]).astype(np.float32)


@kernel
def _break_ties(
    worker: int, workers: int, numbers: Array, turns: Array, seed: int, offsets: Array, scores: Array
) -> None:
    for i in range(worker, len(numbers), workers):
        for k in range(offsets[i + 1] - offsets[i]):
            # Negative indices keep these draws apart from the game's dice.
            scores[offsets[i] + k] += draw(seed, numbers[i], ~(turns[i] * _JITTER + k), _JITTER) / _JITTER
