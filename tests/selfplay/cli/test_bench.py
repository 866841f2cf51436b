import errno
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from samples import DATA

from gammon.errors import InputError, RunError
from gammon.formats import mat_writer
from gammon.formats.mat_reader import read_file
from selfplay.arena.bench import Conditions, Encounter
from selfplay.network.weights import history, shipped

QUICK = ["--judge", "expert", "--seed", 1, "--device", "cpu"]


def test_by_default_against_both_baselines(command):
    results = command("bench", "expert", "--games", 50, "--json", *QUICK).json["results"]
    assert [(r["player"], r["opponent"], r["games"]) for r in results] == [
        ("expert", "random", 50),
        ("expert", "pipcount", 50),
    ]
    for result in results:
        assert result["ppg"] > 2 > result["ci95"]
        assert result["win_rate"] > 0.95
        assert (result["mode"], result["seed"], len(result["player_facts"]["sha256"])) == ("cubeless", 1, 64)


def test_luck_is_taken_out_wherever_that_helps(command):
    opponents = ["--against", "random", "--against", "club"]
    lopsided, close = command("bench", "expert", *opponents, "--games", 20, "--seed", 1, "--json").json["results"]
    assert (lopsided["ppg"], lopsided["ci95"]) == (lopsided["raw_ppg"], lopsided["raw_ci95"])
    assert close["ci95"] < close["raw_ci95"] / 3


def test_the_thread_count_changes_nothing(command):
    arguments = ["bench", "casual", "--against", "pipcount", "--precision", 0.1, "--json", *QUICK]
    one, two = (command(*arguments, "--threads", threads).json for threads in (1, 2))
    assert one == two
    assert one["results"][0]["ci95"] <= 0.1


def test_the_sequential_test_and_error_rates(command):
    arguments = ["bench", "expert", "--against", "beginner", "--test", *QUICK]
    assert "expert is stronger than beginner" in command(*arguments).out
    (result,) = command(*arguments, "--games", 10, "--referee", "expert", "--json").json["results"]
    assert result["test"]["verdict"] == "undecided"
    assert result["errors"]["rate"] == 0 < result["opponent_errors"]["rate"]


def test_a_whole_run_and_its_report(command):
    shutil.copytree(DATA / "stored" / "run-1", "run")
    command("train", "run", "--games", 4000)
    ladder = command("bench", "run", "--history", "--against", "expert", "--games", 40, "--json", *QUICK).json["ladder"]
    assert [rung["anchor"] for rung in ladder] == [True] + [False] * len(history(Path("run")))
    assert all(rung["rating"] < 0 < rung["ci95"] for rung in ladder[1:])
    ran = command("report", "run", DATA / "stored" / "run-1")
    assert (ran.status, Path("run/report.png").read_bytes()[1:4]) == (0, b"PNG")


def test_ctrl_c_prints_what_is_known(command, monkeypatch):
    monkeypatch.setattr(Conditions, "settled", lambda *_: signal.raise_signal(signal.SIGINT))
    ran = command("bench", "random", "--games", 10**6, "--judge", "none")
    assert (ran.status, "random  random" in ran.out) == (130, True)


def test_ctrl_c_while_games_are_being_saved_loses_nothing(command, monkeypatch):
    def interrupted(record, real=mat_writer.write_match):
        signal.raise_signal(signal.SIGINT)
        return real(record)

    monkeypatch.setattr(mat_writer, "write_match", interrupted)
    ran = command("bench", "random", "--match=1", "--games=3", "--save=out", "--json")
    (result,) = json.loads(ran.out)["results"]
    assert (ran.status, result["saved"]) == (130, sorted(map(str, Path("out").iterdir())))
    assert [len(read_file(Path(name))) for name in result["saved"]] == [1, 1, 1]


@pytest.mark.parametrize(("fault", "status"), [(RunError, 1), (OSError, 1), (InputError, 2)])
def test_a_lost_opponent_leaves_the_figures_so_far(command, monkeypatch, fault, status):
    def play(encounter, *arguments, real=Encounter.play):
        if encounter.names[1] == "pipcount":
            raise fault("it stopped answering")
        real(encounter, *arguments)

    monkeypatch.setattr(Encounter, "play", play)
    ran = command("bench", "random", "--games=4", "--json")
    document = json.loads(ran.out)
    assert (ran.status, "stopped answering" in ran.err, document["complete"]) == (status, True, False)
    assert [(result["opponent"], result["games"]) for result in document["results"]] == [("random", 4)]


def test_a_ladder_names_its_seeds_and_files_and_invents_no_interval(command):
    shutil.copytree(DATA / "stored" / "run-1", "run")
    out = command(
        "bench", "run", "--history", "--against=club", "--against=casual", "--games=1", "--save=out", *QUICK
    ).out
    assert "seed 1, and one more for each pairing" in out
    assert f"against casual are in {Path('out', '00002.mat')}" in out
    assert not re.search(r"± \d", out)


@pytest.mark.parametrize(
    "mistake",
    [
        ["nobody"],
        ["~nobody.here"],
        ["~nobody.here", "--history"],
        ["expert", "--referee", "expert", "--cube"],
        ["expert@9"],
        ["random@1"],
        ["expert", "--games", 0],
        ["expert", "--jacoby"],
        ["expert", "--match", 26],
        ["."],
        ["expert", "--history"],
        ["expert", "--referee", "random"],
        ["expert", "--judge", "random"],
        ["expert", "--precision", "nan"],
        ["expert", "--margin", 0.2],
    ],
    ids=str,
)
def test_mistakes(command, mistake):
    ran = command("bench", *mistake)
    assert (ran.status, ran.out, bool(ran.err)) == (2, "", True)


@pytest.mark.usefixtures("gnubg")
def test_gnubg_against_itself(command):
    (result,) = command("bench", "gnubg", "--against", "gnubg", "--games", 300, "--json", *QUICK).json["results"]
    assert abs(result["ppg"]) < result["ci95"] * 1.5
    assert 0.2 < result["gammon_rate"] + result["gammon_loss_rate"] < 0.36
    assert result["opponent_facts"]["gnubg"][0].isdigit()
    assert "gnubg" not in subprocess.run(["pgrep", "-lP", str(os.getpid())], capture_output=True, text=True).stdout


@pytest.mark.parametrize("mode", [[], ["--cube", "--jacoby"], ["--match", 5]], ids=str)
def test_saved_games_read_back_here_and_in_gnubg(command, ask_gnubg, mode):
    (result,) = command(
        "bench", "expert", "--against", "gnubg", "--games", 6, "--save", "out", "--json", *mode, *QUICK
    ).json["results"]
    matches = [read_file(path)[0] for path in sorted(Path("out").iterdir())]
    assert not any(match.problems for match in matches)
    games = [match.record.games[-1] for match in matches] if "--match" in mode else matches[0].record.games
    assert sum(game.winner == 0 for game in games) == round(6 * result["win_rate"])
    script = "set confirm default yes\nset display off\n" + "".join(
        f'import mat "{path}"\n' for path in Path("out").iterdir()
    )
    printed = ask_gnubg(script).lower()
    assert not any(word in printed for word in ("warning", "unrecognised", "invalid", "doesn't"))


def test_games_are_saved_only_to_a_folder(command):
    Path("games.mat").write_text("mine")
    ran = command("bench", "random", "--games", 2, "--save", "games.mat")
    assert (ran.status, "takes a folder" in ran.err, Path("games.mat").read_text()) == (2, True, "mine")


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_a_report_takes_a_name_that_its_font_lacks(command):
    shutil.copytree(DATA / "stored" / "run-1", "试验")
    assert command("report", "试验").status == 0


def test_two_commands_save_to_one_folder(command, monkeypatch):
    def meanwhile(record, real=mat_writer.write_match):
        monkeypatch.setattr(mat_writer, "write_match", real)
        assert command("bench", "pipcount", "--against=random", "--match=1", "--games=3", "--save=out").status == 0
        return real(record)

    monkeypatch.setattr(mat_writer, "write_match", meanwhile)
    assert command("bench", "random", "--against=pipcount", "--match=1", "--games=3", "--save=out").status == 0
    firsts = sorted(read_file(path)[0].record.names[0] for path in Path("out").iterdir())
    assert firsts == ["pipcount"] * 9 + ["random"] * 3


def test_results_are_shown_although_they_cannot_be_saved(command, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    ran = command("bench", "random", "--games=2", "--save=out")
    assert (ran.status, "points/game" in ran.out, "No space left" in ran.err) == (1, True, True)
    assert not list(Path("out").iterdir())


def test_no_interval_is_narrower_than_its_games_allow(command):
    (result,) = command("bench", "expert", "--against=random", "--match=5", "--games=20", "--seed=1", "--json").json[
        "results"
    ]
    assert (result["ppg"], result["ci95"]) == (1, pytest.approx(0.337, abs=1e-3))  # a win rate of 83.2% or more
    assert "± ? thousandths" in command("bench", "club", "--games=1", "--referee=expert").out


def test_a_run_in_progress_is_one_network_in_all_its_pairings(command, monkeypatch):
    def play_and_train_on(encounter, *arguments, real=Encounter.play):
        real(encounter, *arguments)
        shipped()["club"].copy("run/weights/2.safetensors")

    Path("run/weights").mkdir(parents=True)
    shipped()["beginner"].copy("run/weights/1.safetensors")
    monkeypatch.setattr(Encounter, "play", play_and_train_on)
    options = ["--against", "casual", "--against", "casual", "--judge", "run", "--games", 4, "--json"]
    first, second = command("bench", "run", *options).json["results"]
    assert first == second
