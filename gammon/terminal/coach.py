"""Hints, the tutor's verdicts and the review of a game, in words."""

from gammon.players.advice import (
    CHANCES_HEADING,
    FULLY_SEARCHED,
    RankedPlay,
    chances_text,
    cube_advice,
    ranked_plays,
    ranking_of,
)
from gammon.players.analysis import Verdict, judge_cubes, judge_plays, review
from gammon.players.cube import normalised, worth
from gammon.players.search import Search
from gammon.rules.kernels import Array
from gammon.rules.situation import Action, GameRecord, Situation
from gammon.rules.stakes import payout
from gammon.terminal.game import COMPUTER, HUMAN

HINTS = 4
MISTAKE = 0.04  # the tutor lets anything smaller pass
RESIGNATION_SLACK = 0.005


class Coach:
    def __init__(self, search: Search) -> None:
        self._search = search

    def play_hint(self, situation: Situation) -> tuple[list[RankedPlay], str]:
        plays = ranked_plays(self._search, situation)[:HINTS]
        lines = [f"{'Type a number to play it':<29}{'equity':>7}{'loss':>8}  {CHANCES_HEADING}"]
        for place, play in enumerate(plays, 1):
            loss = f"{play.equity - plays[0].equity:+.3f}" if place > 1 else ""
            lines.append(f"{place}. {play.play:<26}{play.equity:+7.3f}{loss:>8}  {chances_text(play.chances)}")
        return plays, "\n".join(lines)

    def cube_hint(self, situation: Situation) -> str:
        advice = cube_advice(self._search, situation)
        if situation.doubled:
            best = advice.action.split(", ")[1]
            return (
                f"Best is to {best}: you win {1 - advice.chances[0]:.1%}. Take {-advice.double_take:+.3f}, pass -1.000."
            )
        return (
            f"Best is: {advice.action}. You win {advice.chances[0]:.1%}.\n"
            f"No double {advice.no_double:+.3f}; double, take {advice.double_take:+.3f}; double, pass +1.000."
        )

    def mistake(self, situation: Situation, choice: str, after: Array | None) -> Verdict | None:
        """The verdict on a play (`after`) or a cube `choice`, if it is bad enough to mention."""
        if after is None:
            verdicts = judge_cubes(self._search, [(0, situation, choice)])
        else:
            verdicts = judge_plays(self._search, [(0, Action("play", situation, after))], FULLY_SEARCHED)
        return next((verdict for verdict in verdicts if verdict.loss >= MISTAKE), None)

    def least_resignation(self, situation: Situation) -> int:
        """The smallest size (1 to 3) that gives the computer all that it could expect by playing on."""
        stakes = situation.stakes
        if situation.dice:
            ranking = ranking_of(self._search, situation)
            yours = float(ranking.equities[ranking.best()[0]])
        else:
            yours = cube_advice(self._search, situation).no_double
        for size in (1, 2):
            offered = -float(normalised(worth(-payout(size, stakes), stakes), stakes))
            if offered >= -yours - RESIGNATION_SLACK:
                return size
        return 3

    def summary(self, game: GameRecord) -> str:
        reviews = review(self._search, [game], [HUMAN])
        yours = reviews[HUMAN]
        rate = (
            f"{yours.error_rate:.1f} thousandths a decision, over {yours.decisions}" if yours.decisions else "none yet"
        )
        lines = [f"Your error rate: {rate}. Your net luck: {yours.luck - reviews[COMPUTER].luck:+.2f}."]
        for verdict in yours.worst(3):
            roll = "{}{}: ".format(*verdict.situation.dice) if verdict.situation.dice else ""
            lines.append(f"  {verdict.loss:.3f}  {roll}{verdict.chosen}; better is {verdict.better}")
        return "\n".join(lines)
