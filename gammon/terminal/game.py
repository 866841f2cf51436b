"""A match or money session between a person and the computer, as a list of events.

The events are the whole state: replaying them resumes a saved game, and dropping some undoes a move.
"""

from dataclasses import replace

import msgspec
import numpy as np

from gammon.errors import InputError
from gammon.formats.notation import read_dice, read_play
from gammon.formats.situation_ids import from_xgid
from gammon.rules.board import START
from gammon.rules.dice import roll
from gammon.rules.games import result
from gammon.rules.situation import Action, GameRecord, MatchRecord, Situation, Terms, is_crawford
from gammon.rules.stakes import payout

COMPUTER, HUMAN = 0, 1


class Setup(msgspec.Struct, frozen=True):
    opponent: str
    terms: Terms
    start: str | None = None  # an XGID for the first game, with the person at the bottom
    own_dice: bool = False


class Event(msgspec.Struct, frozen=True, array_like=True):
    kind: str  # open, roll, play, double, take, pass, resign or next
    text: str = ""  # who opens; the dice; the play; the size of the resignation
    chosen: bool = False  # a decision of the person's, to which `undo` goes back


class Game:
    situation: Situation
    turn: int  # plays made in this game
    opening: bool  # it is not yet known who starts

    def __init__(self, setup: Setup, seed: int, events: list[Event] | None = None) -> None:
        self.setup, self.seed = setup, seed
        self.events: list[Event] = []
        self.record = MatchRecord((setup.opponent, "you"), setup.terms)
        self._begin(from_xgid(setup.start) if setup.start else Situation())
        self.opening = not setup.start
        for event in events or []:
            self.apply(event)

    @property
    def current(self) -> GameRecord:
        return self.record.games[-1]

    @property
    def game_over(self) -> bool:
        return self.current.winner is not None

    @property
    def score(self) -> tuple[int, int]:
        game = self.current
        return game.score[0] + game.points * (game.winner == 0), game.score[1] + game.points * (game.winner == 1)

    @property
    def match_over(self) -> bool:
        return 0 < self.setup.terms.length <= max(self.score)

    @property
    def began_as_usual(self) -> bool:
        """Whether the score says all about how the first game began, as a match file needs."""
        if not self.setup.start:
            return True
        start = from_xgid(self.setup.start)
        opening = (start.board == START).all() and start.cube == 1 and start.owner is None
        crawford = is_crawford(self.setup.terms.length, (0, 0), start.score)
        agrees = start.crawford == crawford or self.setup.terms.length == 1
        return bool(opening and len(set(start.dice or ())) == 2 and agrees)

    def seeded_dice(self) -> tuple[int, int]:
        """The next roll. It follows from the seed, the game's number and the turn, and nothing else."""
        high, low = roll(self.seed, np.array([self.current.number]), np.array([self.turn]), self.opening)[0].tolist()
        return high, low

    def seeded_opener(self) -> int:
        """By a roll before the game, whose sum is as likely odd as even."""
        return int(roll(self.seed, np.array([self.current.number]), np.array([-1])).sum() % 2)

    def apply(self, event: Event) -> None:
        situation = self.situation
        match event.kind:
            case "open" if self.opening:
                self.situation, self.opening = replace(situation, player=int(event.text == "you")), False
            case "roll" if not situation.dice:
                self.situation = situation.rolled(read_dice(event.text))
            case "play" if situation.dice:
                after = read_play(situation.board, situation.dice, event.text)[1]
                self.current.actions.append(Action("play", situation, after))
                self.situation, self.turn = situation.played(after), self.turn + 1
                self._end(situation.player, int(payout(result(after), situation.stakes)))
            case "double" if situation.may_double:
                self.current.actions.append(Action("double", situation))
                self.situation = situation.offered()
            case "take" if situation.doubled:
                self.current.actions.append(Action("take", situation))
                self.situation = situation.taken()
            case "pass" if situation.doubled:
                self.current.actions.append(Action("pass", situation))
                self._end(situation.player, situation.cube)
            case "resign" if event.text in ("1", "2", "3"):
                self.current.resigned = situation
                self._end(COMPUTER, int(payout(int(event.text), situation.stakes)))
            case "next" if self.game_over:
                crawford = is_crawford(self.setup.terms.length, self.current.score, self.score)
                self._begin(Situation(score=self.score, crawford=bool(crawford)))
            case _:
                raise InputError(f"{event.kind!r} cannot happen at this point of the game")
        self.events.append(event)

    def undone(self) -> Game | None:
        """The game just before the person's last decision, if there was one."""
        last = max((index for index, event in enumerate(self.events) if event.chosen), default=None)
        return None if last is None else Game(self.setup, self.seed, self.events[:last])

    def _begin(self, situation: Situation) -> None:
        self.situation, self.turn, self.opening = replace(situation, terms=self.setup.terms), 0, True
        self.record.games.append(GameRecord(len(self.record.games) + 1, situation.score))

    def _end(self, winner: int, points: int) -> None:
        if points:
            self.current.winner, self.current.points = winner, points
