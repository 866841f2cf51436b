import math

import numpy as np
import pytest

from selfplay.arena.statistics import ERROR_RATE, Pairing, Sample, rate_ci95, ratings, verdict

POINTS, ODDS = np.array([-3, -2, -1, 1, 2, 3]), np.array([0.005, 0.115, 0.33, 0.38, 0.16, 0.01])


def test_known_numbers():
    sample = Sample().plus([1, 2, 3]).plus([4, 5, 6])
    assert (sample.mean, sample.variance, sample.ci95) == pytest.approx(
        (3.5, 3.5, 2.5706 * (3.5 / 6) ** 0.5), abs=0.003
    )


def test_intervals_cover_a_known_mean_95_percent_of_the_time():
    games = np.random.default_rng(0).choice(POINTS, (4000, 200), p=ODDS)
    covered = [abs(sample.mean - POINTS @ ODDS) <= sample.ci95 for sample in map(Sample().plus, games)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.012)


@pytest.mark.parametrize("count", [20, 100, 1000])
def test_a_win_rate_is_covered_even_when_nearly_every_game_is_won(count):
    assert rate_ci95(20, 20) == rate_ci95(0, 20) == pytest.approx(1 - 0.8389, abs=1e-4)
    for truth in (0.5, 0.7, 0.9, 0.98, 0.99, 0.998):
        covering = [wins for wins in range(count + 1) if abs(wins / count - truth) <= rate_ci95(wins, count)]
        assert sum(math.comb(count, wins) * truth**wins * (1 - truth) ** (count - wins) for wins in covering) > 0.94


@pytest.mark.parametrize(("truth", "wrong"), [(0.01, "weaker"), (-0.01, "stronger")])
def test_the_sequential_test_keeps_its_error_rate(truth, wrong):
    random, answers = np.random.default_rng(1), []
    for _ in range(1500):
        sample = Sample()
        while verdict(sample, 0.01) == "undecided":
            sample = sample.plus(truth + 0.17 * random.standard_t(5, 64))
        answers.append(verdict(sample, 0.01))
    assert 0 < answers.count(wrong) / len(answers) <= ERROR_RATE


def test_ratings_recover_a_ladder():
    fitted = ratings([Pairing("a", "z", -0.3, 0.02), Pairing("b", "z", -0.1, 0.02), Pairing("b", "a", 0.2, 0.02)], "z")
    assert fitted == {
        "z": (0, 0),
        "a": pytest.approx((-0.3, 0.02 * (2 / 3) ** 0.5)),
        "b": pytest.approx((-0.1, 0.02 * (2 / 3) ** 0.5)),
    }


def test_ratings_widen_when_results_disagree():
    assert (
        ratings([Pairing("a", "z", 1, 0.02), Pairing("b", "z", 1, 0.02), Pairing("b", "a", 0.5, 0.02)], "z")["a"][1]
        > 0.1
    )
