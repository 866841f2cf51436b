"""Utile Suffix Memory (McCallum, 1995): remember the past only where it predicts the return.

Every step is kept as an instance. A suffix tree sorts the instances by their percept, then by the
action and percept before, and so on back. Its leaves are the agent's states. The fringe under a
leaf looks one step further back, and is promoted when a test finds different returns there.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from gammon.rules.kernels import Array
from selfplay.textbook.control import World, greedy

type Suffix = tuple[tuple[int, int], ...]
"""(action that led here, percept) pairs, latest first. A node's last pair hides its action."""

HIDDEN = BEGINNING = -1
SIGNIFICANCE, FEWEST, DEEPEST, LEAST_GAP = 0.001, 8, 5, 0.05


class Instance(NamedTuple):
    history: Suffix
    action: int
    reward: float
    following: Suffix | None


def node_at(history: Suffix, depth: int) -> Suffix:
    """The node that holds `history` at `depth`. Before an episode's start there is only BEGINNING."""
    *recent, (_, oldest) = (*history, *[(BEGINNING, BEGINNING)] * depth)[:depth]
    return (*recent, (HIDDEN, oldest))


def differ(one: Array, other: Array) -> bool:
    """The two-sample Kolmogorov-Smirnov test, for a gap in the means that is worth having."""
    points = np.concatenate([one, other])
    below = [np.sort(sample).searchsorted(points, "right") / len(sample) for sample in (one, other)]
    bound = math.sqrt(-math.log(SIGNIFICANCE / 2) / 2 * (1 / len(one) + 1 / len(other)))
    return bool(abs(below[0] - below[1]).max() > bound and abs(one.mean() - other.mean()) > LEAST_GAP)


class SuffixMemory:
    def __init__(self, world: World, gamma: float, random: Random) -> None:
        self.world, self.gamma, self.random = world, gamma, random
        self.instances: list[Instance] = []
        self.split: set[Suffix] = set()  # the inner nodes
        self.q: dict[Suffix, list[float]] = {}

    def leaf(self, history: Suffix) -> Suffix:
        return next(node for depth in range(1, DEEPEST + 2) if (node := node_at(history, depth)) not in self.split)

    def episode(self, place: int, epsilon: float, limit: int) -> list[Instance]:
        history: Suffix = ((BEGINNING, self.world.percept(place)),)
        steps = []
        for _ in range(limit):
            values = self.q.get(self.leaf(history))
            action = (
                greedy(values)
                if values and self.random.random() >= epsilon
                else self.random.randrange(self.world.actions)
            )
            reached, reward = self.world.step(place, action)
            following = None if reached is None else ((action, self.world.percept(reached)), *history[: DEEPEST - 1])
            steps.append(Instance(history, action, reward, following))
            if reached is None or following is None:
                break
            place, history = reached, following
        return steps

    def learn(self, instances: list[Instance]) -> None:
        """Add instances, promote every fringe that matters, and plan again."""
        self.instances += instances
        self.split |= set(self._utile_leaves(self._plan()))
        self._plan()

    def _plan(self) -> Array:
        """Value iteration over the leaves, with the instances as the model. Returns their returns."""
        index: dict[Suffix | None, int] = defaultdict(lambda: len(index), {None: 0})
        here = np.array([index[self.leaf(i.history)] * self.world.actions + i.action for i in self.instances])
        there = np.array([index[i.following and self.leaf(i.following)] for i in self.instances])
        rewards, size = np.array([i.reward for i in self.instances]), len(index) * self.world.actions
        counts, values = np.bincount(here, minlength=size), np.zeros(len(index))
        for _ in range(100):
            returns = rewards + self.gamma * values[there]
            q = (np.bincount(here, returns, size) / counts.clip(1)).reshape(len(index), -1)
            values = q.max(1)
        self.q = {leaf: q[row].tolist() for leaf, row in index.items() if leaf}
        return returns

    def _utile_leaves(self, returns: Array) -> Iterator[Suffix]:
        groups: dict[tuple[Suffix, int], dict[Suffix, list[float]]] = defaultdict(lambda: defaultdict(list))
        for instance, value in zip(self.instances, returns.round(6), strict=True):
            if len(leaf := self.leaf(instance.history)) < DEEPEST:
                groups[leaf, instance.action][node_at(instance.history, len(leaf) + 1)].append(value)
        for (leaf, _), fringe in groups.items():
            whole = np.concatenate(list(fringe.values()))
            if any(len(part) >= FEWEST and differ(np.array(part), whole) for part in fringe.values()):
                yield leaf
