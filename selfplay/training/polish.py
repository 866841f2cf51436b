"""Polishing a trained network: learning the differences between plays that it finds hard to tell apart.

About half of a trained network's error is shared by the plays of a turn, and so never changes
a choice. Here rival plays are searched one ply deep, and the network learns the gap between them.
"""

from contextlib import ExitStack

import numpy as np
from torch import Tensor

from gammon.players.bearoff import WithBearoff
from gammon.players.evaluator import choose, equity, flipped
from gammon.players.search import Filter
from gammon.rules.afterstates import afterstates, play_counts
from gammon.rules.board import START
from gammon.rules.dice import ROLL_CHANCES, ROLLS, roll
from gammon.rules.games import results
from gammon.rules.kernels import Array, beside, library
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
_TURNS_TO_A_TASK, _TURNS_TO_A_CARD = 128, 2**17


def rival_pairs(network: Network, boards: Array, dice: Array) -> tuple[Array, Array]:
    """Pairs of close plays of one roll: their afterstates (n, 2, 2, 25), and chances at 1-ply (n, 2, 5)."""
    xp, options = library(boards), network.shortlist(boards, dice, *CANDIDATES)
    scores = -equity(network.chances(options.boards))
    unsettled = scores[options.best(scores)] - scores[options.best(-scores)] > SETTLED
    rows = xp.where(RIVALS.kept(options, scores))[0]
    turns = xp.searchsorted(options.offsets, rows, side="right") - 1
    paired = (turns[1:] == turns[:-1]) & unsettled[turns[1:]]
    rivals, pairs = xp.unique(xp.stack([rows[:-1][paired], rows[1:][paired]], 1), return_inverse=True)
    return options.boards[rivals[pairs]], one_ply(network, options.boards[rivals])[pairs]


def one_ply(network: Network, boards: Array) -> Array:
    """Cubeless chances. Unlike `Search`, this carries no stakes, and so can stay on a card."""
    xp, evaluator = library(boards), WithBearoff(network)
    replies = evaluator.shortlist(boards, xp.tile(beside(boards, ROLLS), (len(boards), 1)), *REPLIES)
    chances = evaluator.chances(replies.boards)
    best = flipped(chances[choose(replies, chances)]).reshape(len(boards), len(ROLLS), 5)
    searched, over = (best * beside(boards, ROLL_CHANCES[:, None])).sum(1), results(boards) > 0
    searched[over] = evaluator.chances(boards[over])
    return searched


def twins(network: Network, boards: Array) -> tuple[Array, Array]:
    """Each board paired with itself. With no gap to learn, that only holds its chances where they are."""
    xp, chances = library(boards), network.chances(boards)
    return xp.stack([boards, boards], 1), xp.stack([chances, chances], 1)


class PolishTrainer(BatchedTrainer):
    """One fixed teacher plays and searches throughout: once polished, a network searches no better."""

    def __init__(self, recipe: Recipe, start: Checkpoint, cluster: Cluster, threads: int, resources: ExitStack) -> None:
        self._fixed_teacher = start.teacher
        super().__init__(recipe, start, cluster, threads, resources)
        if not self._memory:  # in case a small first round finds no pair
            self._memory.add(*twins(self._acting, np.array([START])))

    def _teacher(self) -> list[Tensor]:
        return self._fixed_teacher

    def _remember(self, lesson: Lesson, random: np.random.Generator) -> None:
        boards = lesson.boards
        numbers = library(boards).arange(len(boards), device=boards.device)
        wanted = (encode(boards)[:, CONTACT_COLUMN] > 0) | ((numbers + int(random.integers(2**32))) % RACES_EVERY == 0)
        boards, dice = boards[wanted], roll(int(random.integers(2**63)), numbers, numbers, openings=False)[wanted]
        size = _TURNS_TO_A_CARD if isinstance(boards, Tensor) else _TURNS_TO_A_TASK
        tasks = [slice(first, first + size) for first in range(0, len(boards), size)]
        for found in self._pool.map(lambda task: rival_pairs(self._acting, boards[task], dice[task]), tasks):
            self._memory.add(*found)
        # What a forced turn leads to, such as a checker left on the bar, has no rival and would drift.
        forced = library(boards).where(play_counts(boards, dice) == 1)[0][::FORCED_EVERY]
        self._memory.add(*twins(self._acting, afterstates(boards[forced], dice[forced]).boards))
