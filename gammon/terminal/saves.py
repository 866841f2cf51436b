"""Saved games: one small JSON file for each, rewritten after every decision."""

import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import msgspec
from platformdirs import user_data_path

from gammon.errors import InputError
from gammon.files import exclusively, read_text, write_whole
from gammon.terminal.game import Event, Game, Setup

VERSION = 1
LARGEST_FILE = 16 * 2**20


class _Stamp(msgspec.Struct):
    format: str
    version: int


class Saved(_Stamp):
    setup: Setup
    seed: int
    finished: bool
    events: list[Event]


def folder() -> Path:
    return user_data_path("gammon") / "games"


def fresh_path(place: Path, suffix: str) -> Path:
    """A name that no other game has, even one begun in the same second."""
    return place / f"{time.strftime('%Y-%m-%d-%H%M')}-{secrets.token_hex(3)}{suffix}"


def held(path: Path) -> AbstractContextManager[None]:
    """One terminal at a time plays a game, or each would save over the other's moves."""
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    refusal = f"{path} is open in another terminal: quit it there, or start a game with --new"
    return exclusively(folder().with_name("locks") / name, refusal)


def save(game: Game, path: Path) -> None:
    finished = game.match_over or (game.game_over and not game.setup.terms.length)
    path.parent.mkdir(parents=True, exist_ok=True)
    saved = Saved("gammon game", VERSION, game.setup, game.seed, finished, game.events)
    write_whole(path.resolve(), msgspec.json.encode(saved))  # through a link, if it is one


def load(path: Path) -> Game:
    saved = _read(path)
    try:
        return Game(saved.setup, saved.seed, saved.events)
    except (InputError, OverflowError) as fault:
        raise InputError(f"{path} is damaged: {fault}") from None


def every() -> Iterator[tuple[Path, Saved]]:
    """The games in the folder, the last played first. A file that cannot be read is left alone."""
    for path in sorted(filter(Path.is_file, folder().glob("*.json")), key=lambda path: -path.stat().st_mtime):
        with suppress(InputError):
            yield path, _read(path)


def _read(path: Path) -> Saved:
    text = read_text(path, LARGEST_FILE)
    try:
        if msgspec.json.decode(text, type=_Stamp).version > VERSION:
            raise InputError(f"{path} was saved by a newer gammon")
        return msgspec.json.decode(text, type=Saved)
    except (msgspec.DecodeError, RecursionError) as fault:
        raise InputError(f"{path} is not a saved game, one of the JSON files in {folder()}: {fault}") from None
