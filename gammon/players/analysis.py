"""Judging the decisions and the luck of recorded games, all in a few batches.

The error rate is gnubg's: 1000 times the normalised equity lost, over the unforced plays and the
cube decisions that were close or were acted on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gammon.formats.notation import name_play
from gammon.players.cube import normalised
from gammon.players.search import Search
from gammon.rules.board import START
from gammon.rules.dice import OPENING_CHANCES, ROLL_CHANCES, roll_index
from gammon.rules.kernels import Array
from gammon.rules.situation import Action, GameRecord, Situation

CLOSE_CUBE = 0.16
_AT_ONCE = 512


class Verdict(NamedTuple):
    game: int
    situation: Situation
    chosen: str
    better: str  # the same as `chosen` if nothing was lost
    loss: float
    counts: bool  # towards the number of decisions


@dataclass
class Review:
    """One player's side of some games."""

    verdicts: list[Verdict] = field(default_factory=list)
    luck: float = 0.0  # normalised equity that the dice gave

    @property
    def decisions(self) -> int:
        return sum(verdict.counts for verdict in self.verdicts)

    @property
    def error_rate(self) -> float:
        return 1000 * sum(verdict.loss for verdict in self.verdicts) / max(self.decisions, 1)

    def worst(self, most: int, least_loss: float = 0.02) -> list[Verdict]:
        return sorted((v for v in self.verdicts if v.loss >= least_loss), key=lambda v: -v.loss)[:most]


def review(search: Search, games: Sequence[GameRecord], players: Sequence[int] = (0, 1)) -> tuple[Review, Review]:
    """For players 0 and 1. Only the decisions of `players` are judged; luck is given for both."""
    reviews = Review(), Review()
    plays = [(game.number, action) for game in games for action in game.actions if action.kind == "play"]
    cubes = [(game.number, *decision) for game in games for decision in _cube_decisions(game)]
    verdicts = [
        *judge_plays(search, [play for play in plays if play[1].situation.player in players]),
        *judge_cubes(search, [cube for cube in cubes if cube[1].decider in players]),
    ]
    for verdict in verdicts:
        reviews[verdict.situation.decider].verdicts.append(verdict)
    for game in games:
        rolled = [action.situation for action in game.actions if action.situation.dice]
        for situation, luck in zip(rolled, _luck(search, rolled), strict=True):
            reviews[situation.player].luck += float(luck)
    return reviews


def _cube_decisions(game: GameRecord) -> Iterator[tuple[Situation, str]]:
    for previous, action in zip(game.actions, game.actions[1:], strict=False):
        if not action.situation.dice:
            yield action.situation, action.kind
        elif previous.kind not in ("take", "beaver") and action.situation.may_double:
            yield replace(action.situation, dice=None), "no double"


def _batch(situations: Sequence[Situation]) -> tuple[Array, Array]:
    return np.array([s.board for s in situations]), np.array([s.stakes for s in situations])


def judge_plays(search: Search, plays: Sequence[tuple[int, Action]], least: int = 0) -> Iterator[Verdict]:
    """A verdict on each unforced play, given with its game's number. The `least` best are always searched in full."""
    for first in range(0, len(plays), _AT_ONCE):
        numbers, actions = zip(*plays[first : first + _AT_ONCE], strict=True)
        boards, stakes = _batch([action.situation for action in actions])
        dice, made = np.array([a.situation.dice for a in actions], np.int8), np.array([a.after for a in actions])
        ranking = search.rank(boards, dice, stakes, include=made, least=least)
        best, chosen = ranking.best(), ranking.options.rows_of(made).nonzero()[0]
        for i in (ranking.options.counts > 1).nonzero()[0]:
            names = [name_play(boards[i], tuple(dice[i]), ranking.options.boards[row]) for row in (chosen[i], best[i])]
            loss = max(float(ranking.equities[best[i]] - ranking.equities[chosen[i]]), 0.0)
            yield Verdict(numbers[i], actions[i].situation, names[0], names[1], loss, True)


def judge_cubes(search: Search, decisions: Sequence[tuple[int, Situation, str]]) -> Iterator[Verdict]:
    """A verdict on each (game number, situation, "no double" | "double" | "take" | "beaver" | "pass")."""
    for acted in (False, True):
        group = [decision for decision in decisions if (decision[2] != "no double") == acted]
        if not group:
            continue
        cube = search.cube(*_batch([situation for _, situation, _ in group]), quick=not acted)
        for i, (number, situation, chosen) in enumerate(group):
            equities = {"take": -float(cube.double_take[i]), "pass": -float(cube.double_pass[i])}
            if situation.may_beaver:
                equities["beaver"] = -float(cube.double_beaver[i])
            elif chosen == "beaver":  # where the rules have no such thing
                chosen = "take"
            if not situation.doubled:
                equities = {"no double": float(cube.no_double[i]), "double": -max(equities.values())}
            better = max(equities, key=equities.__getitem__)
            close = acted or equities[better] - equities["double"] < CLOSE_CUBE
            yield Verdict(number, situation, chosen, better, equities[better] - equities[chosen], close)


def _luck(search: Search, rolled: Sequence[Situation]) -> Array:
    """The luck of one game's rolls, each for its roller."""
    if not rolled:
        return np.zeros(0)
    boards, stakes = _batch(rolled)
    values = normalised(search.roll_values(boards, stakes).T, stakes).T
    means = values @ ROLL_CHANCES
    if (boards[0] == START).all():
        means[0] = values[0] @ OPENING_CHANCES
    return values[np.arange(len(rolled)), roll_index(np.sort([s.dice or (0, 0) for s in rolled])[:, ::-1])] - means
