"""The textbook's online learner, in the shape that a run expects of a trainer."""

import math

import numpy as np
import torch

from selfplay.network.network import Network
from selfplay.textbook.online import Weights, play_games
from selfplay.training.batched import BatchedTrainer
from selfplay.training.sizing import ONLINE_UNITS

GAMES_TO_A_ROUND = 200  # or fewer for a wider layer, so that a budget or a stop never waits long
PRUNER_RATE = 0.005


class OnlineTrainer(BatchedTrainer):
    """The value network learns one game at a time, and the batched games teach only the pruner.

    The pruner has no part in the learning. It is there so that the weights can search and judge luck.
    """

    _errors = (0.0, 0.0)  # their squares, and their number

    def round(self, index: int, progress: float) -> tuple[int, int]:
        recipe, (hidden, output) = self._recipe, self._learner.matrices[:2]
        weights = Weights(hidden.T.contiguous().numpy(), output.numpy())
        games = math.ceil(GAMES_TO_A_ROUND * min(ONLINE_UNITS / len(hidden), 1) ** 2)
        numbers = np.arange(games) + index * GAMES_TO_A_ROUND
        rate = self._rate(index, progress)
        totals = play_games(weights, recipe.seed, numbers, rate, float(recipe.lambda_), float(recipe.exploration))
        hidden.copy_(torch.from_numpy(weights.hidden).T)
        self._errors = self._errors[0] + totals[2], self._errors[1] + totals[3]
        self._acting.load(self._learner.matrices)
        self._lesson = self._play(index)[0]
        self._learner.teach_pruner(self._lesson, PRUNER_RATE * (1 - progress), index)
        return int(totals[0]), int(totals[1])

    def network(self) -> Network:
        return Network(self._learner.matrices, self._recipe.activation)

    def take_loss(self) -> float | None:
        (total, count), self._errors = self._errors, (0.0, 0.0)
        return float(total / count) if count else None
