"""Learning from a lesson: one shuffled pass for the value network, and one for its pruner."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from gammon.rules.kernels import Array
from selfplay.network.features import BYTES, encode
from selfplay.network.layers import Layers
from selfplay.network.network import CUMULATIVE, POINTS, outcomes
from selfplay.training.actor import Lesson
from selfplay.training.cluster import Cluster
from selfplay.training.recipe import Recipe
from selfplay.training.soap import Soap, bias_correction

WARM_UP_STEPS = 20
OUTPUT_RATE = 1 / 3  # of the learning rate, for the output layer
PRUNER_BOOST = 3  # times the learning rate
PAIRS_EVERY = 4  # turns to each of its pairs, where it only has to shortlist
PRUNER_CLOSE, PRUNER_CLIP = 0.02, 0.2  # in points: a gap that leaves doubt, and the most that a pair can weigh
PRUNER_STRETCH = 2  # of its scores over close gaps, so that a margin keeps about the plays within so many points
POINTS_PULL = 0.64  # the steepest slope of the loss on the points, beside the cross-entropy
POINTS_CLIP = {1: 0.64, 3: 0.16, 7: 0.08, 21: 0.04}
"""By `rolls`, the error that pulls hardest: twice the targets' noise or more, since less would learn their median."""
RIVALS_CLIP = 0.008  # an error in a gap beyond this many points pulls no harder
RIVALS_ANCHOR = 0.2  # the weight of the rivals' own chances, beside that of their gap

type Slope = Callable[[Tensor, Tensor, Tensor], Tensor]
"""From a batch's outputs, features and targets to the slope of its summed loss at the outputs."""


class Learner:
    """Holds the weights that are being trained, and their optimizers."""

    def __init__(self, recipe: Recipe, matrices: Sequence[Tensor], dtype: torch.dtype, cluster: Cluster) -> None:
        self.matrices, self._recipe = list(matrices), recipe
        device = matrices[0].device
        self._loss = torch.zeros(2, device=device)  # squared error in points, and samples
        # Cumulative chances and the constant 1 determine the six exclusive outcomes.
        inverse = torch.linalg.inv(torch.cat([CUMULATIVE, torch.ones(6, 1)], 1)).round().to(device)
        self._exclusive, self._exclusive_base = inverse[:5].T, inverse[5:].T
        self._points = torch.tensor(POINTS, device=device)
        value, pruner = Layers(matrices[:-2], recipe.activation, dtype), Layers(matrices[-2:], "relu", dtype)
        batch = max(1, recipe.batch // cluster.size)
        slope, positions = (self._rivals_slope, 2) if recipe.learner == "polish" else (self._returns_slope, 1)
        self._value = _Student(value, slope, max(1, batch // positions), recipe.weight_decay, cluster)
        self._pruner = _Student(pruner, _pruner_slope, batch, recipe.weight_decay, cluster)

    def state(self) -> list[Tensor]:
        return self._value.state() + self._pruner.state()

    def refresh(self) -> None:
        """Call after changing `matrices` from outside."""
        self._value.layers.refresh()
        self._pruner.layers.refresh()

    def learn(self, lesson: Lesson, rate: float, round_: int) -> None:
        features, targets = _encoded(lesson.boards, self._recipe.features), torch.as_tensor(lesson.targets)
        self._value.study(features, targets, rate, self._recipe.seed ^ round_)
        self.teach_pruner(lesson, PRUNER_BOOST * rate, round_)

    def teach_pruner(self, lesson: Lesson, rate: float, round_: int) -> None:
        # Where its first choices gauge the luck, the pruner's errors are noise in every target.
        every = 1 if self._recipe.rolls > 1 or self._recipe.learner == "pruner" else PAIRS_EVERY
        pairs = _encoded(lesson.pairs[::every], "tesauro")
        self._pruner.study(pairs, torch.as_tensor(lesson.gaps[::every]), rate, self._recipe.seed ^ round_)

    def take_loss(self) -> float | None:
        """The mean squared difference, in points, between values and targets since the last call."""
        total, samples = self._loss.tolist()
        self._loss.zero_()
        return total / samples if samples else None

    def _returns_slope(self, logits: Tensor, features: Tensor, targets: Tensor) -> Tensor:
        """Cross-entropy, and Huber's loss on the points, which alone decide between plays."""
        chances, clip = outcomes(logits, features), POINTS_CLIP[self._recipe.rolls]
        excess = self._excess(chances, targets)
        self._record(errors := self._points @ excess)
        return excess + POINTS_PULL * (errors / clip).clamp(-1, 1) * self._points_slope(chances)

    def _rivals_slope(self, logits: Tensor, features: Tensor, targets: Tensor) -> Tensor:
        """Mostly for the gap in points within each pair. A little cross-entropy keeps the chances true."""
        chances = outcomes(logits, features)
        excess = self._excess(chances, targets.view(-1, 5))
        errors = (self._points @ excess).view(-1, 2)
        self._record(gaps := errors[:, 0] - errors[:, 1])
        return self._points_slope(chances) * _opposed(gaps.clamp(-RIVALS_CLIP, RIVALS_CLIP)) + RIVALS_ANCHOR * excess

    def _points_slope(self, chances: Tensor) -> Tensor:
        """Of the expected points, at the logits."""
        return chances * (self._points[:, None] - self._points @ chances)

    def _excess(self, chances: Tensor, targets: Tensor) -> Tensor:
        """Of the (6, n) exclusive chances over the (n, 5) cumulative targets."""
        return chances - torch.addmm(self._exclusive_base, self._exclusive, targets.T)

    def _record(self, errors: Tensor) -> None:
        self._loss[0] += errors.square().sum()
        self._loss[1] += len(errors)


def _encoded(boards: Array, name: str) -> Tensor:
    """(..., 2, 25) -> (..., BYTES)."""
    return torch.as_tensor(encode(boards.reshape(-1, 2, 25), name)).view(*boards.shape[:-2], BYTES)


def _pruner_slope(scores: Tensor, _features: Tensor, gaps: Tensor) -> Tensor:
    """A logistic loss on which play is better, weighed by the stake. No effort goes on how bad a bad play is."""
    predicted = (scores[0, 0::2] - scores[0, 1::2]) / PRUNER_STRETCH
    excess = (predicted / PRUNER_CLOSE).sigmoid() - (gaps / PRUNER_CLOSE).sigmoid()
    return _opposed(excess * (PRUNER_CLOSE + gaps.abs()).clamp(max=PRUNER_CLIP))


def _opposed(slopes: Tensor) -> Tensor:
    """From the slope at each pair's gap to those at its two members in turn."""
    return torch.stack([slopes, -slopes], 1).view(1, -1)


class _Student:
    """Minibatch descent for one stack of layers. A step reads and writes fixed buffers only."""

    def __init__(self, layers: Layers, slope: Slope, batch: int, weight_decay: float, cluster: Cluster) -> None:
        self.layers, self._slope, self._batch = layers, slope, batch
        self._weight_decay, self._cluster = weight_decay, cluster
        self._optimizers = [Soap(matrix, layers.dtype) for matrix in layers.matrices]
        self._steps = torch.zeros(1, dtype=torch.int64)
        first, sizes = layers.matrices[0], [matrix.numel() for matrix in layers.matrices]
        self._flat = first.new_zeros(sum(sizes))  # one message for all the gradients
        self._gradients = [part.view_as(m) for part, m in zip(self._flat.split(sizes), layers.matrices, strict=True)]
        self._rates = first.new_zeros(2, 2)  # (rate, shrink) for the hidden layers, then the output
        self._buffers: list[Tensor] = []
        self._differentiate, self._descend = (
            _replayed(work) if first.is_cuda else work for work in (self._fill_gradients, self._apply_gradients)
        )

    def state(self) -> list[Tensor]:
        return [self._steps, *(tensor for optimizer in self._optimizers for tensor in optimizer.state())]

    def study(self, features: Tensor, targets: Tensor, rate: float, seed: int) -> None:
        if not self._buffers:
            self._buffers = [column.new_empty(self._batch, *column.shape[1:]) for column in (features, targets)]
        # The last batch is filled up from the start of the order.
        steps = range(int(self._steps), int(self._steps) + max(1, round(len(targets) / self._batch)))
        generator = torch.Generator(targets.device).manual_seed(seed)
        order = torch.randperm(len(targets), generator=generator, device=targets.device)
        order = order[torch.arange(len(steps) * self._batch, device=order.device) % len(order)]
        schedule = torch.tensor([self._rates_at(step, rate) for step in steps], device=order.device)
        for step, rows, rates in zip(steps, order.split(self._batch), schedule, strict=True):
            for column, buffer in zip((features, targets), self._buffers, strict=True):
                torch.index_select(column, 0, rows, out=buffer)
            self._rates.copy_(rates)
            self._differentiate()
            self._cluster.average(self._flat)
            self._descend()
            for optimizer, gradient in zip(self._optimizers, self._gradients, strict=True):
                optimizer.adapt(gradient, step)
        self._steps += len(steps)

    def _rates_at(self, step: int, rate: float) -> list[tuple[float, float]]:
        rate *= min(1, (step + 1) / WARM_UP_STEPS)
        return [(r * bias_correction(step), 1 - r * self._weight_decay) for r in (rate, rate * OUTPUT_RATE)]

    def _fill_gradients(self) -> None:
        features, targets = self._buffers[0].view(-1, BYTES), self._buffers[1]
        gradients = self.layers.gradients(
            features, lambda outputs: self._slope(outputs, features, targets) / self._batch
        )
        for buffer, gradient in zip(self._gradients, gradients, strict=True):
            buffer.copy_(gradient)

    def _apply_gradients(self) -> None:
        hidden, output = (rates.unbind() for rates in self._rates)
        for optimizer, gradient in zip(self._optimizers, self._gradients, strict=True):
            optimizer.step(gradient, *(output if optimizer is self._optimizers[-1] else hidden))
        self.layers.refresh()


def _replayed(work: Callable[[], None]) -> Callable[[], None]:
    """`work` as a CUDA graph, so that its hundred small kernels cost one launch."""
    graph: torch.cuda.CUDAGraph | None = None

    def run() -> None:
        nonlocal graph
        if graph is not None:
            graph.replay()
            return
        work()  # for real, which also sets up the libraries; capturing runs nothing
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, capture_error_mode="thread_local"):
            work()

    return run
