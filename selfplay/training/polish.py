"""Polishing a trained network: learning the differences between plays that it finds hard to tell apart.

About half of a trained network's error is shared by the plays of a turn, and so never changes
a choice. Here rival plays are searched one ply deep, and the network learns the gap between them.
"""

from contextlib import ExitStack
from functools import partial

import numpy as np
import torch
from torch import Tensor

from gammon.players.evaluator import equity
from gammon.players.search import Breadth, Filter, Search
from gammon.rules.afterstates import afterstates, play_counts
from gammon.rules.board import START
from gammon.rules.dice import ROLL_CHANCES, ROLLS
from gammon.rules.kernels import Array
from selfplay.network.features import CONTACT_COLUMN, encode
from selfplay.network.network import Network
from selfplay.training.actor import Lesson
from selfplay.training.batched import BatchedTrainer
from selfplay.training.checkpoint import Checkpoint
from selfplay.training.cluster import Cluster
from selfplay.training.recipe import Recipe

CANDIDATES, RIVALS, REPLIES = Filter(6, 0.15), Filter(4, 0.03), Filter(3, 0.2)
SETTLED = 1e-4  # where all candidates are this close, the choice does not matter
RACES_EVERY = 4  # races are full of close plays, and cost little
FORCED_EVERY = 2  # a fifth of all turns are forced, and half of those are enough
MEMORY = 2**20  # pairs
STUDIED = 4  # pairs to each turn played, which shows each about five times
RAMP_ROUNDS = 48  # until the memory has games of every stage, the rate is held back
_TURNS_TO_A_TASK = 128


def rival_pairs(network: Network, boards: Array, dice: Array) -> tuple[Array, Array]:
    """Pairs of close plays of one roll: their afterstates (n, 2, 2, 25), and chances at 1-ply (n, 2, 5)."""
    options = network.shortlist(boards, dice, *CANDIDATES)
    scores, firsts = -equity(network.chances(options.boards)), options.offsets[:-1]
    spread = np.maximum.reduceat(scores, firsts) - np.minimum.reduceat(scores, firsts)
    kept = options.contested(RIVALS.kept(options, scores)) & (spread > SETTLED).repeat(options.counts)
    turns, rivals = np.arange(len(boards)).repeat(options.counts)[kept], options.boards[kept]
    pairs = (turns[1:] == turns[:-1]).nonzero()[0][:, None] + [0, 1]
    return rivals[pairs], Search(network, 1, Breadth(shortlist=REPLIES)).chances(rivals)[pairs]


def twins(network: Network, boards: Array) -> tuple[Array, Array]:
    """Each board paired with itself. With no gap to learn, that only holds its chances where they are."""
    return boards[:, None].repeat(2, 1), network.chances(boards)[:, None].repeat(2, 1)


class Memory:
    """The latest pairs. Searching one costs far more than learning from it, so each is used again."""

    def __init__(self, saved: dict[str, Tensor]) -> None:
        self._columns: list[Array] = [np.empty((MEMORY, 2, 2, 25), np.int8), np.empty((MEMORY, 2, 5), np.float32)]
        self._added = 0
        if saved:
            self.add(saved["memory.boards"].numpy(), saved["memory.targets"].numpy())
            self._added = int(saved["memory.added"])

    def __len__(self) -> int:
        return min(self._added, MEMORY)

    def add(self, boards: Array, targets: Array) -> None:
        slots = (self._added + np.arange(len(boards))) % MEMORY
        for column, new in zip(self._columns, (boards, targets), strict=True):
            column[slots] = new
        self._added += len(boards)

    def sample(self, count: int, random: np.random.Generator) -> list[Array]:
        rows = random.integers(len(self), size=count)
        return [column[rows] for column in self._columns]

    def state(self) -> dict[str, Tensor]:
        boards, targets = (torch.from_numpy(column[: len(self)]) for column in self._columns)
        return {"memory.boards": boards, "memory.targets": targets, "memory.added": torch.tensor([self._added])}


class PolishTrainer(BatchedTrainer):
    """One fixed teacher plays and searches throughout: once polished, a network searches no better."""

    def __init__(self, recipe: Recipe, start: Checkpoint, cluster: Cluster, threads: int, resources: ExitStack) -> None:
        self._fixed_teacher = start.teacher
        super().__init__(recipe, start, cluster, threads, resources)
        self._memory = Memory(start.trainer)
        if not self._memory:  # in case a small first round finds no pair
            self._memory.add(*twins(self._acting, np.array([START])))

    def state(self) -> dict[str, Tensor]:
        return super().state() | self._memory.state()

    def _teacher(self) -> list[Tensor]:
        return self._fixed_teacher

    def _rate(self, index: int, progress: float) -> float:
        return super()._rate(index, progress) * min(1, index / RAMP_ROUNDS)

    def _play(self, index: int) -> tuple[Lesson, int, int]:
        lesson, finished, capped = super()._play(index)
        random = np.random.default_rng([self._recipe.seed, self._cluster.rank, index])
        boards = torch.as_tensor(lesson.boards).cpu().numpy()
        studied = STUDIED * len(boards)
        boards = boards[(encode(boards)[:, CONTACT_COLUMN] > 0) | (random.integers(RACES_EVERY, size=len(boards)) == 0)]
        dice = random.choice(ROLLS, len(boards), p=ROLL_CHANCES)
        edges = range(_TURNS_TO_A_TASK, len(boards), _TURNS_TO_A_TASK)
        for found in self._pool.map(partial(rival_pairs, self._acting), np.split(boards, edges), np.split(dice, edges)):
            self._memory.add(*found)
        # What a forced turn leads to, such as a checker left on the bar, has no rival and would drift.
        forced = (play_counts(boards, dice) == 1).nonzero()[0][::FORCED_EVERY]
        self._memory.add(*twins(self._acting, afterstates(boards[forced], dice[forced]).boards))
        pairs, targets = (self._here(torch.from_numpy(column)) for column in self._memory.sample(studied, random))
        return lesson._replace(boards=pairs, targets=targets), finished, capped
