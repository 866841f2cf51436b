import os
import site
import socket
import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest
from samples import DATA, OPENING

from gammon.formats.fibs import write_board
from gammon.formats.pasted import read_situation
from gammon.rules.situation import Terms

MATCH = (DATA / "match.mat").read_text(encoding="utf-8")


def test_help_needs_neither_torch_nor_numba():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "selfplay", "--help"], capture_output=True, text=True
    )
    assert "train" in ran.stdout
    assert not {"torch", "numba", "numpy"} & {line.split()[-1] for line in ran.stderr.splitlines()}


@pytest.mark.skipif(not find_spec("triton"), reason="this build of torch has no Triton")
def test_the_exit_is_silent_when_torch_has_loaded_triton():
    program = "import triton; from selfplay.cli.main import main; main()"
    ran = subprocess.run([sys.executable, "-c", program, "--version"], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")


def test_the_version_and_the_short_help(command):
    assert command("--version").out == f"gammon {version('gammon')}\n"
    assert command("train", "-h") == command("train", "--help")


def test_an_xgid_without_its_prefix_is_not_taken_for_options(command):
    answer = command("hint", "-H-------------------h----:0:0:1:21:0:0:0:0:10", "--player", "club", "--json").json
    assert read_situation(answer["gnubg_id"]).board.tolist() == read_situation(answer["xgid"]).board.tolist()
    assert answer["plays"][0]["play"] == "1/off(2)"


def test_a_clone_that_is_not_installed_finds_its_networks():
    paths = os.pathsep.join([str(DATA.parents[1]), *site.getsitepackages()])  # -S leaves out an editable install
    program = [sys.executable, "-S", "-c", "import selfplay; print(selfplay.load_network('club').hidden)"]
    assert subprocess.check_output(program, env=os.environ | {"PYTHONPATH": paths}, text=True) == "(96, 48)\n"


@pytest.mark.parametrize(
    "position",
    [
        ["4HPwATDgc/ABMA", "31"],
        ["4HPwATDgc/ABMA", "cAkAAAAAAAAE", "3", "1"],
        ["4HPwATDgc/ABMA:cAkAAAAAAAAE", "1-3"],
        [f"{OPENING}:0:0:1:13:0:0:0:0:10"],
        [f"{OPENING[5:]}:0:0:1:31:0:0:0:7:10"],
    ],
)
def test_hint_ranks_plays(command, position):
    plays = command("hint", *position, "--player", "expert@1", "--json").json["plays"]
    assert (plays[0]["play"], len(plays)) == ("8/5 6/5", 5)
    assert [play["equity"] for play in plays] == sorted((play["equity"] for play in plays), reverse=True)


def test_hint_gives_the_cube_action_and_rollouts(command):
    cube = command("hint", "AQAAgAAAAAAAAA", "--player", "expert@1", "--rollout", 20, "--json").json["cube"]
    assert (cube["no_double"], cube["double_take"], cube["double_pass"]) == pytest.approx((0.5, 1, 1), abs=1e-5)
    assert (cube["rollout"]["no_double"]["equity"], cube["rollout"]["double_take"]["equity"]) == pytest.approx(
        (0.5, 1), abs=1e-4
    )
    (play,) = command(
        "hint",
        "4HPwATDgc/ABMA",
        "31",
        "--player",
        "expert",
        "--cubeless",
        "--top",
        1,
        "--rollout",
        60,
        "--seed",
        1,
        "--json",
    ).json["plays"]
    assert abs(play["rollout"]["equity"] - 0.16) < 0.03 + 2 * play["rollout"]["ci95"] < 0.3


def test_hint_in_words(command):
    assert "--rollout" in command("hint", "-h").out == command("hint", "4HPwATDgc/ABMA", "-h").out
    assert "no double, take" in command("hint", "4HPwATDgc/ABMA", "--player", "expert").out
    assert "no legal play" in command("hint", "4HPwATDg8+ADQA", "66", "--player", "expert").out


@pytest.mark.parametrize(
    "mistake",
    [
        ["nonsense"],
        ["4HPwATDgc/ABMA", "71"],
        ["4HPwATDgc/ABMA", "--player", "random"],
        [f"{OPENING}:0:0:1:00:0:0:0:64:10"],
        [f"{OPENING}:0:0:1:D:0:4:1:5:10"],
        [f"{OPENING}:1:-1:1:D:0:0:0:0:10"],
        [f"{OPENING}:0:0:1:D:0:0:0:0:10", "--cubeless"],
    ],
)
def test_hint_mistakes(command, mistake):
    assert command("hint", *mistake).status == 2


def test_analysis_finds_the_planted_mistakes(command):
    (match,) = command("analyze", DATA / "match.mat", "--player", "expert@1", "--json").json["matches"]
    zoe, south = match["players"]
    assert (match["length"], match["games"], zoe["name"]) == (3, 2, "Zoé")
    assert zoe["error_rate"] > south["error_rate"] > 0
    assert ("double", "no double") in [(mistake["chosen"], mistake["better"]) for mistake in zoe["mistakes"]]
    assert all(read_situation(mistake["xgid"]).decider == 0 for mistake in zoe["mistakes"])
    assert south["luck"] > 0 > zoe["luck"]


@pytest.mark.parametrize(("rules", "action"), [(0, "no double, take"), (2, "no double, beaver")])
def test_a_hint_names_a_beaver_where_it_is_allowed(command, rules, action):
    behind = f"XGID=-b---BD-B---eE---c-e----B-:0:0:-1:00:0:0:{rules}:0:10"
    cube = command("hint", behind, "--player", "expert", "--json").json["cube"]
    assert (cube["action"], cube["double_beaver"]) == (action, 2 * cube["double_take"] if rules else None)


def test_analysis_judges_beavers_where_they_are_allowed(command):
    def cube_mistakes(rows, tag=""):
        Path("money.mat").write_text(f"{tag}\n 0 point match\n Game 1\n a : 0     b : 0\n{rows}")
        (match,) = command("analyze", "money.mat", "--player", "expert", "--json").json["matches"]
        return {(m["chosen"], m["better"]): m["loss"] for p in match["players"] for m in p["mistakes"] if not m["dice"]}

    blitz = " 1) 31: 8/5 6/5    65: 13/7 13/8\n 2) 66: 24/18*(2) 13/7(2)    66:\n 3) Doubles => 2    "
    take = cube_mistakes(blitz + "Takes")["take", "pass"]
    assert cube_mistakes(blitz + "Beavers => 4")["beaver", "pass"] == pytest.approx(2 * (1 + take) - 1, abs=1e-4)
    behind = " 1) 21: 24/23 13/11    31: 8/5 6/5\n 2) Doubles => 2    Takes"
    plain, allowed = cube_mistakes(behind), cube_mistakes(behind, '; [Beaver "On"]')
    assert list(plain) == [("double", "no double")]
    assert allowed["double", "no double"] == pytest.approx(plain["double", "no double"] + allowed["take", "beaver"])


@pytest.mark.parametrize(
    ("tag", "doubles", "options", "mode", "assumed"),
    [
        ("", True, [], Terms(), ["jacoby"]),
        ("", True, ["--jacoby"], Terms(jacoby=True), []),
        ("", True, ["--no-cube", "--no-jacoby"], Terms(), []),
        ('; [Jacoby "Off"]', False, ["--jacoby"], Terms(), []),
        ("", False, [], Terms(), ["cube", "jacoby"]),
        ("", False, ["--no-cube"], Terms(cube=False), []),
        ("", False, ["--jacoby"], Terms(jacoby=True), []),
        ('; [CubeLimit "1"]', False, [], Terms(cube=False), []),
    ],
)
def test_rules_that_a_money_session_leaves_open_are_asked_for(command, tag, doubles, options, mode, assumed):
    game = MATCH[MATCH.index(" Game 1") : MATCH.index(" Game 2" if doubles else "  3) 66")]
    Path("money.mat").write_text(f"{tag}\n 0 point match\n\n{game}", encoding="utf-8")
    ran = command("analyze", "money.mat", "--player", "expert", "--json", *options)
    (match,) = ran.json["matches"]
    assert (match["mode"], match["assumed"], match["problems"]) == (str(mode), assumed, [])
    assert [rule for rule in ("cube", "jacoby") if f"--no-{rule}" in ran.err] == assumed


@pytest.mark.parametrize("arguments", ["4HPwATDgc/ABMA --match 5", "--match=5 4HPwATDgc/ABMA 43"])
def test_hint_names_an_option_that_it_lacks(command, arguments):
    ran = command("hint", *arguments.split())
    assert (ran.status, "no option --match" in ran.err) == (2, True)


def test_an_empty_match_file_gets_one_message(launch):
    Path("empty.mat").touch()
    _, err = launch("analyze", "empty.mat", "--player", "expert").communicate()
    assert (err.startswith("gammon: empty.mat"), err.count("\n")) == (True, 1)


def test_one_bad_file_does_not_stop_a_batch_and_names_stay_text(command):
    Path("odd.mat").write_text(MATCH.replace("Zoé", "\x1b[2J[red]Z").replace("13/9", "12/8"), encoding="utf-8")
    ran = command("analyze", "missing.mat", "odd.mat", "--player", "expert")
    assert ran.status == 2
    assert "missing.mat" in ran.err
    assert "game 1, line 7" in ran.err
    assert "?[2J[red]Z" in ran.out


def test_serve_listens_on_loopback(launch):
    server = launch("serve", "expert", "--port", 0)
    host, port = server.stdout.readline().split()[4].rstrip(";").split(":")
    start = read_situation("4HPwATDgc/ABMA")
    with socket.create_connection((host, int(port)), 60) as link:
        link.sendall(write_board(start.board, start.stakes).encode() + b"\n")
        assert (host, link.recv(99)) == ("127.0.0.1", b"roll\n")
    server.terminate()
    assert server.wait() == 143
