"""Learning to act from what an agent sees: Watkins's tabular Q(λ)."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import NamedTuple, Protocol


class World(Protocol):
    """A deterministic world. The agent sees a place only as its percept."""

    actions: int

    def percept(self, place: int) -> int: ...

    def step(self, place: int, action: int) -> tuple[int | None, float]:
        """The next place, or None at the goal, and the reward."""


class Step(NamedTuple):
    percept: int
    action: int
    reward: float
    following: int | None  # the next percept


def greedy(values: list[float]) -> int:
    return values.index(max(values))


class QLambda:
    """Q(s, a) += η δ trace(s, a), with δ = r + γ max Q(s') - Q(s, a). Exploring cuts the traces."""

    def __init__(self, world: World, lambda_: float, gamma: float, eta: float, epsilon: float, random: Random) -> None:
        self.world, self.lambda_, self.gamma, self.eta, self.epsilon, self.random = (
            world,
            lambda_,
            gamma,
            eta,
            epsilon,
            random,
        )
        self.q: dict[int, list[float]] = defaultdict(lambda: [0.0] * world.actions)

    def episode(self, place: int, limit: int) -> Iterator[Step]:
        traces: dict[tuple[int, int], float] = defaultdict(float)
        for _ in range(limit):
            percept = self.world.percept(place)
            values = self.q[percept]
            action = (
                self.random.randrange(self.world.actions) if self.random.random() < self.epsilon else greedy(values)
            )
            if values[action] < max(values):
                traces.clear()
            reached, reward = self.world.step(place, action)
            following = None if reached is None else self.world.percept(reached)
            error = reward + self.gamma * self.value(following) - values[action]
            traces[percept, action] += 1
            for (earlier, taken), trace in traces.items():
                self.q[earlier][taken] += self.eta * error * trace
                traces[earlier, taken] = trace * self.lambda_
            yield Step(percept, action, reward, following)
            if reached is None:
                return
            place = reached

    def value(self, percept: int | None) -> float:
        return 0.0 if percept is None else max(self.q[percept])
