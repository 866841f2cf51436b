"""The chain's four estimators on real backgammon: how many rolls does a bear-off take?"""

from typing import TYPE_CHECKING

import numpy as np

from gammon.players.bearoff import home_boards, mean_rolls
from gammon.rules.afterstates import afterstates
from gammon.rules.games import Games
from gammon.rules.kernels import Array
from selfplay.textbook.findings import Findings, Table
from selfplay.textbook.prediction import Episode, batch_td, maximum_likelihood

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHECKERS, REPEATS = 6, 5
SAMPLE_SIZES = (1000, 2000, 4000, 8000, 16000)
LAMBDAS = tuple(tenths / 10 for tenths in range(11))


def sample_episodes(boards: Array, starts: Array, seed: int) -> list[Episode]:
    """One side bears off from `boards[starts]`, playing perfectly. Each roll pays 1."""
    state_of = {board[0].tobytes(): state for state, board in enumerate(boards)}
    games, paths = Games.start(seed, np.arange(len(starts))), [[start] for start in starts.tolist()]
    games.boards = boards[starts]
    while len(games):
        options = afterstates(games.boards, games.dice(openings=False))
        games.advance(options.boards[options.best(-mean_rolls(options.boards[:, 1]))][:, ::-1].copy())
        games = games.only(games.boards[:, 0].any(1))
        for number, board in zip(games.numbers, games.boards, strict=True):
            paths[number].append(state_of[board[0].tobytes()])
    return [Episode(path, [1] * len(path)) for path in paths]


def run(seed: int) -> Findings:
    boards = home_boards()
    boards = boards[boards[:, 0].sum(1) <= CHECKERS]
    exact, full = mean_rolls(boards[:, 0]), (boards[:, 0].sum(1) == CHECKERS).nonzero()[0]
    errors = np.zeros((len(SAMPLE_SIZES), len(LAMBDAS) + 1))  # the last column is maximum likelihood
    for repeat in range(REPEATS):
        episodes = sample_episodes(boards, np.resize(full, SAMPLE_SIZES[-1]), (seed * REPEATS + repeat) % 2**63)
        for row, size in enumerate(SAMPLE_SIZES):
            estimates = [batch_td(episodes[:size], len(boards), lambda_) for lambda_ in LAMBDAS]
            estimates.append(maximum_likelihood(episodes[:size], len(boards)))
            errors[row] += np.square(np.array(estimates) - exact)[:, full].mean(1) / REPEATS
    errors = np.sqrt(errors)
    shown = {"TD(0)": 0, "TD(0.5)": 5, "TD(1)": 10, "maximum likelihood": 11}

    def draw(figure: Figure) -> None:
        by_episodes, by_lambda = figure.subplots(1, 2)
        for name, column in shown.items():
            by_episodes.loglog(SAMPLE_SIZES, errors[:, column], "k:" if column == 11 else "o-", label=name)
        for size, row in zip(SAMPLE_SIZES, errors, strict=True):
            by_lambda.plot(LAMBDAS, row[:-1], ".-", label=f"{size:,} episodes")
        for axes, label in ((by_episodes, "episodes"), (by_lambda, "λ")):
            axes.set(xlabel=label, ylabel="RMS error in rolls")
            axes.legend()

    by_episodes = [
        {"episodes": n} | {name: errors[i, c] for name, c in shown.items()} for i, n in enumerate(SAMPLE_SIZES)
    ]
    by_lambda = [{"lambda": lambda_, "error": error} for lambda_, error in zip(LAMBDAS, errors[0], strict=False)]
    return Findings(
        {
            "by_episodes": Table(
                f"RMS error in rolls, over the {len(full)} boards of {CHECKERS} checkers", by_episodes
            ),
            "by_lambda": Table(f"The same after {SAMPLE_SIZES[0]:,} episodes, by λ", by_lambda),
        },
        draw,
    )
