import socket
import threading
from pathlib import Path

import pytest

from gammon.formats.fibs import write_board
from gammon.formats.mat_reader import read_file
from gammon.formats.pasted import read_situation
from gammon.players.analysis import review
from gammon.players.search import Search
from gammon.players.server import PlayerServer, answer
from gammon.rules.situation import Situation, Terms

REQUEST = write_board(Situation().board, Situation().stakes, (3, 1)).encode() + b"\n\0"


@pytest.fixture
def address(network):
    with PlayerServer(("127.0.0.1", 0), Search(network), Terms()) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.server_address
        server.shutdown()


def ask(address, *requests):
    with socket.create_connection(address, 30) as link, link.makefile("rb") as replies:
        return [(link.sendall(request), replies.readline().decode())[1] for request in requests]


def test_bad_clients_harm_nobody(address):
    with socket.create_connection(address) as silent:
        silent.sendall(b"board:")
        garbled, good = ask(address, b"\xff\xfeboard:1\n", REQUEST)
        assert (garbled[:6], good) == ("Error:", "8/5 6/5\n")
        assert "at most" in ask(address, b"x" * 1025)[0]
    assert ask(address, REQUEST, REQUEST) == ["8/5 6/5\n"] * 2


@pytest.mark.parametrize("seat", [0, 1])
def test_gnubg_plays_a_match_against_it(ask_gnubg, address, network, seat):
    script = f"""set display off
        set confirm default yes
        set beavers 0
        set seed 3
        set player {1 - seat} gnubg
        set player {1 - seat} chequerplay evaluation plies 0
        set player {1 - seat} cubedecision evaluation plies 0
        set player {seat} external 127.0.0.1:{address[1]}
        new match 5
        export match mat played.mat
    """
    ask_gnubg(script)
    (match,) = read_file(Path("played.mat"))
    last = match.record.games[-1]
    assert not match.problems  # a play that gnubg could not read would show as a forfeited turn
    assert last.score[last.winner] + last.points >= 5
    assert any(action.kind == "double" for game in match.record.games for action in game.actions)
    assert review(Search(network), match.record.games)[seat].error_rate < 0.01  # it saw the true score and cube


def test_without_a_cube_it_never_doubles(network):
    ahead = read_situation("XGID=-BB------------------bb---:0:0:1:00:0:0:0:0:10")
    request = write_board(ahead.board, ahead.stakes)
    assert [answer(Search(network), request, Terms(cube=cube)) for cube in (True, False)] == ["double", "roll"]
