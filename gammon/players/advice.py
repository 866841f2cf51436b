"""What a hint says about one situation."""

from typing import NamedTuple

import numpy as np

from gammon.formats.notation import write_play
from gammon.players.search import Ranking, Search
from gammon.rules.afterstates import legal_plays
from gammon.rules.kernels import Array
from gammon.rules.situation import Situation

FULLY_SEARCHED = 5  # plays, in every hint, however few it shows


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
    double_beaver: float | None  # where the rules allow one
    chances: list[float]
    action: str
    allowed: bool


def ranking_of(search: Search, situation: Situation, deep: int = 0) -> Ranking:
    """At least the first `deep` plays are searched to the full depth."""
    boards, dice = np.array([situation.board]), np.array([situation.dice], np.int8)
    return search.rank(boards, dice, situation.stakes[None], least=max(deep, FULLY_SEARCHED))


def ranked_plays(search: Search, situation: Situation, deep: int = 0) -> list[RankedPlay]:
    """Every legal play, best first."""
    assert situation.dice
    codes, _ = legal_plays(situation.board, situation.dice)
    ranking = ranking_of(search, situation, deep)
    return [
        RankedPlay(
            write_play(situation.board, codes[row]),
            float(ranking.equities[row]),
            ranking.chances[row].tolist(),
            int(ranking.plies[row]),
            ranking.options.boards[row],
        )
        for row in np.lexsort((-ranking.merits, -ranking.plies))
        if codes[row]
    ]


def cube_advice(search: Search, situation: Situation) -> CubeAdvice:
    cube = search.cube(np.array([situation.board]), situation.stakes[None])
    no_double, take, passed, chances = (column[0].tolist() for column in cube)
    answer, allowed = "take" if cube.should_take[0] else "pass", situation.may_double or situation.doubled
    doubles = cube.should_double[0]
    beaver = float(cube.double_beaver[0]) if situation.may_beaver else None
    if beaver is not None and beaver < take:
        answer, doubles = "beaver", beaver > no_double
    action = "double" if doubles else "too good" if answer == "pass" or no_double > passed else "no double"
    action = f"{action}, {answer}" if allowed else "cannot double"
    return CubeAdvice(no_double, take, passed, beaver, chances, action, allowed)


def chances_text(chances: list[float]) -> str:
    """Percentages in the order of `CHANCES_HEADING`."""
    win, *others = chances
    return "{:5.1f} {:4.1f} {:4.1f} {:5.1f} {:4.1f} {:4.1f}".format(
        *(100 * p for p in (win, *others[:2], 1 - win, *others[2:]))
    )


CHANCES_HEADING = "  win    g   bg  lose    g   bg"
