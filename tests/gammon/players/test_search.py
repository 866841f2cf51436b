import numpy as np
import pytest
import reference
from samples import positions

from gammon import Position
from gammon.players.evaluator import equity
from gammon.players.search import Breadth, Filter, Search
from gammon.rules.board import points_lost
from gammon.rules.dice import ROLL_CHANCES, ROLLS
from gammon.rules.games import Games
from gammon.rules.situation import Situation, Terms
from gammon.rules.stakes import CUBELESS

EVERYTHING = Filter(10**4, 1e3)
UNPRUNED = Breadth((EVERYTHING,) * 3, None, EVERYTHING)


def expectimax(evaluator, board, plies):
    """The equity of the side on roll."""
    if lost := points_lost(board):
        return -lost
    if plies == 0:
        return equity(evaluator.chances(board[None]))[0]
    best = [
        max(-expectimax(evaluator, np.array(after, np.int8), plies - 1) for after in reference.results(board, roll))
        for roll in ROLLS.tolist()
    ]
    return ROLL_CHANCES @ best


@pytest.mark.parametrize(
    ("position", "dice", "plies"),
    [
        ("4HPwATDgc/ABMA", (6, 5), 1),
        ("/z8AAAKGAAAAAA", (6, 1), 1),
        ("EACAAEAAAAAAAA", (2, 1), 2),
        ("AQAAgAAAAAAAAA", (2, 1), 3),
        ("8P8DAEABAAAAAA", (2, 1), 2),
    ],
)
def test_unpruned_search_is_expectimax(network, position, dice, plies):
    search, board = Search(network, plies, UNPRUNED), Position.from_id(position).board
    ranking = search.rank(np.array([board]), np.array([dice], np.int8), CUBELESS[None], least=1)
    assert (ranking.plies == plies).all()
    assert ranking.equities == pytest.approx(
        [-expectimax(search.evaluator, after, plies) for after in ranking.options.boards], abs=1e-4
    )


def test_a_row_does_not_depend_on_its_neighbours(network):
    boards, dice = positions(network, 24)
    kinds = [CUBELESS, Situation().stakes, Situation(terms=Terms(7), score=(2, 5)).stakes]
    stakes, search = np.array(kinds * 8), Search(network, 2)
    together = search.rank(boards, dice, stakes)
    alone = [search.rank(boards[[i]], dice[[i]], stakes[[i]]) for i in range(24)]
    assert together.equities[together.best()] == pytest.approx([r.equities[r.best()[0]] for r in alone], abs=1e-4)


def test_search_changes_plays_for_the_better(network):
    import selfplay

    boards, dice = positions(network, 600)
    games, stakes = Games(0, np.arange(600), np.zeros(600, int), boards), np.tile(CUBELESS, (600, 1))
    referee = Search(selfplay.load_network("default"))
    scores = [referee.equities(Search(network, plies).plays(games, dice, stakes)).mean() for plies in range(3)]
    assert scores[0] < scores[1] < scores[2]


@pytest.mark.parametrize(
    ("position", "dice", "terms"),
    [
        ("DgAAAF6DBwYFAA", (5, 1), Terms(3)),
        ("cwAAwMwdYiAEAA", (6, 1), Terms(3)),
        ("5wAAAM5eAwAOAA", (4, 3), Terms(cube=False)),
    ],
)
def test_the_play_that_escapes_a_backgammon_is_not_filtered_out(position, dice, terms):
    """Before any search, the default network ranks these plays well below others."""
    import selfplay

    network = selfplay.load_network("default")
    turn = np.array([Position.from_id(position).board]), np.int8([dice]), Situation(terms=terms).stakes[None]
    every = Search(network, 2, Breadth((Filter(12, 1e3),) * 2)).rank(*turn)
    assert every.equities[Search(network, 2).rank(*turn).best()] > every.equities[every.best()] - 0.01


def test_the_score_changes_the_play(network):
    """At one point each, gammons are worthless; at 2-away in the Crawford game, they win the match."""
    boards, dice = positions(network, 200)
    search, games = Search(network), Games(0, np.arange(200), np.zeros(200, int), boards)
    level, trailing = (
        search.plays(games, dice, np.tile(Situation(terms=Terms(5), score=score, crawford=True).stakes, (200, 1)))
        for score in ((4, 4), (4, 3))
    )
    assert (network.chances(level)[:, 0] <= network.chances(trailing)[:, 0] + 1e-6).all()
    assert network.chances(trailing)[:, 3].sum() > network.chances(level)[:, 3].sum()


@pytest.fixture(scope="module")
def lost_causes(network):
    """Positions in which the opponent can cash, whatever is rolled and played."""
    boards, stakes = positions(network, 600)[0], Situation().stakes
    values = Search(network).roll_values(boards, np.tile(stakes, (len(boards), 1)))
    boards = boards[(values == -1).all(1)]
    assert len(boards) > 2
    return boards, np.tile(stakes, (len(boards), 1))


def test_plays_that_tie_with_the_cube_are_chosen_as_without_it(network, lost_causes):
    boards, stakes = lost_causes
    ranking = Search(network).rank(boards, np.tile(np.int8([2, 1]), (len(boards), 1)), stakes)
    cubeless = equity(ranking.chances)
    assert cubeless[ranking.best()] == pytest.approx(cubeless[ranking.options.best(cubeless)], abs=0.002)


def test_search_follows_the_best_of_plays_that_tie(network, lost_causes):
    search = Search(network, 1)
    assert equity(search.cube(*lost_causes).chances) == pytest.approx(equity(search.chances(lost_causes[0])), abs=0.002)


@pytest.mark.parametrize("plies", [0, 1, 2])
def test_chances_stay_between_0_and_1(network, plies):
    boards, _ = positions(network, 400)
    chances = Search(network, plies).chances(boards[boards.sum((1, 2)) < 24])
    assert 0 <= chances.min() < 0.999 < chances.max() <= 1
