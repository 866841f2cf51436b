"""A stack of layers with its forward and backward pass, at the speed of the hardware.

There are no biases: the inputs include a constant, so every parameter is in a matrix.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from selfplay.network.features import SCALE


class Activation(NamedTuple):
    apply: Callable[[Tensor], Tensor]
    backward: Callable[[Tensor, Tensor], Tensor]  # from the slope at its output, and its input
    onednn_name: str


ACTIVATIONS = {
    "silu": Activation(functional.silu, torch.ops.aten.silu_backward, "swish"),
    "relu": Activation(functional.relu, lambda slope, x: torch.ops.aten.threshold_backward(slope, x, 0), "relu"),
    "sigmoid": Activation(
        torch.sigmoid, lambda slope, x: torch.ops.aten.sigmoid_backward(slope, x.sigmoid()), "sigmoid"
    ),
}

# With AVX-512, oneDNN is twice as fast as torch's default on AMD. With only AVX2 it is the slower, by up to 40%.
_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def spare_rows(rows: int) -> int:
    """What fills a CPU batch up to one of 1, 2, 3, 4, 6, 8, 12 and so on.

    oneDNN builds and keeps code for each size that it meets, which can cost 5 MB and the time of ten calls.
    """
    return -rows % 2 ** max(rows.bit_length() - 2, 0) if _ONEDNN else 0


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, by the faster library."""
    if _ONEDNN and left.is_cpu and left.dtype == torch.float32:
        return _onednn_layer(left, right.T, "none")
    return left @ right


def _onednn_layer(inputs: Tensor, matrix: Tensor, activation: str) -> Tensor:
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, matrix, None, activation, [], "")
    return outputs


def random_matrices(widths: Sequence[int], generator: torch.Generator) -> list[Tensor]:
    """(outputs, inputs) matrices that lead from `widths[0]` inputs to small outputs."""
    matrices = [torch.randn(after, before, generator=generator) / before**0.5 for before, after in pairwise(widths)]
    matrices[-1] /= 10
    return matrices


class Layers:
    """Float32 `matrices`, and the copies of them in `dtype` that do the work.

    The output layer stays in float32. Outputs are (outputs, n), on which a softmax is fastest.
    """

    def __init__(self, matrices: Sequence[Tensor], activation: str, dtype: torch.dtype) -> None:
        self.matrices, self.dtype = list(matrices), dtype
        self._activation = ACTIVATIONS[activation]
        self._scale = torch.from_numpy(SCALE[: matrices[0].shape[1]]).to(matrices[0].device)
        self._hidden = [torch.empty_like(matrix, dtype=dtype) for matrix in matrices[:-1]]
        self.refresh()

    def refresh(self) -> None:
        """Bring the working copies up to date. The first takes in the inputs' scale."""
        for copy, matrix in zip(self._hidden, [self.matrices[0] * self._scale, *self.matrices[1:-1]], strict=True):
            copy.copy_(matrix)
        self._packed: list[Tensor] = []

    def __call__(self, features: Tensor) -> Tensor:
        signal = features[:, : len(self._scale)].to(self.dtype)
        if _ONEDNN and signal.is_cpu:
            # oneDNN fuses the activation. Unless given its own layout, it repacks the matrix at every call.
            self._packed = self._packed or [torch.ops.mkldnn._reorder_linear_weight(m) for m in self._hidden]
            for matrix in self._packed:
                signal = _onednn_layer(signal, matrix, self._activation.onednn_name)
        else:
            for matrix in self._hidden:
                signal = self._activation.apply(signal @ matrix.T)
        return self.matrices[-1] @ signal.float().T

    def gradients(self, features: Tensor, slope_of: Callable[[Tensor], Tensor]) -> list[Tensor]:
        """Each matrix's gradient, given the slope of the loss as a function of the outputs."""
        inputs, sums = [features[:, : len(self._scale)].to(self.dtype)], []
        for matrix in self._hidden:
            sums.append(product(inputs[-1], matrix.T))
            inputs.append(self._activation.apply(sums[-1]))
        slope = slope_of(self.matrices[-1] @ inputs[-1].float().T).T.contiguous().to(self.dtype)
        gradients = []
        for matrix in reversed([*self._hidden, self.matrices[-1].to(self.dtype)]):
            gradients.append(product(slope.T, inputs.pop()))
            if sums:
                slope = self._activation.backward(product(slope, matrix), sums.pop())
        gradients[-1] = gradients[-1] * self._scale
        return gradients[::-1]
