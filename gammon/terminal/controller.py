"""The game as a conversation. A view shows `prompt`, passes on what is typed, and calls `step`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from gammon.errors import InputError
from gammon.files import typed_path, write_whole
from gammon.formats.mat_writer import write_match
from gammon.formats.notation import name_play, read_dice, read_play, renumbered, write_play
from gammon.formats.situation_ids import to_xgid
from gammon.players.analysis import Verdict
from gammon.players.player import Player, one_cube_action, one_play
from gammon.rules.afterstates import legal_plays
from gammon.rules.kernels import Array
from gammon.rules.situation import Situation
from gammon.terminal import saves
from gammon.terminal.coach import Coach
from gammon.terminal.game import COMPUTER, HUMAN, Event, Game

HELP = """\
You are X. You move from 24 towards 1, and bear off from the bottom right.
The opponent's plays are given in your numbering too.

  24/18 13/11     a play; also 24-18 13-11, bar/22, 6/off, 8/5(2), 24/13
  1, 2, ...       the play with that number in the last hint
  Enter, roll     roll the dice; after a game, start the next
  double          offer the cube; answer with take or pass
  resign          give up this game

  hint            the best plays or the cube action, with their chances
  undo            back to your last decision, with the same dice
  tutor           turn on or off a warning before each mistake
  board           show the board again
  xgid            this position, to paste into other programs
  export [FILE]   write the games so far as a .mat file
  quit            save and leave; Ctrl-C does the same"""

SIZES = {1: "a single game", 2: "a gammon", 3: "a backgammon"}
_SHORT = {"r": "roll", "d": "double", "t": "take", "accept": "take", "p": "pass", "drop": "pass", "h": "hint"}
_SHORT |= {"u": "undo", "q": "quit", "exit": "quit", "?": "help", "y": "yes", "n": "no", "k": "keep"}

Phase = Literal["busy", "opening", "dice", "cube", "take", "play", "tutor", "resign", "over", "done"]


class Message(NamedTuple):
    kind: Literal["turn", "note", "page"]  # part of the game's story; an answer; a screenful
    text: str


class Controller:
    def __init__(self, game: Game, path: Path, opponent: Player, coach: Coach, tutor: bool = False) -> None:
        self.game, self.path, self.tutor, self.quit = game, path, tutor, False
        self.name = Path(game.setup.opponent).name[:20]
        self._opponent, self._coach = opponent, coach
        self._messages: list[Message] = []
        self._hints: list[str] = []
        self._doubt: tuple[Event, Verdict] | None = None  # a decision that the tutor is holding back
        self._resigning = 0

    def recap(self) -> None:
        """Tell the story of a saved game so far."""
        events = self.game.events
        first = max((index + 1 for index, event in enumerate(events) if event.kind == "next"), default=0)
        replay = Game(self.game.setup, self.game.seed, events[:first])
        if not self.game.opening:
            self._say(f"Game {self.game.current.number}", "turn")
        for event in events[first:]:
            self._narrate(replay.situation, event)
            replay.apply(event)
        self._say("Going on with your saved game; --new starts another.")
        if self.game.game_over:
            self._announce_result()

    def take_messages(self) -> list[Message]:
        messages, self._messages = self._messages, []
        return messages

    @property
    def phase(self) -> Phase:
        """What is awaited from the person; "busy" when `step` has work to do."""
        game, situation = self.game, self.game.situation
        if self._doubt or self._resigning:
            return "tutor" if self._doubt else "resign"
        if game.game_over:
            return "done" if game.match_over else "over"
        if game.opening:
            return "opening" if game.setup.own_dice else "busy"
        if situation.doubled:
            return "take" if situation.decider == HUMAN else "busy"
        if situation.dice:
            has_choice = len(legal_plays(situation.board, situation.dice)[0]) > 1
            return "play" if situation.player == HUMAN and has_choice else "busy"
        if situation.player == HUMAN and situation.may_double:
            return "cube"
        return "dice" if game.setup.own_dice and not self._computer_doubles() else "busy"

    @property
    def prompt(self) -> str:
        situation, own_dice = self.game.situation, self.game.setup.own_dice
        return {
            "busy": f"{self.name} is thinking...",
            "opening": f"Opening roll: your die, then {self.name}'s",
            "dice": "Your dice" if situation.player == HUMAN else f"{self.name}'s dice",
            "cube": "Your dice, or double" if own_dice else "Enter to roll, or double",
            "take": f"Doubled to {2 * situation.cube}: take or pass",
            "play": "Your play of {}{}".format(*situation.dice or "??"),
            "tutor": "keep, retry or reveal",
            "resign": f"Resign {SIZES.get(self._resigning)}? yes or no",
            "over": "Enter for the next game, or quit",
            "done": "The match is over: export, undo or quit",
        }[self.phase]

    def step(self) -> None:
        """One thing that needs nothing from the person: a roll, a forced play, the computer's move."""
        game, situation = self.game, self.game.situation
        if game.opening:
            self._open(game.seeded_opener(), game.seeded_dice())
        elif situation.doubled:
            self._do(Event("take" if one_cube_action(self._opponent, situation) else "pass"))
        elif situation.dice:
            after = one_play(self._opponent, situation, game.seed, game.turn)  # also finds a forced play
            self._do(Event("play", name_play(situation.board, situation.dice, after)))
        elif self._computer_doubles():
            self._do(Event("double"))
        else:
            self._do(_roll(game.seeded_dice()))

    def command(self, typed: str) -> None:
        word, rest = read_command(typed)
        anytime: dict[str, Callable[[], None]] = {
            "help": lambda: self._say(HELP, "page"),
            "xgid": lambda: self._say(to_xgid(self.game.situation)),
            "export": lambda: self._export(rest.strip("'\"")),
            "quit": lambda: setattr(self, "quit", True),
            "board": lambda: None,
            "hint": self._hint,
            "undo": self._undo,
            "tutor": lambda: self._set_tutor(rest.lower()),
            "resign": lambda: self._resign(rest.lower()),
        }
        with self._faults_as_notes():
            anytime[word]() if word in anytime else self._answer(word, typed.strip())

    @contextmanager
    def _faults_as_notes(self) -> Iterator[None]:
        try:
            yield
        except InputError as fault:
            self._say(str(fault))
        except OSError as fault:
            self._say(fault.strerror or str(fault))

    def _save(self) -> None:
        """A failure leaves the game open, and the next save has all of it."""
        with self._faults_as_notes():
            saves.save(self.game, self.path)

    def _answer(self, word: str, typed: str) -> None:
        situation = self.game.situation
        match self.phase, word:
            case "play", _ if any(character.isdigit() for character in typed):
                self._play(typed)
            case "cube", "double":
                self._decide(Event("double", chosen=True), "double")
            case "cube", "" | "roll" if not self.game.setup.own_dice:
                self._decide(_roll(self.game.seeded_dice(), chosen=True), "no double")
            case "cube", _ if word[:1].isdigit() and self.game.setup.own_dice:
                self._decide(_roll(read_dice(typed), chosen=True), "no double")
            case "dice", _ if word[:1].isdigit():
                self._do(_roll(read_dice(typed), chosen=True))
            case "opening", _ if word[:1].isdigit():
                high, low = read_dice(typed)
                if high == low:
                    raise InputError("The opening dice are equal: roll again.")
                self._open(HUMAN if typed[0] == str(high) else COMPUTER, (high, low), chosen=True)
            case "take", "take" | "pass":
                self._decide(Event(word, chosen=True), word)
            case "tutor", "keep" | "retry" | "reveal":
                self._resolve_doubt(word)
            case "resign", "yes" | "no":
                size, self._resigning = self._resigning, 0
                if word == "yes":
                    self._do(Event("resign", str(size), chosen=True))
            case "over", "" | "next" | "yes":
                self._do(Event("next"))
            case "play" | "dice", "double":
                self._say(f"You cannot double now: {_why_no_double(situation)}.")
            case _:
                self._say(f"{self.prompt}. Type help for all commands.")

    def _play(self, typed: str) -> None:
        situation = self.game.situation
        assert situation.dice
        if typed.isdecimal() and len(typed) == 1:
            if not 1 <= int(typed) <= len(self._hints):
                raise InputError(f"There is no play number {typed}: type hint for the list.")
            typed = self._hints[int(typed) - 1]
        play, after = read_play(situation.board, situation.dice, typed)
        self._decide(Event("play", write_play(situation.board, play), chosen=True), "play", after)

    def _decide(self, event: Event, choice: str, after: Array | None = None) -> None:
        if self.tutor and (verdict := self._coach.mistake(self.game.situation, choice, after)):
            self._doubt = event, verdict
            self._say(f"Tutor: {verdict.chosen} costs {verdict.loss:.3f} of a point.")
        else:
            self._do(event)

    def _resolve_doubt(self, word: str) -> None:
        assert self._doubt
        (event, verdict), self._doubt = self._doubt, None
        if word == "keep":
            self._do(event)
        elif word == "reveal":
            self._say(f"Tutor: better is {verdict.better}.")
            self._hint()

    def _open(self, player: int, dice: tuple[int, int], chosen: bool = False) -> None:
        self._say(f"Game {self.game.current.number}", "turn")
        self.game.apply(Event("open", "you" if player == HUMAN else "computer", chosen))
        self._do(_roll(dice))

    def _do(self, event: Event) -> None:
        game, before = self.game, self.game.situation
        game.apply(event)
        self._hints = []
        self._narrate(before, event)
        if game.game_over:
            self._announce_result()
        if event.chosen or game.game_over:
            self._save()

    def _narrate(self, before: Situation, event: Event) -> None:
        yours = before.decider == HUMAN
        who, ending = ("You", "") if yours else (self.name, "es" if event.kind == "pass" else "s")
        if event.kind == "play" and before.dice:
            forced = " (forced)" if yours and event.text and not event.chosen else ""
            play = event.text if yours else renumbered(event.text)
            self._say("{} {}{}: {}".format(who, *before.dice, play or "cannot move") + forced, "turn")
        elif event.kind in ("double", "take", "pass", "resign"):
            self._say(f"{who} {event.kind}{ending}" + f" to {2 * before.cube}" * (event.kind == "double"), "turn")

    def _announce_result(self) -> None:
        game, (theirs, yours) = self.game, self.game.score
        who, points = "You win" if game.current.winner == HUMAN else f"{self.name} wins", game.current.points
        self._say(f"{who} {points} point{'s' * (points > 1)}" + " and the match" * game.match_over, "turn")
        dice = (
            ""
            if game.setup.own_dice or (game.setup.terms.length and not game.match_over)
            else f" Dice seed: {game.seed}."
        )
        self._say(f"Score: you {yours}, {self.name} {theirs}.{dice}\n{self._coach.summary(game.current)}")

    def _computer_doubles(self) -> bool:
        situation = self.game.situation
        return situation.player == COMPUTER and one_cube_action(self._opponent, situation)

    def _hint(self) -> None:
        self._doubt = None
        if self.phase == "play":
            plays, text = self._coach.play_hint(self.game.situation)
            self._hints = [play.play for play in plays]
            self._say(text)
        elif self.phase in ("cube", "take"):
            self._say(self._coach.cube_hint(self.game.situation))
        else:
            self._say("There is no decision to give a hint for.")

    def _undo(self) -> None:
        if self._doubt or self._resigning:
            self._doubt, self._resigning = None, 0
        elif earlier := self.game.undone():
            self.game, self._hints = earlier, []
            self._say("(undone)", "turn")
            self._save()
        else:
            self._say("There is nothing to undo.")

    def _set_tutor(self, word: str) -> None:
        self.tutor = {"on": True, "off": False}.get(word, not self.tutor)
        self._say(f"The tutor is {'on' if self.tutor else 'off'}.")

    def _resign(self, words: str) -> None:
        if self.game.game_over:
            raise InputError("The game is over.")
        if self.phase not in ("cube", "play", "dice") or self.game.situation.player != HUMAN:
            raise InputError(
                "You can resign on your own turn." + " To decline the cube, pass." * (self.phase == "take")
            )
        offered = next((size for size, name in SIZES.items() if name.split()[1] in words.split()), 0)
        self._resigning = max(offered, self._coach.least_resignation(self.game.situation))
        if self._resigning > (offered or 1):
            self._say(f"{self.name} could expect more than {SIZES[self._resigning - 1]} by playing on.")
        self._say(f"{self.name} will accept {SIZES[self._resigning]}.")

    def _export(self, name: str) -> None:
        if not self.game.began_as_usual:
            raise InputError("A .mat file cannot hold a game that began from this position.")
        path = typed_path(name) if name else saves.fresh_path(Path(), ".mat")
        if path.exists():
            raise InputError(f"{path} exists already: give another name.")
        write_whole(path, write_match(self.game.record).encode())
        self._say(f"Written to {path}.")

    def _say(self, text: str, kind: Literal["turn", "note", "page"] = "note") -> None:
        self._messages.append(Message(kind, text))


def read_command(typed: str) -> tuple[str, str]:
    """The first word, written out in full, and the rest."""
    word, _, rest = typed.strip().partition(" ")
    return _SHORT.get(word.lower(), word.lower()), rest.strip()


def _why_no_double(situation: Situation) -> str:
    reasons = {
        "this game has no cube": not situation.terms.cube,
        "this is the Crawford game": situation.crawford,
        "the cube is not yours to turn": situation.owner == COMPUTER,
        "it is not your turn": situation.player == COMPUTER,
        "you double before you roll": situation.may_double,
        "the cube is at its limit": situation.cube >= situation.terms.limit,
        "any win already gives you the match": situation.terms.length,
    }
    return next(reason for reason, holds in reasons.items() if holds)


def _roll(dice: tuple[int, int], chosen: bool = False) -> Event:
    return Event("roll", "{}{}".format(*dice), chosen)
