"""Three states in a row lead to a goal that pays 1. Traces carry that back in a single episode."""

from random import Random

import numpy as np

from selfplay.textbook.control import QLambda
from selfplay.textbook.findings import Findings, Table
from selfplay.textbook.prediction import Episode, online_td

STATES, GAMMA, ETA, EPISODES = 3, 0.9, 1.0, 2
WALK = Episode((0, 1, 2), (0, 0, 1))


class Corridor:
    actions = 2  # right, left

    def percept(self, place: int) -> int:
        return place

    def step(self, place: int, action: int) -> tuple[int | None, float]:
        reached = max(place + 1 - 2 * action, 0)
        return (None, 1.0) if reached == STATES else (reached, 0.0)


def run(seed: int) -> Findings:
    td, q = [], []
    for lambda_ in (0.0, 0.9):
        weights, learner = np.zeros(STATES), QLambda(Corridor(), lambda_, GAMMA, ETA, 0, Random(seed))
        for episode in range(1, EPISODES + 1):
            for step, trace in enumerate(online_td(weights, np.eye(STATES), WALK, lambda_, GAMMA, ETA), 1):
                td.append(
                    {
                        "lambda": lambda_,
                        "episode": episode,
                        "step": step,
                        "weights": weights.tolist(),
                        "trace": trace.tolist(),
                    }
                )
            for step, _ in enumerate(learner.episode(0, 100), 1):
                right, left = ([learner.q[state][action] for state in range(STATES)] for action in range(2))
                q.append({"lambda": lambda_, "episode": episode, "step": step, "right": right, "left": left})
    return Findings(
        {"td": Table("TD(λ) with a linear unit", td), "q": Table("Greedy Q(λ): the value of each action", q)}
    )
