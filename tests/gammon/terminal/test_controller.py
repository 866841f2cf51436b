from pathlib import Path

import pytest
from samples import DATA, OPENING

import selfplay
from gammon.errors import InputError
from gammon.formats.mat_reader import read_file
from gammon.formats.pasted import read_situation
from gammon.formats.situation_ids import to_xgid
from gammon.players.advice import ranked_plays
from gammon.players.search import Search
from gammon.rules.situation import Terms
from gammon.terminal import saves
from gammon.terminal.coach import Coach
from gammon.terminal.controller import Controller
from gammon.terminal.game import COMPUTER, Game, Setup

TO_PLAY_31, DOUBLED = f"{OPENING}:0:0:1:31:0:0:0:0:10", f"{OPENING}:0:0:-1:D:0:0:0:0:10"


@pytest.fixture
def start(network):
    def controller(xgid=None, tutor=False, own_dice=False):
        game = Game(Setup("expert", Terms(), xgid, own_dice), seed=4)
        return Controller(game, Path("saved.json"), Search(network), Coach(Search(network)), tutor)

    return controller


def tell(controller, *commands):
    for typed in commands:
        controller.command(typed)
        while controller.phase == "busy":
            controller.step()
    return "\n".join(message.text for message in controller.take_messages())


def test_undo_keeps_the_dice_and_no_play_changes_them(start):
    controller = start(TO_PLAY_31)
    tell(controller, "8/5 6/5")
    reply = controller.game.current.actions[1].situation.dice
    tell(controller, "undo")
    assert to_xgid(controller.game.situation) == TO_PLAY_31
    assert "nothing to undo" in tell(controller, "undo")
    tell(controller, "24/20")
    assert controller.game.current.actions[1].situation.dice == reply


def test_hints_are_played_by_number(start):
    controller = start(TO_PLAY_31)
    assert "type hint" in tell(controller, "1")
    assert "1. 8/5 6/5" in tell(controller, "hint")
    assert "You 31: 8/5 6/5" in tell(controller, "1")


def test_the_tutor_speaks_before_a_mistake_counts(start):
    controller = start(TO_PLAY_31, tutor=True)
    assert "costs 0." in tell(controller, "6/2")
    tell(controller, "", "retry")
    assert (controller.phase, controller.game.current.actions) == ("play", [])
    assert "better is 8/5 6/5" in tell(controller, "6/2", "reveal")
    assert "You 31: 6/2" in tell(controller, "6/2", "keep")


def test_enter_never_passes_or_resigns(start):
    controller = start(DOUBLED)
    tell(controller, "", "resign", "")
    assert controller.phase == "take"
    tell(controller, "take", "resign", "", "")
    assert controller.phase == "resign"
    tell(controller, "yes")
    assert (controller.game.current.winner, controller.game.current.points) == (COMPUTER, 2)


def test_a_gammon_cannot_be_resigned_as_less(start):
    assert "accept a gammon" in tell(
        start("XGID=------E--------E-----E--b-:1:1:1:21:0:0:0:0:10".replace("-----E--b-", "E-------b-")), "resign"
    )


@pytest.mark.parametrize(
    ("xgid", "size"),
    [
        ("--CCCCB--A--------------a-:1:-1:1:65:0:3:0:7:10", 1),  # the roll saves the gammon
        ("-BCBB-B---A---A----a-aBeb-:1:-1:1:65:0:0:0:0:10", 2),  # the shot is missed
    ],
)
def test_a_resignation_counts_the_roll(network, xgid, size):
    assert Coach(Search(network, 2)).least_resignation(read_situation(xgid)) == size


def test_the_tutor_objects_to_what_the_hint_shows_as_a_mistake():
    situation = read_situation("----BDD-B------A------bdB-:0:0:1:23:6:4:1:7:10")
    search = Search(selfplay.load_network("default"), 2)
    best, *others = Coach(search).play_hint(situation)[0]
    assert ranked_plays(search, situation, 1)[0].play == best.play == "24/19"
    for play in [*others, ranked_plays(Search(search.evaluator), situation)[0]]:
        assert Coach(search).mistake(situation, "play", play.after).better == best.play


def test_forced_moves_play_themselves_visibly(start):
    assert "You 21: 1/off (forced)" in tell(start("XGID=-A----------------------b-:0:0:1:21:0:0:0:0:10"), "board")


def test_own_dice(start):
    controller = start(own_dice=True)
    assert "roll again" in tell(controller, "33")
    assert "expert 31: 17/20 19/20" in tell(controller, "1 3")
    assert controller.phase == "cube"
    tell(controller, "65", "24/13")
    assert controller.prompt == "expert's dice"


def test_every_decision_is_on_disk_at_once(start):
    controller = start(TO_PLAY_31)
    controller.command("8/5 6/5")
    assert to_xgid(saves.load(controller.path).situation) == to_xgid(controller.game.situation)


def test_games_begun_together_have_their_own_files():
    assert saves.fresh_path(Path(), ".json") != saves.fresh_path(Path(), ".json")


def test_export_overwrites_nothing(start):
    controller = start(TO_PLAY_31)
    tell(controller, "8/5 6/5", "export game.mat")
    assert len(read_file(Path("game.mat"))[0].record.games[0].actions) == 2
    assert "exists already" in tell(controller, "export game.mat")


def test_a_version_1_saved_game_still_opens():
    game = saves.load(DATA / "stored" / "game-1.json")
    assert (game.score, game.setup.terms.length, game.current.number) == ((1, 0), 3, 2)


def test_a_damaged_saved_game_is_named(tmp_path):
    text = (DATA / "stored" / "game-1.json").read_text()
    for damaged, reason in (
        (text[:50], "not a saved game"),
        (text.replace('"version":1', '"version":9'), "newer"),
        (text.replace('"roll"', '"take"'), "damaged"),
    ):
        (tmp_path / "bad.json").write_text(damaged)
        with pytest.raises(InputError, match=reason):
            saves.load(tmp_path / "bad.json")


def test_a_tilde_that_names_no_user_is_part_of_the_name(start):
    tell(start(), "", "export ~match1.mat")
    assert read_file(Path("~match1.mat"))


def test_a_game_that_ends_by_itself_stays_open_if_it_cannot_be_saved(start):
    Path("saved.json").mkdir()
    controller = start("XGID=-A----------------------a-:0:0:1:00:0:0:0:0:10")
    tell(controller, "roll")
    assert controller.phase == "over"
