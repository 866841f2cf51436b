from pathlib import Path
from random import Random

import pytest

from selfplay.textbook import maze


def test_the_corridor(command):
    found = command("lab", "corridor", "--json").json
    td, q = ({(row["lambda"], row["episode"]): row for row in found[key] if row["step"] == 3} for key in ("td", "q"))
    for key, weights in {(0, 1): [0, 0, 1], (0, 2): [0, 0.9, 1], (0.9, 1): [0.81, 0.9, 1]}.items():
        assert td[key]["weights"] == pytest.approx(weights)
        assert q[key]["right"] == pytest.approx(weights)
    assert td[0.9, 1]["trace"] == pytest.approx([0.729, 0.81, 0.9])


def test_the_chain(command):
    values = {
        row["estimator"]: (row["S1"], row["S2"], row["S3"]) for row in command("lab", "chain", "--json").json["values"]
    }
    assert values["true"] == pytest.approx((2.9, 3.9, 1.9))
    assert values["TD(1)"][1] == pytest.approx(12)
    assert values["TD(0)"] == pytest.approx((5.6, 6.6, 4.6))
    assert values["maximum likelihood"] == pytest.approx((5.6, 6.6, 4.6))


def test_bearoff_errors_fall_with_episodes_and_rise_with_lambda(command, monkeypatch):
    monkeypatch.setattr("selfplay.textbook.bearoff.REPEATS", 1)
    first, *_, last = command("lab", "bearoff", "--json", "--plot", "errors.png").json["by_episodes"]
    assert last["TD(0)"] < first["TD(0)"] / 3
    assert last["maximum likelihood"] == pytest.approx(last["TD(0)"])
    assert last["TD(0)"] < last["TD(0.5)"] < last["TD(1)"] < 0.2
    assert Path("errors.png").stat().st_size


def test_the_maze(command):
    found = command("lab", "maze", "--json").json
    assert sum(len(route["memoryless"]) == 5 for route in found["routes"]) < 4
    assert [row["percept"] for row in found["percepts"] if row["aliased"]] == [5, 10]
    assert "5 < S < 8" in command("lab", "maze").out


def test_suffix_memory_finds_the_best_routes_on_nine_seeds_of_ten():
    memories = (maze.with_memory(Random(seed)) for seed in range(10))
    assert (
        sum(all(len(memory.episode(start, 0, 60)) == 5 for start in maze.CORNERS.values()) for memory in memories) >= 9
    )
