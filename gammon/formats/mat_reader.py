"""Reading match files: each entry is replayed under the rules, and every doubt is reported."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gammon.errors import InputError
from gammon.files import read_text
from gammon.formats.mat_text import Entry, GameText, MatchText, split_matches
from gammon.formats.notation import IllegalPlay, as_written, read_play
from gammon.formats.places import from_places
from gammon.rules.dice import checked_dice
from gammon.rules.games import result
from gammon.rules.kernels import Array
from gammon.rules.situation import Action, GameRecord, MatchRecord, Situation, Terms, is_crawford, stated_limit
from gammon.rules.stakes import LONGEST_MATCH, payout

LARGEST_FILE = 32 * 2**20
_ROLL = re.compile(r"(\d)(\d): ?(.*)")
_NO_DECISION = re.compile(r"\d\d:\s*(\?*|cannot move)|(wins|losses|resign).*", re.IGNORECASE)
_NO_CRAWFORD = "there is a double in the Crawford game; that game is judged without the Crawford rule"


class ReadMatch(NamedTuple):
    record: MatchRecord
    problems: list[str]  # each names its game and line, and says what became of the entry
    assumed: list[str]  # of "cube" and "jacoby", the rules that nothing settles: they are taken as on and off


class Rules(NamedTuple):
    """For files that do not state them, such as gnubg's. None is unknown."""

    cube: bool | None = None
    jacoby: bool | None = None


def read_file(path: Path, rules: Rules | None = None) -> list[ReadMatch]:
    text = read_text(path, LARGEST_FILE)
    try:
        return read_matches(text, rules)
    except InputError as fault:
        raise InputError(f"{path}: {fault}") from None


def read_matches(text: str, rules: Rules | None = None) -> list[ReadMatch]:
    return [_read_match(match, rules or Rules()) for match in split_matches(text)]


def _terms(text: MatchText, rules: Rules) -> tuple[Terms, list[str]]:
    """What the file states or shows comes before `rules`. Also returns what neither settles."""
    limit, tag = text.tags.get("cubelimit"), {"on": True, "off": False}.get(text.tags.get("jacoby", ""))
    cube = limit != "1" if limit else any(_has("doubles", game) for game in text.games) or rules.cube
    jacoby = False if text.length or cube is False else rules.jacoby if tag is None else tag
    # A Jacoby tag implies a cube, and in a match to one point it makes no difference.
    cube = True if cube is None and (tag is not None or jacoby or text.length == 1) else cube
    assumed = [name for name, rule in Rules(cube, jacoby)._asdict().items() if rule is None]
    beavers = not text.length and (text.tags.get("beaver") == "on" or any(_has("beavers", game) for game in text.games))
    highest = stated_limit(int(limit) if limit and re.fullmatch("[0-9]{1,5}", limit) else 0)
    return Terms(text.length, cube is not False, bool(jacoby), beavers, highest), assumed


def _has(word: str, game: GameText) -> bool:
    return any(entry.text.lower().startswith(word) for entry in game.entries)


def _read_match(text: MatchText, rules: Rules) -> ReadMatch:
    if text.tags.get("variation", "backgammon") != "backgammon":
        raise InputError(f"only backgammon can be read, not {text.tags['variation']!r}")
    terms, assumed = _terms(text, rules)
    if terms.length > LONGEST_MATCH:
        raise InputError(f"matches of up to {LONGEST_MATCH} points can be read, and this one has {terms.length}")
    names = next((game.names for game in text.games if game.names), None)
    if not names:
        raise InputError("the match has no game with a line of names and scores")
    strays = [f"line {stray.line}: cannot read {stray.text!r}; ignored" for stray in text.strays]
    match = ReadMatch(MatchRecord(names, terms), strays, assumed)
    before = GameText(0, 0)
    for game in text.games:
        where = f"game {game.number}, line {game.line}"
        crawford = is_crawford(terms.length, before.score, game.score) and text.tags.get("crawford") != "off"
        if crawford and _has("doubles", game):
            crawford = False
            # At the start of the file or after a gap, the double only shows that the Crawford game is past.
            if before.number > 0 and game.number == before.number + 1:
                match.problems.append(f"{where}: {_NO_CRAWFORD}")
        try:
            if game.names != names:
                raise InputError(f"expected the score line of {names[0]} and {names[1]}")
            start = Situation(terms=terms, score=game.score, crawford=bool(crawford)).checked()
        except InputError as fault:
            match.problems.append(f"{where}: {fault}; the game is left out")
            continue
        replay = _Replay(start, game)
        if match.record.games and (doubt := _out_of_sequence(match.record.games[-1], game, terms)):
            match.problems.append(f"{where}: {doubt}; the game is judged as it is written")
        match.record.games.append(replay.record)
        match.problems.extend(f"game {game.number}, {problem}" for problem in replay.problems)
        before = game
    return match


def _out_of_sequence(before: GameRecord, game: GameText, terms: Terms) -> str | None:
    if game.number <= before.number:
        return f"it comes after game {before.number}"
    due = [points + before.points * (side == before.winner) for side, points in enumerate(before.score)]
    if terms.length and before.winner is not None and game.number == before.number + 1 and list(game.score) != due:
        return "the score is {}-{}, but the game before leaves {}-{}".format(*game.score, *due)
    return None


class _Replay:
    """One game. After a doubtful entry, the rest counts only if all of it can be played."""

    def __init__(self, start: Situation, game: GameText) -> None:
        self.record = GameRecord(game.number, game.score)
        self._situation = start
        self._unplayed: tuple[Entry, Situation] | None = None  # a roll that was left without its play
        self._doubts: list[tuple[int, str]] = []  # how many actions came before each, and its cause
        moves = [entry for entry in game.entries if _ROLL.match(entry.text)]
        if moves:  # a first entry that is alone on its row, with more to come, is the right-hand one
            more = len(moves) > 1 or _has("doubles", game)
            self._situation = replace(start, player=1 if more and not moves[0].paired else moves[0].column)
        last = max((i for i, entry in enumerate(game.entries) if not _NO_DECISION.fullmatch(entry.text)), default=-1)
        stopped: list[str] = []
        for index, entry in enumerate(game.entries):
            if self._unplayed and index > last and _ROLL.match(entry.text):  # rolled on a board that is not known
                stopped = [f"line {self._unplayed[0].line}: the plays stop here; the later rolls are left out"]
                continue
            try:
                self._apply(entry)
            except InputError as fault:
                self._doubt(entry, str(fault))
                del self.record.actions[self._doubts[0][0] :]
                self.problems = [cause for _, cause in self._doubts]
                self.problems[0] += "; the rest of the game is left out"
                return
        self.problems = [
            f"{cause}; that entry is not judged, but the game goes on from it" for _, cause in self._doubts
        ] + stopped

    def _doubt(self, entry: Entry, cause: str) -> None:
        self._doubts.append((len(self.record.actions), f"line {entry.line}: {cause}"))

    def _apply(self, entry: Entry) -> None:
        text = " ".join(entry.text.lower().split())
        if won := re.fullmatch(r"wins (\d{1,6}) points?( and the match)?", text):
            if self.record.winner is None:  # a resignation, whose size some programs get wrong
                size = min(max(math.ceil(int(won[1]) / self._situation.cube), 1), 3)
                self.record.winner, self.record.points = entry.column, size * self._situation.cube
        elif re.fullmatch(r"losses \d+ points?|resigns?", text):
            pass  # the winner's entry follows
        elif roll := _ROLL.fullmatch(text):
            self._expect(entry, answer=False)
            self._play(entry, checked_dice([int(roll[1]), int(roll[2])]), roll[3])
        elif cube := re.fullmatch(r"(doubles|beavers|raccoons) ?=+> ?(\d{1,5})|takes|drops|passes", text):
            self._cube(entry, cube[1] or text, int(cube[2] or 0))
        else:
            self._doubt(entry, f"cannot read {entry.text!r}")

    def _expect(self, entry: Entry, answer: bool) -> None:
        """Check that `entry` comes in turn, and is an `answer` to a double if and only if one is due."""
        if self.record.winner is not None:
            raise InputError(f"{entry.text!r} comes after the end of the game")
        if self._unplayed:
            (earlier, before), self._unplayed = self._unplayed, None
            self._doubt(earlier, f"{earlier.text!r} has a legal play, but none is given")
            self._add_play(Action("illegal play", before, before.board[::-1].copy()))
        if entry.paired and entry.column != self._situation.decider:
            raise InputError(f"{entry.text!r} is out of turn")
        if self._situation.doubled != answer:
            raise InputError(f"{entry.text!r} answers no double" if answer else "a double has no answer")

    def _play(self, entry: Entry, dice: tuple[int, int], text: str) -> None:
        before = self._situation.rolled(dice)
        text = "" if text == "cannot move" else text
        try:
            if text.startswith("illegal play"):
                self._doubt(entry, "the file marks this play as illegal")
                action = Action("illegal play", before, _snowie_board(text))
            else:
                action = Action("play", before, read_play(before.board, dice, text.strip("?") and text)[1])
        except IllegalPlay as fault:
            if not text.strip("?"):  # a resignation after rolling, if the game ends here
                self._unplayed = entry, before
                return
            action = Action("illegal play", before, as_written(before.board, text))
            self._doubt(entry, str(fault))
        self._add_play(action)

    def _add_play(self, action: Action) -> None:
        before = action.situation
        self.record.actions.append(action)
        self._situation = before.played(action.after)
        if size := result(action.after):
            self.record.winner, self.record.points = before.player, int(payout(size, before.stakes))

    def _cube(self, entry: Entry, word: str, value: int) -> None:
        situation, actions = self._situation, self.record.actions
        last = actions[-1].kind if actions and self.record.winner is None else None
        if word in ("beavers", "raccoons") and last in ("take", "beaver") and value == 2 * situation.cube:
            self._situation = replace(situation, cube=value).checked()  # a raccoon: the taker keeps the cube
            if last == "take" and word == "beavers":
                actions[-1] = actions[-1]._replace(kind="beaver")
            return
        if word in ("drops", "passes") and last == "beaver":  # gnubg lets a beaver or a raccoon be declined
            raises = (situation.cube // actions[-1].situation.cube).bit_length() - 1
            self.record.winner, self.record.points = situation.player ^ (raises % 2 == 0), situation.cube // 2
            return
        self._expect(entry, answer=word != "doubles")
        if word == "doubles":
            if not actions or situation.owner == 1 - situation.player or situation.crawford or not situation.terms.cube:
                raise InputError("the cube cannot be turned here")
            if value != 2 * situation.cube:
                raise InputError(f"the cube goes from {situation.cube} to {2 * situation.cube}, not {value}")
            actions.append(Action("double", situation))
            self._situation = situation.offered()
        elif word in ("drops", "passes"):
            actions.append(Action("pass", situation))
            self.record.winner, self.record.points = situation.player, situation.cube
        else:
            actions.append(Action("take" if word == "takes" else "beaver", situation))
            self._situation = replace(situation.taken(), cube=value or 2 * situation.cube).checked()


def _snowie_board(text: str) -> Array:
    """The position in `Illegal play (...)`, which has the next player's checkers positive."""
    fields = text.strip(");").split(";")[-28:-2]
    if len(fields) != 26 or not all(re.fullmatch(r"-?[0-9]{1,2}", field) for field in fields):
        raise InputError("cannot read the position after the illegal play")
    their_bar, *points, bar = map(int, fields)
    return from_places([-abs(their_bar), *points, abs(bar)])
