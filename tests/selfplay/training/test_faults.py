"""Real faults, on real processes."""

import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from samples import DATA
from training import OFTEN, TINY, metrics, same_weights, wait_for

from gammon import files
from selfplay.network.weights import history, read_weights
from selfplay.training.batched import BatchedTrainer

RUN = Path("run")


def test_a_run_that_was_stopped_and_killed_ends_as_an_unbroken_one(command, launch):
    arguments = ["--games", 5000, "--seed", 3, *TINY]
    for number in (signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGHUP):
        logged, trainer = len(metrics(RUN)), launch("train", RUN, *arguments, *OFTEN)
        wait_for(lambda logged=logged: len(metrics(RUN)) > logged, trainer)
        trainer.send_signal(number)
        out, err = trainer.communicate()
        assert "Warning" not in err
        if number != signal.SIGKILL:
            assert (trainer.returncode, "Traceback" in err) == (128 + number, False)
            assert f"gammon train {RUN}" in out
    with (RUN / "metrics.jsonl").open("a") as torn:
        torn.write('{"games": 99')
    assert command("train", RUN, *arguments).status == command("train", "unbroken", *arguments).status == 0
    assert same_weights(RUN, "unbroken")
    seconds = [line["seconds"] for line in metrics(RUN)]
    assert seconds == sorted(set(seconds))
    assert len({line["games"] for line in metrics(RUN)}) == len(seconds)


def test_a_live_run_refuses_a_second_trainer_but_can_be_read_and_outlives_its_pipe(command, launch):
    trainer = launch("train", RUN, "--minutes", 5, *TINY, *OFTEN)
    trainer.stdout.close()
    wait_for(lambda: len(metrics(RUN)) > 1, trainer)
    assert "another trainer" in command("train", RUN).err
    assert command("report", RUN).status == command("bench", RUN, "--games", 2, "--judge", "none").status == 0
    trainer.terminate()
    assert (trainer.wait(), trainer.stderr.read().count("Error")) == (143, 0)


@pytest.mark.parametrize("renamed", [True, False], ids=["renamed", "deleted"])
def test_a_trainer_never_writes_to_another_run_that_has_taken_its_name(command, monkeypatch, renamed):
    def contents(run):
        return {path.relative_to(run): path.read_bytes() for path in run.rglob("*.*")}

    def round_and_swap(trainer, index, progress, real=BatchedTrainer.round):
        if index == 1:
            RUN.rename("moved") if renamed else shutil.rmtree(RUN)
            shutil.copytree("other", RUN)
        return real(trainer, index, progress)

    command("train", "other", "--games", 1, "--seed", 7, *TINY)
    monkeypatch.setattr(BatchedTrainer, "round", round_and_swap)
    ran = command("train", RUN, "--games", 300, *TINY)
    assert contents(RUN) == contents(Path("other"))
    if renamed:
        assert (ran.status, f"gammon play {Path('moved').resolve()}" in ran.out) == (0, True)
        assert metrics(Path("moved"))[-1]["games"] >= 300
    else:
        assert (ran.status, "has been moved or deleted" in ran.err) == (1, True)


@pytest.mark.parametrize("file", ["weights", "checkpoint", "metrics", "best"])
def test_a_run_that_is_renamed_in_the_middle_of_a_save(command, monkeypatch, file):
    def write_and_rename(path, mode, content, real=files._write):
        real(path, mode, content)
        if content and path.parts[0] == RUN.name and path.parts[1].startswith(file):
            RUN.rename("moved")

    monkeypatch.setattr(files, "_write", write_and_rename)
    assert (command("train", RUN, "--games", 1, *TINY).status, RUN.exists()) == (0, False)
    (line,) = metrics(Path("moved"))
    assert line["games"] == read_weights("moved").games == read_weights("moved/best.safetensors").games
    assert not list(Path("moved").rglob("*.unfinished"))
    assert command("train", "moved", "--games", line["games"] + 1).status == 0


def test_a_live_run_outlasts_the_clearing_of_its_weights(command, monkeypatch):
    def clear_and_round(trainer, index, progress, real=BatchedTrainer.round):
        shutil.rmtree(RUN / "weights", ignore_errors=True)
        return real(trainer, index, progress)

    monkeypatch.setattr(BatchedTrainer, "round", clear_and_round)
    assert (command("train", RUN, "--games", 300, *TINY, *OFTEN).status, len(history(RUN))) == (0, 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full disk")
def test_a_full_disk_fails_a_result_but_not_a_run_that_only_logs_there(launch):
    with Path("/dev/full").open("w") as full:
        assert launch("train", RUN, "--games", 1, *TINY, stdout=full).wait() == 0
        bench = launch("bench", RUN, "--games", 2, "--judge", "none", "--json", stdout=full)
    assert (bench.wait(), "cannot write the output: No space" in bench.stderr.read()) == (1, True)


def test_a_report_that_cannot_be_written_leaves_the_old_picture(command, stored, launch):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(picture) // 2, len(picture) // 2))

    command("report", RUN)
    picture = (RUN / "report.png").read_bytes()
    report = launch("report", RUN, preexec_fn=little_room)
    assert (report.wait(), f"cannot write {RUN.resolve() / 'report.png'}" in report.stderr.read()) == (1, True)
    assert (RUN / "report.png").read_bytes() == picture


def test_a_report_is_written_through_a_link(command, stored):
    Path("link.png").symlink_to("real.png")
    command("report", RUN, "--output", "link.png")
    assert (Path("link.png").is_symlink(), Path("real.png").read_bytes()[1:4]) == (True, b"PNG")


@pytest.mark.parametrize("closed", [1, 2])
def test_a_closed_stream_is_no_failure(closed, launch):
    bench = launch("bench", "random", "--games", 2, within=["sh", "-c", f'exec "$@" {closed}>&-', "sh"])
    out, err = bench.communicate()
    assert (bench.returncode, "pipcount" in out, "Traceback" in err) == (0, closed == 2, False)


@pytest.fixture
def stored():
    shutil.copytree(DATA / "stored" / "run-1", RUN)
    return (RUN / "checkpoint.safetensors").read_bytes()


@pytest.fixture(scope="module")
def namespaces():
    """They give a process a disk of its own, or take away root's leave to write anywhere."""
    probe = ["unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", "/mnt"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("user namespaces are not available")


def assert_stopped_cleanly_and_can_go_on(trainer, cause, command):
    _, err = trainer.communicate()
    assert (trainer.returncode, "Traceback" in err) == (1, False)
    assert re.search(f"cannot write \\S*{RUN}\\S*: {cause}", err), err
    RUN.chmod(0o755)
    logged = metrics(RUN)
    ran = command("train", RUN, "--games", logged[-1]["games"] + 300)
    assert (ran.status, "damaged" in ran.err) == (0, False)
    assert metrics(RUN)[: len(logged) - 1] == logged[:-1]


@pytest.mark.usefixtures("namespaces", "stored")
def test_a_disk_that_fills_up(command, launch):
    size = 2 * sum(path.stat().st_size for path in RUN.rglob("*")) + 2**18
    on_small_disk = f"""
        mv {RUN} stored && mkdir {RUN} && mount -t tmpfs -o size={size} none {RUN} && cp -r stored/. {RUN}
        "$@"; status=$?
        cp -r {RUN} left && umount {RUN} && rmdir {RUN} && mv left {RUN} && exit $status"""
    within = ["unshare", "--map-root-user", "--mount", "sh", "-c", on_small_disk, "sh"]
    trainer = launch("train", RUN, "--games", 10**6, *OFTEN, within=within)
    assert_stopped_cleanly_and_can_go_on(trainer, "No space left", command)


@pytest.mark.usefixtures("namespaces", "stored")
def test_a_folder_that_turns_unwritable(command, launch):
    logged, trainer = len(metrics(RUN)), launch("train", RUN, "--games", 10**6, *OFTEN, within=["unshare", "--user"])
    wait_for(lambda: len(metrics(RUN)) > logged, trainer)
    RUN.chmod(0o555)
    assert_stopped_cleanly_and_can_go_on(trainer, "Permission denied", command)


def test_a_file_size_limit_leaves_the_checkpoint_intact(stored, launch):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(stored) // 2, len(stored) // 2))

    trainer = launch("train", RUN, "--games", metrics(RUN)[-1]["games"] + 9, preexec_fn=little_room)
    _, err = trainer.communicate()
    assert (trainer.returncode, "cannot write" in err, "Traceback" in err) == (1, True, False)
    assert (RUN / "checkpoint.safetensors").read_bytes() == stored


def test_a_suspension_is_not_charged(launch):
    trainer = launch("train", RUN, "--minutes", 5, *TINY, *OFTEN)
    wait_for(lambda: len(metrics(RUN)) > 2, trainer)
    trainer.send_signal(signal.SIGSTOP)
    time.sleep(4)
    before = metrics(RUN)
    trainer.send_signal(signal.SIGCONT)
    wait_for(lambda: len(metrics(RUN)) > len(before) + 1, trainer)
    assert metrics(RUN)[len(before) + 1]["seconds"] - before[-1]["seconds"] < 4


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-100], lambda data: data[:-100] + bytes([data[-100] ^ 4]) + data[-99:]]
)
def test_a_damaged_checkpoint_falls_back_to_the_one_before(command, stored, damage):
    games = metrics(RUN)[-1]["games"]
    command("train", RUN, "--games", games + 20)
    (RUN / "checkpoint.safetensors").write_bytes(damage((RUN / "checkpoint.safetensors").read_bytes()))
    shutil.copytree(RUN, "before")
    ran = command("train", RUN)
    assert (ran.status, "checkpoint before it" in ran.err) == (0, True)
    assert same_weights(RUN, "before")
    assert [path.read_bytes() for path in RUN.glob("set-aside/*")] == [history(Path("before"))[-1].read_bytes()]


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(("lost", "status"), [("checkpoint* metrics*", 2), ("checkpoint* metrics* best*", 0)])
def test_weights_outlive_the_loss_of_all_else(command, lost, status):
    *older, newest = history(RUN)
    weights = newest.read_bytes()
    for path in [*older, *(path for pattern in lost.split() for path in RUN.glob(pattern))]:
        path.unlink()
    assert command("train", RUN, "--games", 1).status == status
    assert weights in [path.read_bytes() for path in RUN.rglob(newest.name)]


def test_with_no_sound_checkpoint_nothing_is_overwritten(command, stored):
    (RUN / "checkpoint.safetensors").write_bytes(stored[:99])
    ran = command("train", RUN)
    assert (ran.status, "--init" in ran.err, read_weights(RUN).games > 0) == (2, True, True)


def test_a_diverged_run_never_replaces_good_weights(command, stored, monkeypatch):
    def poisoned(self, *arguments, sound=BatchedTrainer.round):
        self._learner.matrices[0][0] = float("nan")
        return sound(self, *arguments)

    monkeypatch.setattr(BatchedTrainer, "round", poisoned)
    good = read_weights(RUN).sha256
    ran = command("train", RUN, "--games", 10**6, *OFTEN)
    assert (ran.status, "diverged" in ran.err) == (1, True)
    assert (read_weights(RUN).sha256, (RUN / "checkpoint.safetensors").read_bytes()) == (good, stored)


SPY = """
import atexit, hashlib, os
from selfplay.cli.main import main
from selfplay.training.batched import BatchedTrainer as Trainer

def spied(self, index, progress, real=Trainer.round):
    counts = real(self, index, progress)
    arrays = self._acting.matrices[0].numpy(), self._actor.games.dice()
    digests = (hashlib.sha256(array.tobytes()).hexdigest() for array in arrays)
    print(*digests, file=open(f"rank{os.environ['RANK']}", "a"))
    return counts

Trainer.round = spied
main()
"""


def test_ranks_share_weights_but_not_dice_and_one_process_can_go_on(command):
    Path("spy.py").write_text(SPY)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    ran = subprocess.run(
        [*torchrun, "spy.py", "train", RUN, "--games=1500", *TINY], env=loopback, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    first, second = ([line.split() for line in Path(f"rank{rank}").read_text().splitlines()] for rank in range(2))
    assert all(ours[0] == theirs[0] and ours[1] != theirs[1] for ours, theirs in zip(first, second, strict=True))
    assert ran.stdout.count("The budget is spent") == 1
    assert command("train", RUN, "--games", 2000).status == 0
    assert metrics(RUN)[-1]["games"] >= 2000
