"""Self-play: a round of turns in thousands of games, turned into a lesson for the learner."""

from concurrent.futures import Executor
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from gammon.players.evaluator import choose, equity, flipped
from gammon.rules.afterstates import Afterstates
from gammon.rules.board import BAR, HOME, START
from gammon.rules.games import Games
from gammon.rules.kernels import Array, beside, library
from selfplay.network.network import Network
from selfplay.training.luck import LuckGauge
from selfplay.training.recipe import Recipe
from selfplay.training.returns import lambda_returns

MARGIN = 0.05  # plays that the pruner puts further behind its first choice are not scored
WIDE_MARGIN = 0.3  # beside all 21 rolls they cost little, and leaving them out is then the targets' main bias
_SHARD_GAMES = 1024
_LUCK_SCORES = 3072  # afterstates to a task


class Lesson(NamedTuple):
    boards: Array  # int8 (n, 2, 25): positions, before the roll
    targets: Array  # float32 (n, 5): their λ-returns. In polishing, each row of both is a pair
    pairs: Array  # int8 (n, 2, 2, 25): the pruner's first choice of each turn, and a rival
    gaps: Array  # float32 (n,): how much better the network finds the first


class _Turn(NamedTuple):
    boards: Array
    dice: Array
    values: Array  # the mover's chances after its play
    forgone: Array  # how much better they would be after the best play
    first_choice: Array  # the opponent's chances after the pruner's first choice
    over: Array
    won: Array
    pairs: Array
    gaps: Array


class Actor:
    """Plays `games`, restarting each as it ends under a number `stride` higher."""

    def __init__(self, recipe: Recipe, games: Games, stride: int, pool: Executor, threads: int) -> None:
        self._recipe, self._stride, self._pool = recipe, stride, pool
        # One thread is learning as the round begins. Spare shards even out the finish.
        shards = min(max(threads - 1, len(games) // _SHARD_GAMES), 4 * threads - 3, len(games)) or 1
        edges = np.linspace(0, len(games), shards + 1, dtype=int)
        self._shards = [games.only(slice(start, end)) for start, end in pairwise(edges)]
        self._start = beside(games.boards, START)
        self._gauge = LuckGauge(recipe.rolls, games.boards) if recipe.rolls > 1 else None
        self._xp = library(games.boards)

    @property
    def games(self) -> Games:
        columns = zip(*((shard.numbers, shard.turns, shard.boards) for shard in self._shards), strict=True)
        return Games(self._shards[0].seed, *map(self._xp.concat, columns))

    def play(self, network: Network, round_: int) -> tuple[Lesson, int, int]:
        """One round. Returns its lesson, the games that were finished, and those cut off."""
        xp = self._xp
        turns = self._pool.map(partial(self._play_shard, network, round_), self._shards)
        played = _Turn(*(xp.concat(column, axis=1) for column in zip(*turns, strict=True)))
        boards = played.boards.reshape(-1, 2, 25)
        luck = self._luck(network, boards, played).reshape(played.values.shape) if self._gauge else 0
        targets = lambda_returns(played.values, played.over, self._recipe.lambda_, luck - played.forgone)
        lesson = Lesson(boards, targets.reshape(-1, 5), played.pairs.reshape(-1, 2, 2, 25), played.gaps.reshape(-1))
        finished = int((played.won > 0).sum())
        return lesson, finished, int(played.over.sum()) - finished

    def _play_shard(self, network: Network, round_: int, games: Games) -> _Turn:
        turns, starts = [], self._starts(games, round_)
        margin = WIDE_MARGIN if self._recipe.rolls == 21 else MARGIN
        for turn in range(self._recipe.turns):
            # Any roll may come first, so that the starting position gets its true value too.
            boards, dice, clock = games.boards, games.dice(openings=False), round_ * self._recipe.turns + turn
            options = network.pruner.shortlist(boards, dice, self._recipe.shortlist, margin, explore=clock)
            chances, variety = network.chances(options.boards), games.numbers + clock
            best, taken = _best_and_taken(options, chances, variety, self._recipe.detour)
            won, over = games.advance(options.boards[taken])
            games.restart(over, starts, self._stride)
            values, first_choice = flipped(chances[taken]), chances[options.offsets[:-1]]
            forgone, pairs = flipped(chances[best]) - values, _pairs(options, chances, variety)
            turns.append(_Turn(boards, dice, values, forgone, first_choice, over, won, *pairs))
        return _Turn(*map(self._xp.stack, zip(*turns, strict=True)))

    def _starts(self, games: Games, round_: int) -> Array:
        """Where each game's successor begins: mostly the start, now and then a rare live position.

        Rare means that one side has many checkers back or on the bar. Such positions lead on to
        back games, primes and lopsided races, which ordinary self-play meets too seldom to learn.
        """
        share = round(self._recipe.rare_starts * len(games))
        if not share:
            return self._start
        random = np.random.default_rng([games.seed, round_])
        back = games.boards[:, :, BAR - HOME - 1 :].sum(2)
        rarest = (-self._xp.maximum(back[:, 0], back[:, 1])).argsort()[: max(1, len(games) // 16)]
        slots = beside(rarest, random.integers(len(games), size=share))
        starts = self._xp.tile(self._start, (len(games), 1, 1))
        starts[slots] = games.boards[rarest[slots % len(rarest)]]
        return starts

    def _luck(self, network: Network, boards: Array, played: _Turn) -> Array:
        assert self._gauge
        columns, count = (boards, played.dice.reshape(-1, 2), played.first_choice.reshape(-1, 5)), len(boards)
        if isinstance(boards, torch.Tensor):
            return self._gauge(network, *columns)
        # The last tasks are smaller, so that all threads finish together.
        rows = _LUCK_SCORES // (self._recipe.rolls - 1)
        edges = sorted({*range(0, count - rows, rows), *(max(count - rows // k, 0) for k in (1, 2, 4)), count})
        pieces = ([column[start:end] for start, end in pairwise(edges)] for column in columns)
        return self._xp.concat(list(self._pool.map(partial(self._gauge, network), *pieces)))


def _best_and_taken(options: Afterstates, chances: Array, variety: Array, detour: float) -> tuple[Array, Array]:
    """Two rows for each turn. The options take turns to be played, unless they give up `detour` points or more."""
    best, other = choose(options, chances), options.offsets[:-1] + variety % options.counts
    return best, library(chances).where(equity(chances[other]) - equity(chances[best]) < detour, other, best)


def _pairs(options: Afterstates, chances: Array, variety: Array) -> tuple[Array, Array]:
    """Each turn's first option and one of the others; itself, if there is no other."""
    first, others = options.offsets[:-1], options.counts - 1
    rival = first + (others > 0) * (1 + variety % others.clip(1))
    pairs = library(chances).stack([options.boards[first], options.boards[rival]], 1)
    return pairs, equity(chances[rival]) - equity(chances[first])
