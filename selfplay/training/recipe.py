"""Recipes: every setting of a run, validated before any work starts."""

import difflib
import math
import re
import tomllib
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from gammon.errors import InputError
from gammon.files import read_text, typed_path

type Settings = dict[str, Any]
"""The keys that a user chose to set, as TOML has them."""

DEFAULT_MINUTES = 10.0
LARGEST_RECIPE = 2**16  # in bytes
MOST_PARAMETERS = 50_000_000
MOST_SAMPLES = 2**23  # in one round
type Rolls = Literal[0, 1, 3, 7, 21]
type _Share = Annotated[float, Meta(ge=0, le=1)]
type _Shape = Annotated[tuple[Annotated[int, Meta(ge=1, le=4096)], ...], Meta(max_length=16)]


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename={"lambda_": "lambda"}):
    """A setting of zero, or an empty `hidden`, is chosen to suit the budget and the device."""

    # The budget, in one of two ways: totals for the whole run.
    minutes: Annotated[float, Meta(ge=0, le=1e7)] = 0
    games: Annotated[int, Meta(ge=0, le=10**12 - 1)] = 0
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0

    # The network.
    features: Literal["extended", "tesauro"] = "extended"
    hidden: _Shape = ()
    activation: Literal["silu", "relu", "sigmoid"] = "silu"
    pruner: Annotated[int, Meta(ge=0, le=4096)] = 0  # its hidden units

    # Learning. Two learners refine a trained network or its pruner. The online one updates after every move.
    learner: Literal["batched", "polish", "pruner", "online"] = "batched"
    lambda_: _Share = 0.7
    learning_rate: Annotated[float, Meta(ge=0, le=10)] = 0
    exploration: _Share = 0.0  # the online learner's share of random plays, which makes it Q(λ)
    teacher: str = ""  # the weights that search for a polishing run; "" for those that it begins with

    # The batched learner.
    batch: Annotated[int, Meta(ge=0, le=2**20)] = 0  # positions to a step, over all ranks
    weight_decay: _Share = 0.05
    parallel_games: Annotated[int, Meta(ge=0, le=2**20)] = 0  # over all ranks
    turns: Annotated[int, Meta(ge=1, le=1024)] = 4  # to a round
    rolls: Rolls = 0  # scored at each turn, to take the luck out of the targets
    shortlist: Annotated[int, Meta(ge=2, le=64)] = 3  # plays that the pruner passes on
    detour: _Share = 0.05  # the most points that a play may give up, so that the best one's rivals are learned too
    rare_starts: _Share = 0.0  # games that begin from a rare position
    replay: Annotated[int, Meta(ge=0, le=64)] = 0  # remembered samples studied for each turn played; 0 needs no memory
    memory: Annotated[int, Meta(ge=1, le=2**26)] = 2**20  # the latest samples, which replay draws from

    # Watching the run.
    checkpoint_minutes: Annotated[float, Meta(gt=0, le=1440)] = 5.0  # the longest gap between two
    opponent: str = "default"  # played at each checkpoint, beside the baselines; "" for none
    tensorboard: bool = False

    @property
    def budget(self) -> tuple[float, int]:
        return self.minutes, self.games

    @property
    def refines(self) -> bool:
        """Whether this is a later stage for a trained network, with a learning rate of its own."""
        return self.learner in ("polish", "pruner")

    def settings(self) -> Settings:
        return dict(msgspec.to_builtins(self))


def build(settings: Settings, source: str = "the recipe") -> Recipe:
    keys = Recipe().settings()
    for key, value in settings.items():
        if key not in keys:
            close = difflib.get_close_matches(key, keys, 1)
            advice = f"did you mean {close[0]!r}?" if close else f"the settings are {', '.join(keys)}"
            raise InputError(f"{source}: unknown setting {key!r}; {advice}")
        try:
            msgspec.convert({key: value}, Recipe)
        except msgspec.ValidationError as fault:
            reason = re.sub(r" - at .*|`", "", str(fault))
            choices = getattr(msgspec.inspect.type_info(Recipe.__annotations__.get(key, float)), "values", None)
            raise InputError(
                f"{source}: {key} cannot be {value!r:.60}: " + (f"choose from {choices}" if choices else reason.lower())
            ) from None
    recipe = msgspec.convert(settings, Recipe)
    if objection := next(iter(_objections(recipe)), None):
        raise InputError(f"{source}: {objection}")
    return recipe


def _objections(recipe: Recipe) -> Iterable[str]:
    if recipe.minutes and recipe.games:
        yield "give a budget in minutes or in games, not both"
    if sum(map(math.prod, zip(recipe.hidden, recipe.hidden[1:], strict=False))) > MOST_PARAMETERS:
        yield f"hidden layers of that size have over {MOST_PARAMETERS:,} weights"
    if max(recipe.parallel_games, recipe.batch) * recipe.turns * max(recipe.replay, 1) > MOST_SAMPLES:
        yield f"parallel_games times turns, and times any replay, must be at most {MOST_SAMPLES:,}"


def merged(base: Settings, over: Settings) -> Settings:
    """`over` wins, and its budget replaces the budget of `base` whichever unit each has."""
    budget = ("minutes", "games") if over.get("minutes") or over.get("games") else ()
    return {key: value for key, value in base.items() if key not in budget} | over


def named_recipes() -> dict[str, Path]:
    folder = Path(str(resources.files("selfplay.training"))) / "recipes"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read_settings(name: str | Path) -> Settings:
    """From a named recipe or a TOML file."""
    path = named_recipes().get(str(name)) or typed_path(name)
    if not path.is_file():
        raise InputError(f"no recipe {str(name)!r}: give a TOML file or one of {', '.join(named_recipes())}")
    try:
        settings = tomllib.loads(read_text(path, LARGEST_RECIPE))
    except (tomllib.TOMLDecodeError, RecursionError) as fault:
        raise InputError(f"{path} is not valid TOML: {fault}") from None
    build(settings, str(path))
    return settings


def parse_override(text: str) -> tuple[str, Any]:
    """`key=value` from the command line. Text needs no quotes, and `hidden` no brackets."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"--set takes key=value, such as lambda=0.5, not {text!r}")
    key = key.replace("-", "_")
    if key == "hidden":
        if not re.fullmatch(r"\[? *([0-9][0-9x, -]{0,200})?\]?", value):
            raise InputError(f"hidden takes the layers' widths, such as 256-128, not {value!r:.60}")
        if re.search(r"(?<![0-9])[1-9],[0-9]{3}(?![0-9])", value):
            raise InputError(f"in hidden, a comma parts two layers: write 1024 and not 1,024, in {value!r:.60}")
        return key, [int(width) for width in re.findall("[0-9]+", value)]
    if key in ("opponent", "teacher"):
        return key, value
    try:
        return key, tomllib.loads(f"value = {re.sub(r'^[.]', '0.', value)}")["value"]
    except tomllib.TOMLDecodeError, RecursionError:
        return key, value
