from pathlib import Path

import pytest
import torch

from gammon.errors import InputError
from selfplay.network.devices import CPU
from selfplay.network.weights import shipped
from selfplay.training.recipe import build, merged, named_recipes, parse_override, read_settings
from selfplay.training.sizing import sized


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("lamda=0.5", "did you mean 'lambda'"),
        ("lambda=1.5", "lambda cannot be 1.5"),
        ("lambda=nan", "lambda"),
        ("batch=many", "batch"),
        ("hidden=0", "hidden"),
        ("hidden=1,024-512", "write 1024"),
        ("hidden=[512, 1,536]", "write 1024"),
        ("hidden=1.5", "such as 256-128"),
        ("hidden=4096-4096-4096-4096-4096", "weights"),
        ("features=mine", "tesauro"),
        ("rolls=5", "21"),
        ("lambda", "key=value"),
        ("parallel_games=1000000", "at most"),
    ],
)
def test_a_bad_setting_is_named(override, named):
    with pytest.raises(InputError, match=named):
        build(dict([parse_override(override)]) | {"turns": 16})


@pytest.mark.parametrize("text", ["hidden=80,40", "hidden=80-40", "hidden=80x40", "hidden = [80, 40]"])
def test_layers_as_people_type_them(text):
    assert build(dict([parse_override(text)])).hidden == (80, 40)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_recipe_saved_on_windows(encoding):
    Path("mine.toml").write_bytes("# café\r\nlambda = 1\r\n".encode(encoding))
    assert build(read_settings("mine.toml")).lambda_ == 1


def test_a_budget_replaces_one_in_the_other_unit():
    assert merged({"minutes": 5, "seed": 1}, {"games": 9}) == {"seed": 1, "games": 9}


@pytest.mark.parametrize("name", [*named_recipes(), *(str(path.with_suffix(".toml")) for path in shipped().values())])
def test_the_recipes_that_ship_are_valid(name):
    assert sized(build(read_settings(name)), CPU, 2, 1, current=(80,)).learning_rate


def test_slower_cores_get_the_network_of_a_shorter_budget(monkeypatch):
    def hidden(minutes, dtype, capability):
        monkeypatch.setattr("selfplay.training.sizing.fastest_dtype", lambda _: dtype)
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
        return sized(build({"minutes": minutes}), CPU, 2, 1).hidden

    assert hidden(20, torch.bfloat16, "AVX512") == (512, 384, 256, 256)
    assert hidden(20, torch.float32, "AVX512") == (384, 192, 128, 128)
    assert hidden(9, torch.float32, "AVX512") == (384, 192, 128, 128)
    assert hidden(9, torch.float32, "AVX2") == (256, 128, 96, 96)


def test_a_longer_budget_gets_a_larger_network_and_never_a_smaller_one():
    short, long, night = (sized(build({"minutes": minutes}), CPU, 2, 1).hidden for minutes in (0.5, 10, 600))
    assert sum(short) < sum(long) < sum(night)
    assert sized(build({"minutes": 1}), CPU, 2, 1, current=night).hidden == night
