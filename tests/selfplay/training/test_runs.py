"""`gammon train` as users run it."""

import re
import shutil
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numba.core.compiler_lock import global_compiler_lock
from samples import DATA, positions
from training import OFTEN, TINY, metrics

import selfplay
from selfplay.arena.metrics import against_strongest, best_line, read_metrics
from selfplay.network.network import Network
from selfplay.network.weights import history, pack_weights, read_weights, shipped
from selfplay.training.batched import BatchedTrainer
from selfplay.training.checkpoint import Checkpoint, Totals
from selfplay.training.recipe import Recipe, read_settings
from selfplay.training.run_directory import RunDirectory

RUN = Path("run")


def test_it_learns_and_says_what_to_do_next(command):
    ran = command("train", "--games", 6000, *TINY, "--set", "opponent=beginner", "--set", "rare_starts=0.05")
    run = Path("runs/default")
    last = metrics(run)[-1]
    assert ran.status == 0
    assert f"gammon play {run}" in ran.out
    assert [result["opponent"] for result in last["results"]] == ["random", "pipcount", "beginner"]
    assert all(result["win_rate"] > 0.9 and result["ci95"] > 0 for result in last["results"][:2])
    assert 6000 <= last["games"] == read_weights(run).games
    assert read_weights(run / "best.safetensors").games == last["games"]


def test_a_larger_budget_extends_a_run_and_the_same_one_does_nothing(command):
    command("train", RUN, "--games", 200, *TINY)
    first = metrics(RUN)
    assert command("train", RUN).status == 0
    assert metrics(RUN) == first
    ran = command("train", RUN, "--games", 400, "--set", "lambda=0.5", "--set", "hidden=40-16")
    assert "lambda = 0.5" in ran.err
    assert metrics(RUN)[: len(first)] == first
    assert metrics(RUN)[-1]["seconds"] > first[-1]["seconds"]
    assert (read_weights(RUN).recipe["lambda"], read_weights(RUN).network.hidden) == (0.5, (40, 16))


def test_a_new_budget_that_is_already_spent_is_refused_and_the_advice_extends_the_run(command):
    advice = command("train", RUN, "--games", 1, *TINY, "--set", "turns=500").out.split("Train it on:")[1].split()[1:]
    recipe, games = (RUN / "recipe.toml").read_text(), metrics(RUN)[-1]["games"]
    ran = command("train", RUN, "--games", 2)
    assert (ran.status, f"{games:,} games already" in ran.err, (RUN / "recipe.toml").read_text()) == (2, True, recipe)
    assert command(*advice).status == 0
    assert metrics(RUN)[-1]["games"] > games


def test_a_changed_recipe_is_never_silently_ignored(command):
    command("train", RUN, "--games", 1, *TINY, "--set", "lambda=0.5")
    assert "lambda has its default" in command("train", RUN, "--recipe", "default", *TINY).err
    edited = (RUN / "recipe.toml").read_text().replace('# activation = "silu"', 'activation = "relu"')
    (RUN / "recipe.toml").write_text(edited)
    assert "this run has activation = 'silu'" in command("train", RUN).err


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: f"# My notes on the run with the wider network, from last Tuesday\n{text}".encode(),
        lambda text: f"{text}\n  # My notes\n".replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("# My notes\n" + text.partition("\n")[2]).encode(),
        lambda text: re.sub("(?m)^games = .*", r"\g<0>  # My notes", text).encode(),
        lambda text: text.replace("# lambda = 0.7", "lambda = 0.5 # My notes").encode(),
        lambda text: f"{text}# lambda = 0.3 was worse # My notes".encode(),
    ],
)
def test_a_recipe_edited_by_hand_resumes_and_keeps_its_notes(command, edit):
    shutil.copytree(DATA / "stored" / "run-1", RUN)
    recipe = RUN / "recipe.toml"
    recipe.write_bytes(edit(recipe.read_text()))
    assert command("train", RUN, "--games", metrics(RUN)[-1]["games"] + 1).status == 0
    rewritten = recipe.read_text()
    assert command("train", RUN).status == 0
    assert (recipe.read_text(), rewritten.count("# My notes")) == (rewritten, 1)


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ("# lambda = 0.7", "# lambda = 0.3\n# lambda = 0.7", "# lambda = 0.3"),
        ("# lambda = 0.7", "lambda = 0.5\n# lambda = 0.7", "# lambda = 0.7"),
        ("# learning_rate = .*", "\\g<0>\n# learning_rate = 0.5", "# learning_rate = 0.5"),
        ("# learning_rate = .*", "# learning_rate = 0.5\n\\g<0>", "# learning_rate = 0.5"),
        ("# tensorboard = .*", "\\g<0>\n# seed7 = diverged", "# seed7 = diverged"),
        ("# tensorboard = .*", "\\g<0>\n# hidden = [9, 9]", "# hidden = [9, 9]"),
        ("games = .*", "\\g<0>  # for table 2", "# for table 2"),
    ],
)
def test_notes_that_look_like_settings_outlast_a_new_budget(command, old, new, note):
    command("train", RUN, "--games", 1, *TINY)
    recipe = RUN / "recipe.toml"
    recipe.write_text(re.sub(f"(?m)^{old}$", new, recipe.read_text()))
    assert command("train", RUN, "--minutes", metrics(RUN)[-1]["seconds"] / 60 + 0.002).status == 0
    rewritten = recipe.read_text()
    assert command("train", RUN).status == 0
    assert (recipe.read_text(), rewritten.count(note), rewritten.count("# turns = 4")) == (rewritten, 1, 1)


@pytest.mark.parametrize("name", ["./club", "./gnubg", "./-x"])
def test_the_advice_names_the_run_and_no_other_player(command, name):
    assert f"gammon bench {name} --against" in command("train", name, "--games", 1, *TINY).out


def test_a_run_goes_on_without_its_recipe(command):
    shutil.copytree(DATA / "stored" / "run-1", RUN)
    settings = read_settings(RUN / "recipe.toml")
    (RUN / "recipe.toml").unlink()
    assert command("train", RUN).status == 0
    assert read_settings(RUN / "recipe.toml") == settings


def test_the_best_weights_outlive_a_cleared_folder(command):
    shutil.copytree(DATA / "stored" / "run-1", RUN)
    shutil.copy(history(RUN)[-1], RUN / "best.safetensors")
    shutil.rmtree(RUN / "weights")
    best = read_weights(RUN)
    ran = command("train", RUN, "--games", best.games + 300, "--set=learning_rate=10")
    assert f"stronger after {best.games:,} games" in ran.out
    assert read_weights(RUN / "best.safetensors").sha256 == best.sha256


@pytest.mark.parametrize("version", [2, 10])
def test_a_newer_run_is_refused(command, version):
    shutil.copytree(DATA / "stored" / "run-1", RUN)
    (RUN / "recipe.toml").write_text((RUN / "recipe.toml").read_text().replace("format 1", f"format {version}"))
    assert "newer gammon" in command("train", RUN).err


@pytest.mark.parametrize("ending", ["", "\r\n", "\n\n \n", '\n{"games": 9'])
def test_metrics_may_end_as_an_editor_or_a_kill_leaves_them(ending):
    shutil.copytree(DATA / "stored" / "run-1", RUN)
    lines, path = metrics(RUN), RUN / "metrics.jsonl"
    path.write_text(path.read_text().rstrip() + ending)
    assert read_metrics(RUN) == lines


def test_faster_hardware_widens_a_run_only_with_a_new_budget(command, monkeypatch):
    quick = ["--set=opponent=", "--set=batch=64", "--set=parallel_games=64"]
    assert f"{RUN} --minutes 0.0" in (out := command("train", RUN, "--minutes=0.01", "--threads=1", *quick).out)
    assert out.endswith(" --threads 1\n")
    monkeypatch.setattr("selfplay.training.sizing._cores", lambda *_: 50)
    assert "grows" not in command("train", RUN).err
    assert "grows" in command("train", RUN, "--minutes", metrics(RUN)[-1]["seconds"] / 60 + 0.005).err


def test_a_refusal_announces_no_change_and_names_the_opponent(command):
    shutil.copytree(DATA / "stored" / "run-1", RUN)
    ran = command("train", RUN, "--games", 9999, "--set=lambda=0.1", "--set=opponent=gone")
    assert (ran.status, "From here on" in ran.err, "--set opponent=" in ran.err) == (2, False, True)


def test_a_run_keeps_its_opponent_in_another_folder_and_its_weights_do_not_name_it(command, monkeypatch):
    run = RUN.absolute()
    shipped()["club"].copy("rival")
    command("train", run, "--games", 300, *TINY, "--set=opponent=rival")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    shipped()["beginner"].copy("rival")
    assert command("train", run, "--games", 900).status == 0
    assert {line["results"][-1]["sha256"] for line in metrics(run) if line["results"]} == {read_weights("club").sha256}
    assert b"rival" not in history(run)[-1].read_bytes()


def test_a_finished_run_grows_only_with_its_budget(command):
    command("train", RUN, "--games", 300, *TINY)
    assert "grows" not in command("train", RUN, "--set=hidden=64-32").err
    assert "grows" in command("train", RUN, "--games", 900).err
    assert read_weights(RUN).network.hidden == (64, 32)


def test_a_budget_in_minutes(command):
    assert command("train", RUN, "--minutes", 0.005, *TINY).status == 0
    assert metrics(RUN)[-1]["seconds"] >= 0.3


def test_growing_keeps_what_was_learned(network):
    wider = Recipe(hidden=tuple(width + 8 for width in network.hidden), pruner=48)
    grown, (boards, dice) = Network(Checkpoint(network.matrices).fitted(wider).matrices), positions(network, 32)
    assert grown.evaluate(boards) == pytest.approx(network.evaluate(boards), abs=1e-5)
    assert np.array_equal(*(each.shortlist(boards, dice, 1, 0).boards for each in (grown, network)))


def test_starting_from_weights_is_explicit(command):
    command("train", RUN, "--games", 1, "--init", "expert", "--set", "opponent=", "--set", "parallel_games=64")
    assert metrics(RUN)[-1]["results"][0]["win_rate"] > 0.97


def test_starting_weights_are_kept_by_a_run_that_dies_at_once(command, network, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(BatchedTrainer, "round", lambda *_: sys.exit(137))
        assert command("train", RUN, "--games", 1, "--init", "expert", "--set", "opponent=").status == 137
    assert command("train", RUN, "--set", "parallel_games=64").status == 0
    assert read_weights(RUN).network.hidden == network.hidden
    assert metrics(RUN)[-1]["results"][0]["win_rate"] > 0.97


def test_a_short_run_does_not_undo_the_long_one_that_it_starts_from(command, network):
    Path("veteran.safetensors").write_bytes(pack_weights(network, 10**7, 1.0, {}))
    command("train", RUN, "--games", 300, "--init", "veteran.safetensors", *TINY, "--set", "hidden=96-48")
    boards, weights = positions(network, 200)[0], read_weights(RUN)
    assert weights.network.evaluate(boards) == pytest.approx(network.evaluate(boards), abs=0.002)
    assert (weights.games, weights.all_games) == (metrics(RUN)[-1]["games"], 10**7 + weights.games)


@pytest.mark.parametrize("recipe", [Recipe(games=400), Recipe(minutes=4)])
def test_inherited_games_count_as_budget_already_spent(recipe):
    assert Totals(games=100, seconds=60).maturity(recipe) == 0.25
    assert Totals(games=100, seconds=60, inherited=600).maturity(recipe) == 0.7


@pytest.mark.parametrize("change", ["--seed=9", "--set=hidden=8-8", "--set=features=tesauro"])
def test_a_change_that_cannot_be_made_is_refused(command, change):
    shutil.copytree(DATA / "stored" / "run-1", RUN)
    before = (RUN / "recipe.toml").read_text()
    assert command("train", RUN, "--games", 9999, change).status == 2
    assert (RUN / "recipe.toml").read_text() == before


@pytest.mark.parametrize(
    "mistake",
    [
        "--set=lamda=1",
        "--set=opponent=nobody",
        "--recipe=none",
        "--init=nothing",
        "--set=learner=online",
        "--recipe=polish",
        "--set=learner=pruner",
        "--set=exploration=0.1",
        "--set=teacher=club",
    ],
)
def test_a_mistake_is_named_before_anything_is_written(command, mistake):
    ran = command("train", RUN, mistake)
    assert (ran.status, RUN.exists(), ran.err.startswith("gammon: ")) == (2, False, True)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_a_missing_gpu(command):
    ran = command("train", "--device", "cuda")
    assert (ran.status, "cannot use --device cuda" in ran.err) == (2, True)


def test_a_gpu_without_the_extra_is_explained(command, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("selfplay.network.devices.find_spec", lambda _name: None)
    for device, status in (("cuda", 2), ("auto", 0)):
        ran = command("bench", "random", "--games", 2, "--device", device)
        assert (ran.status, "pip install '.[cuda]'" in ran.err) == (status, True)


def test_a_week_of_suspension_does_not_spend_the_budget(command, monkeypatch):
    asleep, clock = [], time.monotonic

    def sleepy(self, index, progress, real=BatchedTrainer.round):
        asleep.extend([7 * 86400] * (index == 5))
        return real(self, index, progress)

    clocks = SimpleNamespace(monotonic=lambda: clock() + sum(asleep), process_time=lambda: 0)
    monkeypatch.setattr("selfplay.training.clock.time", clocks)
    monkeypatch.setattr(BatchedTrainer, "round", sleepy)
    command("train", RUN, "--games", 300, *TINY)
    assert asleep
    assert metrics(RUN)[-1]["seconds"] < 3600


@pytest.mark.parametrize(("pause", "charged"), [(nullcontext(), True), (global_compiler_lock, False)])
def test_a_long_first_round_is_charged_unless_it_was_compiling(command, monkeypatch, pause, charged):
    def long(self, index, progress, real=BatchedTrainer.round):
        with pause:
            extra.append(1000 * (index == 0))
        return real(self, index, progress)

    def clock():
        return time.monotonic() + sum(extra)

    extra = []
    monkeypatch.setattr("selfplay.training.clock.time", SimpleNamespace(monotonic=clock, process_time=clock))
    monkeypatch.setattr(BatchedTrainer, "round", long)
    command("train", RUN, "--games", 1, *TINY)
    assert (metrics(RUN)[-1]["seconds"] > 1000) == charged


def test_a_folder_of_other_files_is_left_alone(command):
    RUN.mkdir()
    (RUN / "recipe.toml").write_text("lambda = 1")
    assert "not a run directory" in command("train", RUN).err
    assert [path.name for path in RUN.iterdir()] == ["recipe.toml"]


def test_a_version_1_run_still_resumes(command):
    shutil.copytree(DATA / "stored" / "run-1", RUN)
    before = metrics(RUN)
    assert command("train", RUN, "--games", before[-1]["games"] + 50).status == 0
    assert metrics(RUN)[:-1] == before
    assert metrics(RUN)[-1]["results"][0]["win_rate"] > 0.9


def line(games, ppg, ci95=0.01):
    result = {"opponent": "default", "plies": 0, "ppg": ppg, "ci95": ci95}
    return {"games": games, "seconds": games, "results": [result]}


def test_against_a_baseline_only_lost_games_count_against_the_newest():
    def against_pipcount(games, ppg, ci95, win_rate):
        result = {"opponent": "pipcount", "ppg": ppg, "ci95": ci95, "win_rate": win_rate, "win_rate_ci95": 0.03}
        return {"games": games, "seconds": games, "results": [result]}

    lines = [against_pipcount(1, 3.0, 0, 1.0), against_pipcount(2, 2.9, 0.035, 0.998), against_pipcount(3, 1, 0.3, 0.7)]
    assert best_line(lines)["games"] == 2


def test_the_best_is_the_newest_unless_it_is_clearly_worse():
    assert best_line([line(1, -0.10), line(2, -0.11)])["games"] == 2
    assert best_line([line(1, -0.10), line(2, -0.11), line(3, -0.3)])["games"] == 2


def test_a_new_opponent_does_not_make_ruined_weights_the_best():
    def against(games, opponent, win_rate):
        baseline = {"opponent": "pipcount", "win_rate": win_rate, "win_rate_ci95": 0.03}
        return {"games": games, "results": [baseline, {"opponent": opponent, "plies": 0, "ppg": -games, "ci95": 0.1}]}

    assert best_line([against(1, "club", 0.99), against(2, "expert", 0.5)])["games"] == 1
    assert best_line([against(1, "club", 0.99), against(2, "expert", 0.98)])["games"] == 2


def test_results_are_compared_by_the_opponents_weights_and_not_its_name():
    lines = [line(1, 0.3), line(2, -0.1), line(3, -0.1)]
    for one, facts in zip(lines, [("rival", "a"), ("rival", "b"), ("moved", "b")], strict=True):
        one["results"][0].update(zip(("opponent", "sha256"), facts, strict=True))
    assert best_line(lines)["games"] == 3
    assert [one["games"] for one, _ in against_strongest(lines)] == [2, 3]


def test_a_week_of_weights_thins_out_but_keeps_the_best_and_the_newest(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    directory = RunDirectory(RUN)
    (RUN / "weights").mkdir(parents=True)
    directory.rewind(0)
    for games in range(1, 601):
        directory.weights_path(games).write_text(str(games))
        directory.record(line(games, 0 if games == 333 else -1))
    kept = [int(path.stem) for path in history(RUN)]
    assert len(kept) < 50
    assert {333, 598, 599, 600} <= set(kept)
    assert (RUN / "best.safetensors").read_text() == "333"


def test_a_run_that_is_not_learning_says_so(command, monkeypatch):
    monkeypatch.setattr("selfplay.cli.progress.PATIENCE_SECONDS", 0)
    assert "not learning" in command("train", RUN, "--games", 1, *TINY, *OFTEN, "--set", "learning_rate=1e-9").err
    assert np.isfinite(selfplay.load_network(RUN).matrices[0].numpy()).all()
