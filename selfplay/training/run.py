"""A training run from start to budget: opening it, its rounds, and its checkpoints."""

import copy
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from typing import NamedTuple

from torch import Tensor

from gammon.errors import InputError
from selfplay.arena.entrants import anchored
from selfplay.arena.metrics import Line
from selfplay.network.network import Network
from selfplay.network.weights import pack_weights, read_weights
from selfplay.training.batched import BatchedTrainer, PrunerTrainer
from selfplay.training.checkpoint import Checkpoint, Totals
from selfplay.training.checkup import Checkup
from selfplay.training.clock import AwakeClock
from selfplay.training.cluster import Cluster
from selfplay.training.online import OnlineTrainer
from selfplay.training.polish import PolishTrainer
from selfplay.training.recipe import DEFAULT_MINUTES, Recipe, Settings, build, merged
from selfplay.training.run_directory import RunDirectory
from selfplay.training.sizing import sized

TRAINERS = {"batched": BatchedTrainer, "polish": PolishTrainer, "pruner": PrunerTrainer, "online": OnlineTrainer}
FIXED = ("seed", "features", "activation", "learner", "teacher")  # settings that a run can never change
INHERITED = ("features", "activation", "teacher")
FIRST_CHECKPOINT, CHECKPOINT_GROWTH = 12.0, 0.5  # seconds, and the gap as a share of the time so far

log = logging.getLogger("gammon")


class Request(NamedTuple):
    """What the user asked for."""

    path: Path
    recipe: Settings | None  # replaces the settings of a run that exists, but for its seed and budget
    overrides: Settings
    init: str | None  # weights for a new run to start from

    def settings(self, stored: Settings) -> Settings:
        if self.recipe is not None:
            stored = merged({key: stored[key] for key in ("seed", "minutes", "games") if key in stored}, self.recipe)
        settings = merged({"minutes": DEFAULT_MINUTES}, merged(stored, self.overrides))
        return settings | {key: anchored(settings[key]) for key in ("opponent", "teacher") if key in settings}


class Run:
    """Opens the run that is asked for, or creates it."""

    def __init__(self, request: Request, cluster: Cluster, threads: int, resources: ExitStack) -> None:
        self.directory, self._cluster = RunDirectory(request.path), cluster
        recipe, checkpoint = self._open(request, threads, resources) if cluster.leads else (b"", b"")
        self.recipe = build(json.loads(cluster.leaders_bytes(recipe)))
        start = Checkpoint.unpack(cluster.leaders_bytes(checkpoint), "the checkpoint from rank 0")
        self._settings, self._teacher = start.settings, start.teacher
        self.totals = start.totals
        online = self.recipe.learner == "online"
        self.threads = 1 if online else threads  # one game at a time needs one core, and no card
        self.on_card = cluster.device.type == "cuda" and not online
        trainer = TRAINERS[self.recipe.learner]
        self._trainer = trainer(self.recipe, start, Cluster() if online else cluster, self.threads, resources)
        self._logged = replace(self.totals)  # at the last line of metrics
        self._training_seconds = 0.0  # since then

    def _open(self, request: Request, threads: int, resources: ExitStack) -> tuple[bytes, bytes]:
        """Check everything, and only then write. Returns the recipe and checkpoint for all ranks."""
        directory, cluster, init = self.directory, self._cluster, request.init
        stored = directory.settings()
        if stored is not None:
            resources.enter_context(directory.locked())
        saved = None if stored is None else directory.load()
        settings = request.settings(stored or {})
        if saved:
            if init or saved.totals.inherited:  # what came with other weights outlasts a new --recipe
                settings = {key: saved.settings[key] for key in INHERITED if key in saved.settings} | settings
            _check_changes(saved, settings)
        checkpoint = saved or (_inherited(init, settings) if init else Checkpoint())
        recipe = build(settings)
        if saved and build(saved.settings).budget == recipe.budget:  # other hardware alone is no reason to grow
            recipe = copy.replace(recipe, hidden=recipe.hidden or saved.hidden)
        recipe = sized(recipe, cluster.device, threads, cluster.size, checkpoint.hidden, checkpoint.pruner)
        if recipe.refines and not checkpoint.matrices:
            raise InputError(
                f"the {recipe.learner} learner needs a trained network: name its run directory or weights with --init"
            )
        if recipe.learner == "polish" and not checkpoint.teacher:
            checkpoint.teacher = _teacher(recipe, checkpoint)
        _check_runnable(recipe, cluster)
        fitted = replace(checkpoint.fitted(recipe), settings=settings)
        self._checkup = Checkup(recipe.opponent, cluster.device, threads, resources)
        if init and saved:
            log.info(f"{directory.path} has its own checkpoint, and goes on from that and not from --init.")
        for change in _changes(checkpoint, fitted, resumed=bool(saved)):
            log.info(change)
        if stored is None:
            resources.enter_context(directory.locked())
        directory.write_recipe(settings, recipe)
        directory.rewind(fitted.totals.games)
        if init and not saved:  # so that resuming never needs --init again
            directory.save_checkpoint(fitted)
        return json.dumps(recipe.settings()).encode(), fitted.pack()

    @property
    def finished(self) -> bool:
        return self.totals.progress(self.recipe) >= 1

    def train(self, stop: Event, on_round: Callable[[Totals], None], on_checkpoint: Callable[[Line], None]) -> None:
        """Until the budget is spent or `stop` is set on any rank; either way, all is saved."""
        totals, leads = self.totals, self._cluster.leads
        if self.finished:
            if leads and not self.directory.evaluated(totals.games):
                on_checkpoint(self._evaluate(self._trainer.network(), stop))
            return
        clock, charged, stopped = AwakeClock(), 0.0, False
        due = self._next_checkpoint()
        while not (stopped or self.finished):
            finished, capped = self._trainer.round(totals.rounds, totals.maturity(self.recipe))
            now = clock()
            seconds, charged = now - charged, now
            # All ranks keep rank 0's time, so that they agree on every decision.
            shared = self._cluster.total([finished, capped, seconds * leads, stop.is_set()])
            totals.games, totals.capped = totals.games + int(shared[0]), totals.capped + int(shared[1])
            totals.rounds, totals.seconds, stopped = totals.rounds + 1, totals.seconds + shared[2], shared[3] > 0
            self._training_seconds += shared[2]
            on_round(totals)
            if stopped or self.finished or totals.seconds >= due:
                due = self._next_checkpoint()
                if line := self._checkpoint(stop):
                    on_checkpoint(line)
                self._training_seconds -= clock() - charged  # the next round is charged this pause

    def _next_checkpoint(self) -> float:
        gap = max(FIRST_CHECKPOINT, CHECKPOINT_GROWTH * self.totals.seconds)
        return self.totals.seconds + min(gap, 60 * self.recipe.checkpoint_minutes)

    def _checkpoint(self, stop: Event) -> Line | None:
        network, totals = self._trainer.network(), self.totals
        checkpoint = Checkpoint(network.matrices, self._trainer.state(), totals, self._settings, self._teacher)
        checkpoint.require_finite()
        if not self._cluster.leads:
            return None
        recipe = self.recipe.settings()
        del recipe["opponent"]  # it taught nothing, and its path would go wherever the weights are shared
        recipe["teacher"] = Path(recipe["teacher"]).name
        weights = pack_weights(network, totals.games, totals.seconds, recipe, totals.inherited)
        self.directory.save(checkpoint, weights)
        return None if self.directory.evaluated(totals.games) else self._evaluate(network, stop)

    def _evaluate(self, network: Network, stop: Event) -> Line:
        totals, games = self.totals, self.totals.games - self._logged.games
        line = {
            "games": totals.games,
            "seconds": round(totals.seconds, 3),
            "games_per_second": round(games / self._training_seconds, 1) if self._training_seconds > 0 else None,
            "loss": self._trainer.take_loss(),
            "capped": totals.capped,
            "results": self._checkup.results(network, totals.seconds - self._logged.seconds, self.finished, stop),
        }
        self.directory.record(line)
        self._logged, self._training_seconds = replace(totals), 0.0
        return self.directory.metrics[-1]


def _inherited(name: str, settings: Settings) -> Checkpoint:
    """A start from the weights `name`, whose kind of network is added to `settings`."""
    parent = read_weights(name)
    for key, value in {"features": parent.network.features, "activation": parent.network.activation}.items():
        if settings.setdefault(key, value) != value:
            raise InputError(f"{name} has {key} = {value!r}, but the recipe has {settings[key]!r}")
    return Checkpoint(parent.network.matrices, totals=Totals(inherited=parent.all_games))


def _teacher(recipe: Recipe, start: Checkpoint) -> list[Tensor]:
    """The matrices that a new polishing run will search with."""
    if not recipe.teacher:
        return [matrix.clone() for matrix in start.matrices]
    network = read_weights(recipe.teacher).network
    if network.activation != recipe.activation:
        raise InputError(f"the teacher has {network.activation} layers, but its pupil has {recipe.activation}")
    return network.matrices


def _check_changes(saved: Checkpoint, settings: Settings) -> None:
    """A resumed run refuses the changes that it cannot make."""
    before, after, totals = build(saved.settings), build(settings), saved.totals
    if after.budget not in (before.budget, (0, 0)) and totals.progress(after) >= 1:
        raise InputError(
            f"the budget is the run's total, and this run has had {totals.seconds / 60:.2f} minutes and"
            f" {totals.games:,} games already: give a larger one"
        )
    for key in FIXED:
        old, new = getattr(before, key), getattr(after, key)
        if old != new and not (key == "teacher" and _same_teacher(saved, old, new)):
            raise InputError(f"this run has {key} = {old!r}: for {new!r}, name a new run directory")


def _same_teacher(saved: Checkpoint, old: str, new: str) -> bool:
    """By its path, or by its weights if it has moved."""
    if Path(old).resolve() == Path(new).resolve():
        return True
    matrices = read_weights(new).network.matrices if new else []
    return len(matrices) == len(saved.teacher) and all(map(Tensor.equal, matrices, saved.teacher, strict=True))


def _changes(start: Checkpoint, fitted: Checkpoint, resumed: bool) -> Iterator[str]:
    """What to announce, once nothing is left to refuse."""
    old, new = build(start.settings).settings(), build(fitted.settings).settings()
    for key in (key for key in new if resumed and new[key] != old[key] and key not in FIXED):
        if key in fitted.settings:
            yield f"From here on, {key} = {json.dumps(new[key])}."
        elif key not in ("minutes", "games"):
            yield f"From here on, {key} has its default."
    if fitted.totals.progress(build(fitted.settings)) >= 1:  # nothing grows until the budget does
        return
    if start.hidden not in ((), fitted.hidden):
        yield f"The network grows from {list(start.hidden)} to {list(fitted.hidden)}."
    if start.pruner not in (0, fitted.pruner):
        yield f"The pruner grows from {start.pruner} units to {fitted.pruner}."


def _check_runnable(recipe: Recipe, cluster: Cluster) -> None:
    if not (recipe.minutes or recipe.games):
        raise InputError("the budget must be above zero")
    if recipe.tensorboard and not find_spec("tensorboard"):
        raise InputError(
            "tensorboard = true needs TensorBoard: in the gammon checkout run `pip install '.[tensorboard]'`"
        )
    if recipe.exploration and recipe.learner != "online":
        raise InputError("exploration belongs to the online learner")
    if recipe.replay and recipe.learner not in ("batched", "polish"):
        raise InputError(f"the {recipe.learner} learner has no use for replay")
    if recipe.teacher and recipe.learner != "polish":
        raise InputError("a teacher belongs to polishing: add --recipe polish")
    if recipe.learner == "online":
        if (recipe.features, recipe.activation, len(recipe.hidden)) != ("tesauro", "sigmoid", 1):
            raise InputError("the online learner needs tesauro features and one sigmoid layer")
        if cluster.size > 1:
            raise InputError("the online learner plays one game at a time, so it cannot use several ranks")
