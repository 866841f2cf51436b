"""Expectimax over the 21 rolls, batched, with the cube carried through the tree.

Plies are counted as gnubg counts them: at 0 the evaluator scores each afterstate, and each further
ply averages over one more roll. Inside the tree a board has several stakes at once, (n, k, 6): the
real ones first, then those that each double on the way there would have led to.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gammon.errors import InputError
from gammon.players import endings
from gammon.players.bearoff import WithBearoff
from gammon.players.cube import normalised, rolling_values, worth
from gammon.players.evaluator import Evaluator, choose, equity, flipped
from gammon.rules.afterstates import Afterstates, afterstates
from gammon.rules.board import facing_backgammon
from gammon.rules.dice import ROLL_CHANCES, ROLLS
from gammon.rules.games import Games, results
from gammon.rules.kernels import Array, kernel, library
from gammon.rules.stakes import CUBE, CUBELESS, doubled, may_double, turned

DEEPEST = 3
_BOARDS_AT_ONCE = 1024  # bounds the memory of each level of the tree
_TIE_BREAK = np.float32(1e-4)  # the weight of cubeless equity in `_merits`


class Filter(NamedTuple):
    """Keeps the best `width` plays, of those within `margin` points of the very best."""

    width: int
    margin: float

    def kept(self, options: Afterstates, scores: Array) -> Array:
        """A mask over the options of every turn."""
        kept = library(scores).zeros_like(scores, dtype=bool)
        _mark_best(options.offsets, scores, self.width, float(self.margin), kept)
        return kept


@dataclass(frozen=True)
class Breadth:
    root: tuple[Filter, ...] = (Filter(5, 0.07), Filter(4, 0.03), Filter(2, 0.015))  # on to ply 1, 2, 3
    shortlist: Filter | None = Filter(4, 0.15)  # inside the tree: what the evaluator gets to see
    onward: Filter = Filter(1, 0)  # inside the tree: what is searched deeper
    # Also kept at the root, on to ply 1 and 2, where a side faces a backgammon: networks misjudge who is out in time.
    near_backgammon: Filter = Filter(8, 0.6)


class Appraisal(NamedTuple):
    chances: Array  # (n, 5), cubeless
    values: Array  # as `cube` counts them


class Ranking(NamedTuple):
    """Every legal play of `n` turns, as far as each was searched. All is for the mover."""

    options: Afterstates
    chances: Array  # (m, 5)
    equities: Array  # (m,), normalised
    plies: Array  # (m,)

    @property
    def merits(self) -> Array:
        return _merits(self.equities, self.chances)

    def best(self) -> Array:
        """Each turn's best row among those searched deepest."""
        deepest = np.maximum.reduceat(self.plies, self.options.offsets[:-1]).repeat(self.options.counts)
        return self.options.best(np.where(self.plies == deepest, self.merits, np.float32(-1e9)))


class CubeEquities(NamedTuple):
    """Normalised equities for the side on roll, and its cubeless chances."""

    no_double: Array
    double_take: Array
    double_pass: Array
    chances: Array

    @property
    def double(self) -> Array:
        return np.minimum(self.double_take, self.double_pass)

    @property
    def double_beaver(self) -> Array:
        """The taker redoubles at once and keeps the cube."""
        return 2 * self.double_take

    @property
    def should_double(self) -> Array:
        """On a tie, as after the Crawford game or with a certain win, doubling loses nothing."""
        return self.double > self.no_double - 1e-5

    @property
    def should_take(self) -> Array:
        return self.double_take <= self.double_pass + 1e-5


class Search:
    """A Player made from an Evaluator. With any search at all, bear-offs come from tables."""

    def __init__(self, evaluator: Evaluator, plies: int = 0, breadth: Breadth | None = None) -> None:
        if not 0 <= plies <= DEEPEST:
            raise InputError(f"search goes from 0 to {DEEPEST} plies, not {plies}")
        self.evaluator = WithBearoff(evaluator) if plies else evaluator
        self.plies, self.breadth = plies, breadth or Breadth()

    def plays(self, games: Games, dice: Array, stakes: Array) -> Array:
        if not self.plies and (stakes == CUBELESS).all():  # the commonest case needs no stakes
            options = afterstates(games.boards, dice)
            return options.boards[choose(options, self.evaluator.chances(options.boards))]
        ranking = self.rank(games.boards, dice, stakes)
        return ranking.options.boards[ranking.best()]

    def doubles(self, boards: Array, stakes: Array) -> Array:
        return self.cube(boards, stakes, quick=True).should_double

    def takes(self, boards: Array, stakes: Array) -> Array:
        return self.cube(boards, stakes).should_take

    def equities(self, after: Array) -> Array:
        return -equity(self.chances(after))

    def chances(self, boards: Array) -> Array:
        """The chances of the side on roll in a cubeless game, at the full depth."""
        return self._appraise(boards, np.tile(CUBELESS, (len(boards), 1, 1)), self.plies).chances

    def rank(self, boards: Array, dice: Array, stakes: Array, include: Array | None = None, least: int = 0) -> Ranking:
        """Search the plays that survive each ply's filter, for as long as there is a choice.

        The afterstates `include`, one to a turn, and the `least` best of each turn always survive.
        """
        options = afterstates(boards, dice)
        ours = stakes.repeat(options.counts, 0)
        chances, values = self._after_play(options.boards, ours[:, None], 0)
        ranking = Ranking(options, chances, normalised(values[:, 0], ours), np.zeros(len(chances), np.int8))
        wanted = False if include is None else options.rows_of(include)
        for plies, keep in enumerate(self.breadth.root[: self.plies], 1):
            scores = np.where(ranking.plies == plies - 1, ranking.merits, np.float32(-1e9))
            kept = keep.kept(options, scores) | wanted
            if plies <= 2:
                near = facing_backgammon(boards).any(1).repeat(options.counts)
                kept |= near & self.breadth.near_backgammon.kept(options, scores)
            if least:
                kept |= Filter(least, 1e6).kept(options, scores)
            else:
                kept = options.contested(kept)
            if not kept.any():
                break
            chances[kept], values = self._after_play(options.boards[kept], ours[kept, None], plies)
            ranking.equities[kept], ranking.plies[kept] = normalised(values[:, 0], ours[kept]), plies
        return ranking

    def cube(self, boards: Array, stakes: Array, quick: bool = False) -> CubeEquities:
        """The cube decision before rolling. If `quick`, only those near a double are searched."""
        both = np.stack([stakes, doubled(stakes)], 1)
        chances, values = self._appraise(boards, both, 0)
        for plies in range(1, self.plies + 1) if quick else range(max(self.plies, 1), self.plies + 1):
            no_double, take = normalised(values.T, stakes)
            rows = no_double - np.minimum(take, 1) < (0.3 / plies if quick else np.inf)
            if rows.any():
                chances[rows], values[rows] = self._appraise(boards[rows], both[rows], plies)
        no_double, take = normalised(values.T, stakes)
        return CubeEquities(no_double, take, np.ones_like(take), chances)

    def roll_values(self, boards: Array, stakes: Array) -> Array:
        """(n, 21): the value of each of `ROLLS`, played as well as the evaluator alone can."""
        pieces = [self._by_roll(boards[rows], stakes[rows, None], 1).values for rows in _pieces(len(boards))]
        return np.concatenate(pieces)[:, :, 0]

    def _after_play(self, after: Array, stakes: Array, plies: int) -> Appraisal:
        """For the side that has just moved, whose `stakes` these are. The other may now double."""
        theirs = turned(stakes)
        can = may_double(theirs) & (results(after) == 0)[:, None]
        if not can.any():
            chances, values = self._appraise(after, theirs, plies)
            return Appraisal(flipped(chances), -values)
        chances, values = self._appraise(after, np.concatenate([theirs, doubled(theirs, can)], 1), plies)
        no_double, take = np.split(values, 2, axis=1)
        double = np.minimum(take, worth(theirs[..., CUBE], theirs))
        return Appraisal(flipped(chances), -np.where(can, np.maximum(no_double, double), no_double))

    def _appraise(self, boards: Array, stakes: Array, plies: int) -> Appraisal:
        """For the side on roll, given that it rolls without doubling."""
        if plies:
            chances, values = self._over_rolls(boards, stakes, plies)
        else:
            chances = self.evaluator.chances(boards)
            values = rolling_values(boards, chances, stakes)
        if self.plies:
            endings.correct(values, boards, stakes)
        return Appraisal(chances, values)

    def _over_rolls(self, boards: Array, stakes: Array, plies: int) -> Appraisal:
        chances, values = np.empty((len(boards), 5), np.float32), np.empty(stakes.shape[:2], np.float32)
        over = results(boards) > 0
        if over.any():
            chances[over], values[over] = self._appraise(boards[over], stakes[over], 0)
        live = (~over).nonzero()[0]
        for rows in (live[piece] for piece in _pieces(len(live))):
            chances[rows], values[rows] = (
                ROLL_CHANCES @ part for part in self._by_roll(boards[rows], stakes[rows], plies)
            )
        return Appraisal(chances.clip(max=1), values)  # the rolls' chances add up to a little more, in float32

    def _by_roll(self, boards: Array, stakes: Array, plies: int) -> Appraisal:
        """(n, 21, ...): the best play of each roll, itself appraised at `plies - 1`."""
        dice, shortlist = np.tile(ROLLS, (len(boards), 1)), self.breadth.shortlist
        options = self.evaluator.shortlist(boards, dice, *shortlist) if shortlist else afterstates(boards, dice)
        stakes = stakes.repeat(np.diff(options.offsets[:: len(ROLLS)]), 0)
        chances, values = self._after_play(options.boards, stakes, 0)
        merits = _merits(normalised(values[:, 0], stakes[:, 0]), chances)
        if plies > 1:
            kept = self.breadth.onward.kept(options, merits)
            options = Afterstates(options.boards[kept], np.concatenate([[0], kept.cumsum()])[options.offsets])
            chances, values = self._after_play(options.boards, stakes[kept], plies - 1)
            merits = _merits(normalised(values[:, 0], stakes[kept, 0]), chances)
        best = chances[options.best(merits)], np.maximum.reduceat(values, options.offsets[:-1])
        return Appraisal(*(part.reshape(len(boards), len(ROLLS), -1) for part in best))


def _merits(equities: Array, chances: Array) -> Array:
    """What plays are chosen by. Many tie where either side can cash, and the game may still go on."""
    return equities + _TIE_BREAK * equity(chances)


def _pieces(count: int) -> list[slice]:
    return [slice(first, first + _BOARDS_AT_ONCE) for first in range(0, count, _BOARDS_AT_ONCE)]


@kernel
def _mark_best(
    worker: int, workers: int, offsets: Array, scores: Array, width: int, margin: float, kept: Array
) -> None:
    for i in range(worker, len(offsets) - 1, workers):
        top = 0.0
        for place in range(min(width, offsets[i + 1] - offsets[i])):
            best = -1
            for row in range(offsets[i], offsets[i + 1]):
                if not kept[row] and (best < 0 or scores[row] > scores[best]):
                    best = row
            top = scores[best] if place == 0 else top
            if scores[best] < top - margin or scores[best] < -1e8:  # the second: dropped at an earlier ply
                break
            kept[best] = True
