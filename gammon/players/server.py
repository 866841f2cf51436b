"""A Player behind gnubg's external player protocol, so that gnubg's board can play against it."""

import logging
import socketserver
import threading
from contextlib import suppress

from gammon.errors import InputError
from gammon.formats.fibs import read_board
from gammon.formats.mat_writer import die_by_die
from gammon.players.player import Player, one_cube_action, one_play
from gammon.rules.board import is_over
from gammon.rules.situation import Terms

LONGEST_LINE, MOST_CLIENTS = 1024, 64

log = logging.getLogger("gammon")


def answer(player: Player, request: str, terms: Terms) -> str:
    situation = read_board(request, terms.jacoby, terms.cube)
    if is_over(situation.board):
        raise InputError("the game is over")
    if situation.doubled:
        return "take" if one_cube_action(player, situation) else "drop"
    if situation.dice:
        return die_by_die(situation.board, situation.dice, one_play(player, situation))
    return "double" if one_cube_action(player, situation) else "roll"


class PlayerServer(socketserver.ThreadingTCPServer):
    """Each client has a thread, so a silent or broken one holds up nobody else."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, address: tuple[str, int], player: Player, terms: Terms) -> None:
        self.player, self.terms = player, terms
        self.thinking, self.seats = threading.Lock(), threading.BoundedSemaphore(MOST_CLIENTS)
        super().__init__(address, _Client)


class _Client(socketserver.StreamRequestHandler):
    server: PlayerServer
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):
            if not self.server.seats.acquire(blocking=False):
                self._reply(f"Error: at most {MOST_CLIENTS} clients are served at once")
                return
            try:
                self._converse()
            finally:
                self.server.seats.release()

    def _converse(self) -> None:
        while line := self.rfile.readline(LONGEST_LINE + 1):
            if len(line) > LONGEST_LINE:
                self._reply(f"Error: a line has at most {LONGEST_LINE} bytes")
                return
            request = line.decode(errors="replace").strip("\0 \r\n")  # gnubg ends each line with a NUL too
            if request == "exit":
                return
            if request:
                try:
                    with self.server.thinking:
                        reply = answer(self.server.player, request, self.server.terms)
                except InputError as fault:
                    reply = f"Error: {fault}"
                    log.warning(f"Refused a request: {fault}")
                self._reply(reply)

    def _reply(self, text: str) -> None:
        self.wfile.write(text.encode() + b"\n")
