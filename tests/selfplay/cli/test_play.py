import re
import signal
from pathlib import Path

import pytest
from samples import OPENING

from gammon.formats.mat_reader import read_file
from gammon.rules.situation import Terms
from gammon.terminal import saves
from selfplay.network.weights import shipped


@pytest.fixture(autouse=True)
def quick_coach(monkeypatch):
    monkeypatch.setattr("selfplay.cli.play.ENGINE", "expert")


def test_a_whole_match_through_a_pipe(command):
    ran = command(
        "play", "expert", "--match", 3, "--seed", 1, typed="double\ntake\n\nhint\n1\n" * 250 + "export all.mat\n"
    )
    assert ran.status == 0
    for words in ("You double to 2", "and the match", "Your error rate", "--seed 1"):
        assert words in ran.out
    (match,) = read_file(Path("all.mat"))
    assert not match.problems
    assert match.record.games[-1].winner is not None


def test_the_same_command_resumes_on_the_exact_turn(command):
    def last_xgid(ran):
        return re.findall(r"XGID=\S+", ran.out)[-1]

    first = command("play", "casual", "--no-cube", typed="hint\n1\nhint\n1\nxgid\n")
    other = command("play", "casual", "--match", 5, typed="xgid\nquit\n")
    saved = re.search(r"--resume (\S+)", first.out)[1]
    assert last_xgid(command("play", "casual", "--no-cube", typed="xgid\n")) == last_xgid(first) != last_xgid(other)
    assert last_xgid(command("play", "--resume", saved, typed="xgid\n")) == last_xgid(first)
    assert last_xgid(command("play", "casual", "--no-cube", "--new", typed="xgid\n")) != last_xgid(first)


def test_a_resumed_game_tells_its_story_so_far(command):
    def story(ran):
        return re.findall(r"Game \d+|(?:You|casual) (?:\d\d: .*|resign|wins.*)", ran.out)

    first = command("play", "casual", "--no-cube", "--seed", 1, typed="hint\n1\nhint\n1\nresign\nyes\n")
    again = command("play", "--resume", Path(re.search(r"--resume (\S+)", first.out)[1]).name)
    assert story(again) == story(first)
    assert len(story(again)) > 5
    assert "Your error rate" in again.out


def test_the_list_leads_back_to_every_saved_game(command):
    assert "No game is saved" in command("play", "--list").out
    command("play", "casual", "--no-cube", "--seed", 1, typed="hint\n1\nresign\nyes\n")
    match = command("play", "random", "--match", 5, typed="xgid\n")
    (saves.folder() / "notes.json").write_text("{}")
    _, latest, earlier = (re.split("  +", line) for line in command("play", "--list").out.splitlines()[:-2])
    assert (latest[1:], earlier[1:]) == (["random", "5-point match", "unfinished"], ["casual", "cubeless", "finished"])
    assert re.search(r"XGID=\S+", match.out)[0] in command("play", "--resume", latest[0], typed="xgid\n").out


def test_a_saved_game_follows_an_opponent_that_has_moved(command):
    shipped()["club"].copy("mine.safetensors")
    first = command("play", "mine.safetensors", typed="xgid\n").out
    saved, xgid = re.search(r"--resume (\S+)", first)[1], re.search(r"XGID=\S+", first)[0]
    assert "leave out the player" in command("play", "club", "--resume", saved).err
    Path("mine.safetensors").rename("moved.safetensors")
    assert "mine.safetensors, which is gone" in command("play", "--resume", saved).err
    assert xgid in command("play", "moved.safetensors", "--resume", saved, typed="xgid\n").out
    assert xgid in command("play", "moved.safetensors", typed="xgid\n").out


def test_a_game_follows_an_opponent_whose_old_name_is_taken(command):
    shipped()["club"].copy("mine")
    saved = re.search(r"--resume (\S+)", command("play", "mine", "--seed", 3, typed="hint\n1\n").out)[1]
    Path("mine").rename("old")
    shipped()["casual"].copy("mine")
    assert "From here on it is against" in command("play", "old", "--resume", saved).out
    assert saves.load(Path(saved)).setup.opponent == str(Path("old").resolve())


def test_links_among_the_saved_games(command):
    saved = Path(re.search(r"--resume (\S+)", command("play", "random", "--seed", 3, typed="hint\n1\n").out)[1])
    real, events = saved.move(Path("synced.json").resolve()), len(saves.load(Path("synced.json")).events)
    saved.symlink_to(real)
    saved.with_name("dangling.json").symlink_to("nowhere")
    assert command("play", "random", typed="\nhint\n1\n").status == 0
    assert saved.is_symlink()
    assert len(saves.load(real).events) > events


def test_an_opponent_whose_name_cannot_be_stored_is_refused(command):
    ran = command("play", shipped()["club"].copy("caf\udce9"))
    assert (ran.status, "not UTF-8" in ran.err) == (2, True)


def test_any_name_of_the_opponent_resumes_the_game(command):
    shipped()["club"].copy("mine.safetensors")
    Path("folder").mkdir()
    for name in ("mine.safetensors", "folder/../mine.safetensors", "./mine.safetensors@0"):
        assert command("play", name).status == 0
    assert len(list(saves.every())) == 1


def test_a_pasted_position_puts_the_person_on_roll(command):
    ran = command("play", "random", "--from", f"{OPENING}:1:-1:-1:31:1:4:0:7:10", typed="8/3\n")
    assert "7-point match; X 4, O 1; cube 2, X's; X to play 31." in ran.out
    assert "5 pips, which these dice do not make" in ran.out


def test_no_double_is_pending_without_a_cube(command):
    assert "cubeless play" in command("play", "--no-cube", "--from", f"{OPENING}:0:0:1:D:0:0:0:0:10").err


def test_an_export_states_its_rules(command):
    command("play", "random", "--match", 5, typed="export mine.mat\n")
    assert read_file(Path("mine.mat"))[0].assumed == []


@pytest.mark.parametrize(
    ("start", "fits"),
    [
        (f"{OPENING}:0:0:1:31:1:3:0:5:10", True),
        (f"{OPENING}:0:0:1:31:1:4:1:5:10", True),
        (f"{OPENING}:0:0:1:31:0:0:1:1:10", True),
        (f"{OPENING}:0:0:1:31:1:4:0:5:10", False),
        (f"{OPENING}:0:0:1:33:0:0:0:5:10", False),
        (f"{OPENING}:0:0:1:00:0:0:0:5:10", False),
        (f"{OPENING}:1:1:1:31:0:0:0:5:10", False),
        ("XGID=-aa---E-C---dE---d-e----B-:0:0:1:31:0:0:0:5:10", False),
    ],
)
def test_a_set_position_is_exported_only_if_the_file_can_hold_it(command, start, fits):
    ran = command("play", "random", "--from", start, typed="resign\nyes\nexport mine.mat\n")
    assert (Path("mine.mat").exists(), "cannot hold" in ran.out) == (fits, not fits)


def test_a_cube_limit_holds_in_play_and_goes_into_the_export(command):
    at_the_limit = command("play", "random", "--from", f"{OPENING}:1:1:1:31:0:0:0:0:1", typed="double\n")
    assert "the cube is at its limit" in at_the_limit.out
    command("play", "random", "--from", f"{OPENING}:0:0:1:31:0:0:0:0:3", typed="resign\nyes\nexport mine.mat\n")
    assert read_file(Path("mine.mat"))[0].record.terms == Terms(limit=8)


@pytest.mark.parametrize("seed", range(4))
def test_resigned_games_read_back_here_and_in_gnubg(command, ask_gnubg, seed):
    command("play", "random", "--match", 2, "--no-cube", "--seed", seed, typed="resign\nyes\n\n" * 2 + "export a.mat\n")
    (match,) = read_file(Path("a.mat"))
    assert (match.problems, [(game.winner, game.points) for game in match.record.games]) == ([], [(0, 1), (0, 1)])
    assert "random 2, you 0" in ask_gnubg("import mat a.mat\nshow score\n")


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ("0:0:1:31:0:0:0:5", "before you roll"),
        ("0:0:1:31:1:4:1:5", "the Crawford game"),
        ("1:-1:1:31:0:0:0:5", "not yours"),
        ("1:1:1:31:3:0:0:5", "already gives you the match"),
        ("12:1:1:31:0:0:0:0", "at its limit"),
    ],
)
def test_a_refused_double_says_why(command, state, reason):
    assert reason in command("play", "random", "--from", f"{OPENING}:{state}:10", typed="double\n").out


@pytest.mark.parametrize("before", ["", "31\n8/5 6/5\n", "31\nresign\n"])
def test_the_board_is_shown_at_any_prompt(command, before):
    arguments = "play", "club", "--own-dice", "--new"
    without, asked = (command(*arguments, typed=before + last).out for last in ("", "board\n"))
    assert asked.count("cube 1") == without.count("cube 1") + 1


@pytest.mark.parametrize(
    ("typed", "points", "explained"),
    [("resign", 4, True), ("resign single", 4, True), ("resign a gammon", 4, False), ("resign Backgammon", 6, False)],
)
def test_a_resignation_of_a_named_size(command, typed, points, explained):
    start = "XGID=--BCCC-A-B--A-------abbc--:1:-1:1:00:0:0:0:0:10"
    out = command("play", "club", "--own-dice", "--from", start, typed=f"{typed}\nyes\n").out
    assert (f"club wins {points} points" in out, "more than a single game" in out) == (True, explained)


def test_ctrl_c_saves(launch):
    game = launch("play", "random", "--plain", stdin=-1)
    while "cube 1" not in game.stdout.readline():
        assert game.poll() is None
    game.send_signal(signal.SIGINT)
    assert game.wait() == 130
    assert Path(re.search(r"--resume (\S+)", game.stdout.read())[1]).is_file()


def test_a_game_is_open_in_one_terminal_at_a_time(command, launch):
    command("play", "random", "--seed", 1)
    idle = launch("play", "random", "--plain", stdin=-1)
    while "cube 1" not in idle.stdout.readline():
        assert idle.poll() is None
    ((path, saved),) = saves.every()
    for arguments in (["random"], ["--resume", path.name], ["--resume", path]):
        ran = command("play", *arguments, typed="\nhint\n1\n")
        assert (ran.status, "open in another terminal" in ran.err) == (2, True)
    assert list(saves.every()) == [(path, saved)]
    assert command("play", "random", "--new").status == 0
    idle.kill()
    idle.communicate()
    assert command("play", "--resume", path).status == 0


def test_the_command_to_go_on_keeps_the_tutor(command):
    assert command("play", "beginner", "--seed", 1, typed="tutor\nquit\n").out.endswith(" --tutor\n")
