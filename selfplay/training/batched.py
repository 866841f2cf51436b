"""Batched TD(λ), the main trainer: play a round, and meanwhile learn from the round before."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import torch
from torch import Tensor

from gammon.rules.games import Games
from gammon.rules.kernels import Array
from selfplay.network.devices import CPU, fastest_dtype, set_torch_threads, thread_pool
from selfplay.network.network import Network
from selfplay.training.actor import Actor, Lesson
from selfplay.training.checkpoint import Checkpoint
from selfplay.training.cluster import Cluster
from selfplay.training.learner import Learner
from selfplay.training.memory import Memory
from selfplay.training.recipe import Recipe

AVERAGE_SPAN = 0.02  # exported weights are a moving average over about this share of the run so far
RAMP_ROUNDS = 48  # until a memory has games of every stage, the rate is held back
_NUMBERS_TO_A_ROUND = 2**24


class BatchedTrainer:
    """Goes on from `start`, which may have been saved on any device and with any number of ranks."""

    def __init__(self, recipe: Recipe, start: Checkpoint, cluster: Cluster, threads: int, resources: ExitStack) -> None:
        self._recipe, self._cluster, saved = recipe, cluster, start.trainer
        dtype = fastest_dtype(cluster.device)
        self._average = [matrix.to(cluster.device, copy=True) for matrix in start.matrices]
        self._learner = Learner(recipe, [matrix.clone() for matrix in self._average], dtype, cluster)
        for name, tensor in self._learner_state().items() if saved else ():
            tensor.copy_(saved[name])
        self._learner.refresh()
        self._acting = Network(self._teacher(), recipe.activation, cluster.device, dtype)
        self._lesson = Lesson(*(self._here(saved[f"lesson.{name}"]) for name in Lesson._fields)) if saved else None
        self._memory = Memory(recipe.memory, cluster.device, saved if recipe.replay else {})

        # Learning is about a third of the work, and one task. With many cores it gets several.
        learning_threads = threads // 3 if threads >= 6 else 0
        self._learning = self._pool = resources.enter_context(thread_pool(threads - learning_threads))
        if learning_threads:
            self._learning = resources.enter_context(ThreadPoolExecutor(1, "", set_torch_threads, (learning_threads,)))
        games = self._games(saved, start.totals.rounds)
        self._actor = Actor(recipe, games, len(games) * cluster.size, self._pool, threads - learning_threads)

    def round(self, index: int, progress: float) -> tuple[int, int]:
        """A short stretch of play and learning. Returns the games that this rank finished, and cut off."""
        learning = self._learning.submit(self._learn, self._lesson, self._rate(index, progress), index)
        self._lesson, finished, capped = self._play(index)
        learning.result()
        self._acting.load(self._teacher())
        return finished, capped

    def network(self) -> Network:
        """The weights to play with."""
        return Network(self._average, self._recipe.activation)

    def take_loss(self) -> float | None:
        return self._learner.take_loss()

    def state(self) -> dict[str, Tensor]:
        """Every rank must call this: it also ends any drift between ranks on unlike hardware."""
        self._cluster.follow_leader(self._learner.matrices)
        self._learner.refresh()
        games, lesson = self._actor.games, self._lesson
        assert lesson
        arrays = {f"games.{name}": getattr(games, name) for name in ("numbers", "turns", "boards")}
        arrays |= {f"lesson.{name}": array for name, array in lesson._asdict().items()}
        arrays["ranks"] = np.array([self._cluster.size])
        tensors = {name: torch.as_tensor(array) for name, array in arrays.items()}
        return self._learner_state() | self._memory.state() | tensors

    def _teacher(self) -> list[Tensor]:
        """The weights that play, and set the targets."""
        return self._learner.matrices

    def _rate(self, index: int, progress: float) -> float:
        ramp = min(1, index / RAMP_ROUNDS) if self._recipe.replay else 1
        return self._recipe.learning_rate * (1 - progress) * ramp

    def _play(self, index: int) -> tuple[Lesson, int, int]:
        lesson, finished, capped = self._actor.play(self._acting, index)
        if self._recipe.replay:
            random = np.random.default_rng([self._recipe.seed, self._cluster.rank, index])
            self._remember(lesson, random)
            boards, targets = map(self._here, self._memory.sample(self._recipe.replay * len(lesson.boards), random))
            lesson = lesson._replace(boards=boards, targets=targets)
        return lesson, finished, capped

    def _remember(self, lesson: Lesson, random: np.random.Generator) -> None:
        self._memory.add(lesson.boards, lesson.targets)

    def _study(self, lesson: Lesson, rate: float, index: int) -> None:
        self._learner.learn(lesson, rate, index)

    def _learn(self, lesson: Lesson | None, rate: float, index: int) -> None:
        if lesson:
            self._study(lesson, rate, index)
            for average, matrix in zip(self._average, self._learner.matrices, strict=True):
                average.lerp_(matrix, 1 / (1 + AVERAGE_SPAN * index))

    def _learner_state(self) -> dict[str, Tensor]:
        groups = {"learning": self._learner.matrices, "optimizer": self._learner.state()}
        return {f"{group}.{index}": tensor for group, tensors in groups.items() for index, tensor in enumerate(tensors)}

    def _games(self, saved: dict[str, Tensor], rounds: int) -> Games:
        """The saved games. Where ranks or sizes differ, the saved boards go on under new dice."""
        count = max(1, self._recipe.parallel_games // self._cluster.size)
        numbers = torch.arange(count) + count * self._cluster.rank + rounds * _NUMBERS_TO_A_ROUND
        if not saved:
            return Games.start(self._recipe.seed, self._here(numbers))
        if len(saved["games.numbers"]) == count and saved["ranks"] == self._cluster.size == 1:
            numbers = saved["games.numbers"]
        rows = torch.arange(count) % len(saved["games.numbers"])
        return Games(
            self._recipe.seed, *map(self._here, (numbers, saved["games.turns"][rows], saved["games.boards"][rows]))
        )

    def _here(self, tensor: Tensor) -> Array:
        return tensor.numpy() if self._cluster.device == CPU else tensor.to(self._cluster.device)


class PrunerTrainer(BatchedTrainer):
    """Teaches only the pruner. The value network stays exactly as it is."""

    def _study(self, lesson: Lesson, rate: float, index: int) -> None:
        self._learner.teach_pruner(lesson, rate, index)
