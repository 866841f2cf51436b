"""GNU Backgammon as a player: the installed program, driven over loopback, one process a thread."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from functools import cache
from typing import IO

import numpy as np

from gammon.errors import InputError, RunError
from gammon.formats.fibs import write_board
from gammon.formats.notation import read_play
from gammon.rules.afterstates import afterstates
from gammon.rules.games import Games, results
from gammon.rules.kernels import Array
from gammon.rules.situation import Terms
from gammon.rules.stakes import CUBELESS

DEEPEST = 4
START_SECONDS, REPLY_SECONDS = 30, 600

# One at a time: first starts race to make gnubg's settings folder, and a fork can hold another's port.
_STARTING = threading.Lock()
# gnubg waits for another client for ever. This ends it when the pipe closes, so even if we are killed outright.
_WATCHDOG = "import os, sys; sys.stdin.read(); os.kill(int(sys.argv[1]), 9)"


def find_program() -> str | None:
    """Debian puts it in /usr/games, which is often not on the PATH."""
    path = os.pathsep.join([*os.get_exec_path(), "/usr/games"])
    return shutil.which("gnubg-cli", path=path) or shutil.which("gnubg", path=path)


@cache
def _version(program: str) -> str:
    banner = subprocess.run(
        [program, "--version"], capture_output=True, text=True, errors="replace", check=False
    ).stdout
    found = re.search(r"\d+\.\d+[.\w]*", banner)
    return found[0] if found else "unknown"


class Gnubg:
    """gnubg at `plies`, with its default move filter and pruning, and no noise."""

    def __init__(self, plies: int, terms: Terms) -> None:
        if not 0 <= plies <= DEEPEST:
            raise InputError(f"gnubg searches 0 to {DEEPEST} plies here, not {plies}")
        program = find_program()
        if not program:
            raise InputError("GNU Backgammon is not installed: run `apt-get install gnubg`, or see gnubg.org")
        self.plies, self.version, self._program = plies, _version(program), program
        self._settings = ["set threads 1", "set beavers 0", f"set jacoby {'on' if terms.jacoby else 'off'}"]
        for decision, cubeful in (("chequerplay", terms.cube), ("cubedecision", True)):
            options = f"plies {plies}", f"cubeful {'on' if cubeful else 'off'}", "prune on", "noise 0"
            self._settings += [f"set evaluation {decision} evaluation {option}" for option in options]
        self._servers: dict[int, _Server] = {}

    def close(self) -> None:
        """End the processes now. They also end with this object, and with this process."""
        while self._servers:
            self._servers.popitem()[1].close()

    def plays(self, games: Games, dice: Array, stakes: Array) -> Array:
        options = afterstates(games.boards, dice)
        after = options.boards[options.offsets[:-1]]
        for i in (options.counts > 1).nonzero()[0]:
            request = write_board(games.boards[i], stakes[i], dice[i])
            reply = self._ask(request)
            try:
                after[i] = read_play(games.boards[i], tuple(dice[i]), reply)[1]
            except InputError as fault:
                raise RunError(f"gnubg answered {request} with a play that cannot be made: {fault}") from None
        return after

    def doubles(self, boards: Array, stakes: Array) -> Array:
        return self._answers([write_board(*row) for row in zip(boards, stakes, strict=True)], "double", "roll")

    def takes(self, boards: Array, stakes: Array) -> Array:
        requests = [write_board(*row, doubled=True) for row in zip(boards, stakes, strict=True)]
        return self._answers(requests, "take", "drop")

    def equities(self, after: Array) -> Array:
        equities = results(after).astype(np.float32)
        for i in (equities == 0).nonzero()[0]:
            line = write_board(after[i], CUBELESS)
            equities[i] = -float(self._ask(f"evaluation fibsboard {line} plies {self.plies} cubeless prune").split()[5])
        return equities

    def _answers(self, requests: list[str], yes: str, no: str) -> Array:
        replies = [self._ask(request).replace("beaver", "take") for request in requests]
        if strange := set(replies) - {yes, no}:
            raise RunError(f"gnubg answered {strange.pop()!r} where {yes!r} or {no!r} was due")
        return np.array([reply == yes for reply in replies], bool)

    def _ask(self, request: str) -> str:
        thread = threading.get_ident()
        if thread not in self._servers:
            with _STARTING:
                self._servers[thread] = _Server(self._program, self._settings)
        return self._servers[thread].ask(request)


class _Server:
    """One gnubg process in its `external` mode, and the connection to it."""

    def __init__(self, program: str, settings: list[str]) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with tempfile.TemporaryFile() as complaints:
            process = _start(program, "-t", "-q", "-r", errors=complaints)
            watchdog = _start(sys.executable, "-I", "-S", "-c", _WATCHDOG, str(process.pid))
            self._end = weakref.finalize(self, _end, watchdog, process)
            assert process.stdin
            try:
                with process.stdin as commands:
                    commands.write("\n".join([*settings, f"external 127.0.0.1:{port}", ""]).encode())
                with _connect(process, port) as link:  # the connection lasts until its file is closed too
                    self._link = link.makefile("rwb")
            except OSError as fault:
                self._end()
                complaints.seek(0)
                reason = complaints.read(500).decode(errors="replace").strip()
                raise RunError(f"gnubg did not start: {reason or fault}") from None

    def ask(self, request: str) -> str:
        try:
            self._link.write(request.encode() + b"\n")
            self._link.flush()
            reply = self._link.readline().decode(errors="replace")
        except OSError as fault:
            raise RunError(f"gnubg stopped answering: {fault}") from None
        if not reply:
            raise RunError("gnubg stopped answering: its process has ended")
        if reply.startswith("Error"):
            raise RunError(f"gnubg refused {request}: {reply.strip()}")
        return reply.strip()

    def close(self) -> None:
        self._end()
        with suppress(OSError):
            self._link.close()


def _start(*command: str, errors: IO[bytes] | int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
    """In its own session, so that Ctrl-C reaches us and not it."""
    silent = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=silent, stderr=errors, start_new_session=True)


def _connect(process: subprocess.Popen[bytes], port: int) -> socket.socket:
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            link = socket.create_connection(("127.0.0.1", port), REPLY_SECONDS)
        except ConnectionRefusedError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
        else:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return link


def _end(*processes: subprocess.Popen[bytes]) -> None:
    for process in processes:
        with process:
            process.kill()
