"""The value network, as an Evaluator."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from gammon.rules.afterstates import Afterstates
from gammon.rules.board import checked_boards
from gammon.rules.kernels import Array
from selfplay.network.devices import CPU
from selfplay.network.features import INPUTS, RULED_OUT, encode
from selfplay.network.layers import Layers, random_matrices, spare_rows
from selfplay.network.pruner import PRUNER_INPUTS, Pruner

POINTS = (1.0, 2.0, 3.0, -1.0, -2.0, -3.0)  # of each outcome, to the side on roll
OUTCOMES = len(POINTS)

CUMULATIVE = torch.block_diag(torch.ones(3, 3).tril(), torch.ones(3, 3).tril()[:, 1:])
"""(6, 5): from the exclusive outcomes to the five cumulative chances."""

# Rows at a time: what stays in a core's cache, or what keeps a card busy in modest memory.
_CPU_ROWS, _CUDA_ROWS = 1024, 2**17


def random_weights(features: str, hidden: Sequence[int], pruner: int, seed: int) -> list[Tensor]:
    """The matrices of an untrained network."""
    generator = torch.Generator().manual_seed(seed)
    value = random_matrices([INPUTS[features], *hidden, OUTCOMES], generator)
    return value + random_matrices([PRUNER_INPUTS, pruner, 1], generator)


def outcomes(logits: Tensor, features: Tensor) -> Tensor:
    """The (6, n) exclusive chances. Those ruled out are exactly 0, so finished games are exact."""
    return logits.add_(features[:, RULED_OUT].T, alpha=-1e9).softmax(0)


class Network:
    """Scores boards by a softmax over the six ways that a game can end.

    `matrices` are the value network's and then the pruner's two. Boards may be numpy arrays or
    tensors on the network's device, and the answer is of the same kind.
    """

    def __init__(
        self,
        matrices: Sequence[Array],
        activation: str = "silu",
        device: torch.device = CPU,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self.activation, self.device, self.dtype = activation, device, dtype
        self.matrices = [torch.as_tensor(matrix).to(device, torch.float32, copy=True) for matrix in matrices]
        self.features = next(name for name, inputs in INPUTS.items() if inputs == matrices[0].shape[1])
        self.hidden = tuple(len(matrix) for matrix in matrices[:-3])
        self.pruner = Pruner(*self.matrices[-2:])
        self._value = Layers(self.matrices[:-2], activation, dtype)
        self._cumulative = CUMULATIVE.to(device, torch.float32)

    def __repr__(self) -> str:
        return f"<Network {'-'.join(map(str, self.hidden))} over {self.features} inputs>"

    def __reduce__(self) -> tuple[type[Network], tuple[object, ...]]:
        """As numpy arrays: between processes a tensor is only a handle, which dies with its sender."""
        return Network, ([matrix.cpu().numpy() for matrix in self.matrices], self.activation, self.device, self.dtype)

    def to(self, device: torch.device, dtype: torch.dtype = torch.float32) -> Network:
        """A copy that works on `device` in `dtype`."""
        return Network(self.matrices, self.activation, device, dtype)

    def load(self, matrices: Sequence[Tensor]) -> None:
        """Take over other weights of the same shape."""
        for own, other in zip(self.matrices, matrices, strict=True):
            own.copy_(other)
        self._value.refresh()
        self.pruner.refresh()

    def evaluate(self, boards: ArrayLike) -> Array:
        """int8 (n, 2, 25) -> float32 (n, 5), for the side on roll before it rolls.

        The five chances are win, win gammon, win backgammon, lose gammon and lose backgammon.
        An impossible board raises ValueError.
        """
        with torch.autocast(self.device.type, enabled=False):  # the caller's own models may use it
            return self.chances(checked_boards(boards))

    def chances(self, boards: Array) -> Array:
        """`evaluate` for boards that are known to be sound."""
        rows = _CPU_ROWS if self.device == CPU else _CUDA_ROWS
        chances = self._cumulative.new_empty(len(boards), 5)
        for first in range(0, len(boards), rows):
            part = self._here(boards[first : first + rows])
            features = torch.as_tensor(encode(_padded(part), self.features))
            exclusive = outcomes(self._value(features), features)[:, : len(part)]
            torch.mm(exclusive.T, self._cumulative, out=chances[first : first + rows])
        return _like(boards, chances.clamp_(max=1))

    def shortlist(self, boards: Array, dice: Array, width: int, margin: float) -> Afterstates:
        found = self.pruner.shortlist(self._here(boards), self._here(dice), width, margin)
        return Afterstates(_like(boards, found.boards), _like(boards, found.offsets))

    def _here(self, array: Array) -> Array:
        """As the kernels of this device take it."""
        return array if self.device == CPU else torch.as_tensor(array, device=self.device)


def _padded(boards: Array) -> Array:
    if isinstance(boards, Tensor) or not (spare := spare_rows(len(boards))):
        return boards
    return np.concatenate([boards, boards[:1].repeat(spare, 0)])


def _like(given: Array, answer: Array) -> Array:
    return answer.cpu().numpy() if isinstance(given, np.ndarray) and isinstance(answer, Tensor) else answer
