import re
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from samples import positions

from gammon import Position
from gammon.errors import RunError
from gammon.formats.pasted import read_situation
from gammon.players.gnubg import Gnubg
from gammon.players.player import one_cube_action, one_play
from gammon.rules.situation import Situation, Terms

CUBELESS = Terms(cube=False)


@pytest.mark.parametrize("plies", [0, 2])
def test_the_adapter_plays_what_gnubgs_own_hint_does(ask_gnubg, network, plies):
    sample = [(Position(b), tuple(d.tolist())) for b, d in zip(*positions(network, 16 if plies else 160), strict=True)]
    sample = [(position, dice) for position, dice in sample if len(position.legal_plays(dice)) > 1]
    script = ["set player both human", "set jacoby off", "set cube use off", "set display off", "new game"]
    script += [f"set evaluation chequerplay evaluation {option}" for option in (f"plies {plies}", "cubeful off")]
    script += [f"set board {position.id}\nset dice {dice[0]} {dice[1]}\nhint 1" for position, dice in sample]
    printed = ask_gnubg("\n".join(script) + "\n")
    hints = re.findall(r"1\. Cubeless \d-ply\s+(.*?)\s+Eq", printed)
    with closing(Gnubg(plies, CUBELESS)) as player:
        for (position, dice), hint in zip(sample, hints, strict=True):
            played = one_play(player, Situation(position.board, dice=dice, terms=CUBELESS))
            assert Position(played) == position.parse_play(hint, dice).after


@pytest.mark.usefixtures("gnubg")
def test_it_knows_the_score():
    def decides(fields):
        return one_cube_action(player, read_situation(f"XGID=-b----E-C---eE---c-e----B-:{fields}:10"))

    with closing(Gnubg(0, Terms(5))) as player:
        assert decides("0:0:1:00:2:4:0:5")  # the trailer doubles after Crawford
        assert not decides("0:0:1:00:0:0:0:5")
        assert decides("0:0:1:D:2:4:0:5")  # the leader takes...
        assert not decides("0:0:1:D:3:4:0:5")  # ...unless it has a free drop


@pytest.mark.usefixtures("gnubg")
def test_its_equity_is_cubeless_with_gammons():
    with closing(Gnubg(0, CUBELESS)) as player:
        assert player.equities(np.array([Situation().board])) == pytest.approx(-0.067, abs=0.002)


@pytest.mark.usefixtures("gnubg")
def test_nothing_outlives_a_killed_program():
    def running(*selection):
        listed = subprocess.run(["ps", "-o", "pid=,stat=,comm=", *selection], capture_output=True, text=True).stdout
        return {pid: name for pid, state, name in map(str.split, listed.splitlines()) if state[0] != "Z"}

    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        children = running("--ppid", str(program.pid))
        program.kill()
    assert "gnubg" in children.values()
    deadline = time.monotonic() + 30
    while running(*children):
        assert time.monotonic() < deadline
        time.sleep(0.01)


HOLDER = """
from gammon.players.gnubg import Gnubg
from gammon.rules.situation import Situation, Terms
player = Gnubg(0, Terms())
print(player.equities(Situation().board[None]), flush=True)
input()
"""

FAKE = """#!{python}
import socket, sys
if "--version" in sys.argv: sys.exit()
link, _ = socket.create_server(("127.0.0.1", int(sys.stdin.read().rsplit(":", 1)[1]))).accept()
link.recv(999)
link.sendall({reply!r})
"""


@pytest.mark.parametrize(
    ("reply", "reason"), [(b"24/1\n", "cannot be made"), (b"", "stopped answering"), (b"Error: no\n", "refused")]
)
def test_a_misbehaving_gnubg_fails_loudly(tmp_path, monkeypatch, reply, reason):
    (tmp_path / "fake").write_text(FAKE.format(python=sys.executable, reply=reply))
    (tmp_path / "fake").chmod(0o755)
    monkeypatch.setattr("gammon.players.gnubg.find_program", lambda: str(tmp_path / "fake"))
    with closing(Gnubg(0, CUBELESS)) as player, pytest.raises(RunError, match=reason):
        one_play(player, Situation(dice=(3, 1)))


def test_a_missing_gnubg_says_how_to_install_it(monkeypatch, command):
    monkeypatch.setattr("gammon.players.gnubg.find_program", lambda: None)
    ran = command("bench", "random", "--against", "gnubg")
    assert (ran.status, "apt-get install gnubg" in ran.err) == (2, True)


@pytest.mark.usefixtures("gnubg")
def test_gnubg_gives_its_own_reason_for_not_starting(command, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "no" / "home"))
    ran = command("bench", "random", "--against", "gnubg", "--games", 2)
    assert (ran.status, ".gnubg" in ran.err) == (1, True)
