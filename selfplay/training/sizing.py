"""Settings that suit the budget: the more work there is time for, the larger the network."""

import math
from copy import replace
from typing import NamedTuple

import torch

from selfplay.network.devices import fastest_dtype
from selfplay.training.recipe import Recipe, Rolls


class Size(NamedTuple):
    core_minutes: float  # suits budgets up to this many minutes of one core with bfloat16...
    games: float  # ...or up to this many games
    hidden: tuple[int, ...]
    batch: int
    rolls: Rolls
    learning_rate: float


# All have the same depth, so that a run whose budget is raised can grow into the next.
SIZES = (
    Size(0.1, 12_000, (128, 64, 64, 64), 512, 3, 0.006),
    Size(0.35, 35_000, (128, 64, 64, 64), 512, 7, 0.006),
    Size(1, 80_000, (192, 96, 64, 64), 1024, 7, 0.005),
    Size(2.5, 170_000, (256, 128, 96, 96), 1024, 7, 0.004),
    Size(8, 500_000, (256, 128, 96, 96), 2048, 7, 0.004),
    Size(30, 1_500_000, (384, 192, 128, 128), 2048, 7, 0.003),
    Size(200, 5_000_000, (512, 384, 256, 256), 2048, 7, 0.002),
    Size(1000, 20_000_000, (768, 512, 256, 256), 4096, 7, 0.0015),
    Size(math.inf, math.inf, (1024, 768, 512, 256), 8192, 7, 0.001),
)
ONLINE_RATE, ONLINE_UNITS = 0.6, 80
POLISHING = 0.00007, 4096, 4  # the learning rate, the batch and the replay, which shows each pair about five times
PRUNER_ALONE = 0.008, 1024, 0
PRUNER_UNITS = 64
FLOAT32_SPEED, AVX2_SPEED = 0.6, 0.3  # of a core with bfloat16: one without it, and one without AVX-512 either
CARD_SPEED = 1.0  # cores that one multiprocessor of a GPU is worth
CARD_BATCH, CARD_GAMES = 16384, 131072  # below these, a card waits for launches


def sized(
    recipe: Recipe, device: torch.device, threads: int, ranks: int, current: tuple[int, ...] = (), pruner: int = 0
) -> Recipe:
    """`recipe` with every open setting filled in. The `current` layers and `pruner` are never made smaller."""
    recipe = replace(recipe, pruner=recipe.pruner or pruner or PRUNER_UNITS)
    if recipe.learner != "batched":  # the others take no targets from these games
        recipe = replace(recipe, rolls=1, detour=0)
    if recipe.learner == "online":  # its batched games are few, and only for the pruner
        hidden = recipe.hidden or current or (ONLINE_UNITS,)
        rate = recipe.learning_rate or _online_rate(hidden[0], recipe.lambda_)
        return replace(recipe, hidden=hidden, learning_rate=rate, batch=128, parallel_games=256)
    on_card, cores = device.type == "cuda", _cores(device, threads)
    if recipe.refines:
        rate, batch, replay = POLISHING if recipe.learner == "polish" else PRUNER_ALONE
        games, scale = (CARD_GAMES // 4, 4) if on_card else (512 * max(threads, 2), 1)
        return replace(
            recipe, hidden=recipe.hidden or current, learning_rate=recipe.learning_rate or rate,
            batch=recipe.batch or batch * scale, parallel_games=recipe.parallel_games or games * ranks,
            replay=recipe.replay or replay,
        )  # fmt: skip
    size = next(s for s in SIZES if recipe.minutes * cores * ranks <= s.core_minutes and recipe.games <= s.games)
    same_depth = len(current) == len(size.hidden)
    hidden = tuple(map(max, size.hidden, current, strict=True)) if same_depth else current or size.hidden
    # Every rank repeats the optimizer's work and waits for the others, so ranks take longer steps.
    batch = recipe.batch or max(size.batch * min(ranks, 2), ranks * (CARD_BATCH if on_card else 512))
    return replace(
        recipe,
        hidden=recipe.hidden or hidden,
        batch=batch,
        parallel_games=recipe.parallel_games or max(batch, (CARD_GAMES if on_card else 256 * threads) * ranks),
        rolls=recipe.rolls or size.rolls,
        learning_rate=recipe.learning_rate or size.learning_rate,
    )


def _online_rate(units: int, lambda_: float) -> float:
    """A step moves the value further with every unit, and with every turn that a trace lasts. Too far, it diverges."""
    return float(f"{ONLINE_RATE * min(ONLINE_UNITS / units, 1) * min(10 * (1.01 - lambda_), 1):.2g}")


def _cores(device: torch.device, threads: int) -> float:
    """What one rank's hardware is worth, in cores with bfloat16."""
    if device.type == "cuda":
        return CARD_SPEED * float(torch.cuda.get_device_properties(device).multi_processor_count)
    if fastest_dtype(device) == torch.bfloat16:
        return threads
    return threads * (AVX2_SPEED if torch.backends.cpu.get_cpu_capability() == "AVX2" else FLOAT32_SPEED)
