"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of Shampoo's two factors.

Unlike the paper, momentum is kept in the rotated space and the rotations run in the network's
working precision, which saves a third of the products and makes the rest several times faster.
"""

import torch
from torch import Tensor

from selfplay.network.layers import product

MOMENTUM, SECOND_MOMENT, FACTOR_MEMORY = 0.9, 0.99, 0.95
OBSERVE_EVERY = 4


def bias_correction(step: int) -> float:
    """Adam's factor on the learning rate at `step`, counted from 0."""
    return float((1 - SECOND_MOMENT ** (step + 1)) ** 0.5 / (1 - MOMENTUM ** (step + 1)))


class Soap:
    """The optimizer of one matrix. Every tensor is updated in place, so CUDA graphs can hold it."""

    def __init__(self, matrix: Tensor, dtype: torch.dtype) -> None:
        self.matrix = matrix
        self.turn_every = 48 if matrix.is_cpu else 200  # a QR costs a card far more steps
        self.first, self.second = torch.zeros_like(matrix), torch.zeros_like(matrix)
        self.factors = [matrix.new_zeros(size, size) for size in matrix.shape]
        self.bases = [torch.eye(size, dtype=dtype, device=matrix.device) for size in matrix.shape]

    def state(self) -> list[Tensor]:
        return [self.first, self.second, *self.factors, *self.bases]

    def step(self, gradient: Tensor, rate: Tensor, shrink: Tensor) -> None:
        left, right = self.bases
        rotated = product(product(left.T, gradient.to(left.dtype)), right).float()
        self.first.lerp_(rotated, 1 - MOMENTUM)
        self.second.lerp_(rotated.square_(), 1 - SECOND_MOMENT)
        direction = (self.first * self.second.add(1e-24).rsqrt_()).to(left.dtype)
        self.matrix.mul_(shrink).addcmul_(product(product(left, direction), right.T), rate, value=-1)

    def adapt(self, gradient: Tensor, step: int) -> None:
        """Follow the gradients' covariance; call it after each step."""
        if step % OBSERVE_EVERY == 0:
            low = gradient.to(self.bases[0].dtype)
            for factor, square in zip(self.factors, (product(low, low.T), product(low.T, low)), strict=True):
                factor.lerp_(square.float(), 1 - FACTOR_MEMORY)
        if step % self.turn_every == 0 or step in (4, 8, 16, 32):
            self._turn_bases()

    def _turn_bases(self) -> None:
        """One power step towards the eigenvectors, largest first, with the moments carried along."""
        first = self.first
        for axis, (factor, basis) in enumerate(zip(self.factors, self.bases, strict=True)):
            old = basis.float()
            # The small multiple of the identity keeps unused directions well defined.
            image = product(factor / factor.trace().clamp(min=1e-30), old).add_(old, alpha=1e-7)
            order = (old * image).sum(0).argsort(descending=True, stable=True)
            new = torch.linalg.qr(image[:, order]).Q
            turn = product(old.T, new)
            first = product(first, turn) if axis else product(turn.T, first)
            self.second.copy_(self.second.index_select(axis, order))
            basis.copy_(new)
        self.first.copy_(first)
