"""What a hint says about one situation."""

from typing import NamedTuple

import numpy as np

from gammon.formats.notation import write_play
from gammon.players.search import Search
from gammon.rules.afterstates import legal_plays
from gammon.rules.kernels import Array
from gammon.rules.situation import Situation


class RankedPlay(NamedTuple):
    play: str
    equity: float  # normalised, for the mover
    chances: list[float]
    plies: int
    after: Array


class CubeAdvice(NamedTuple):
    """Normalised equities for the side on roll."""

    no_double: float
    double_take: float
    double_pass: float
    chances: list[float]
    action: str
    allowed: bool


def ranked_plays(search: Search, situation: Situation, deep: int) -> list[RankedPlay]:
    """Every legal play, best first; at least the first `deep` are searched to the full depth."""
    assert situation.dice
    codes, _ = legal_plays(situation.board, situation.dice)
    ranking = search.rank(
        np.array([situation.board]), np.array([situation.dice], np.int8), situation.stakes[None], least=deep
    )
    return [
        RankedPlay(
            write_play(situation.board, codes[row]),
            float(ranking.equities[row]),
            ranking.chances[row].tolist(),
            int(ranking.plies[row]),
            ranking.options.boards[row],
        )
        for row in np.lexsort((-ranking.equities, -ranking.plies))
        if codes[row]
    ]


def cube_advice(search: Search, situation: Situation) -> CubeAdvice:
    cube = search.cube(np.array([situation.board]), situation.stakes[None])
    no_double, take, passed, chances = (column[0].tolist() for column in cube)
    answer, allowed = "take" if cube.should_take[0] else "pass", situation.may_double or situation.doubled
    action = "double" if cube.should_double[0] else "no double" if answer == "take" else "too good"
    return CubeAdvice(no_double, take, passed, chances, f"{action}, {answer}" if allowed else "cannot double", allowed)


def chances_text(chances: list[float]) -> str:
    """Percentages in the order of `CHANCES_HEADING`."""
    win, *others = chances
    return "{:5.1f} {:4.1f} {:4.1f} {:5.1f} {:4.1f} {:4.1f}".format(
        *(100 * p for p in (win, *others[:2], 1 - win, *others[2:]))
    )


CHANCES_HEADING = "  win    g   bg  lose    g   bg"
