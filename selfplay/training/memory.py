"""The latest samples, kept so that those which are dear to make can be studied several times."""

import numpy as np
import torch
from torch import Tensor

from gammon.rules.kernels import Array

SAVED = 2**20  # the most that a checkpoint holds; a larger memory fills up again
_NAMES = "memory.boards", "memory.targets"


class Memory:
    """A ring of `size` boards and their targets, on `device`. It begins with what `saved` holds."""

    def __init__(self, size: int, device: torch.device, saved: dict[str, Tensor]) -> None:
        self._size, self._device, self._added = size, device, 0
        self._columns: list[Tensor] = []
        if _NAMES[0] in saved:
            self.add(*(saved[name] for name in _NAMES))

    def __len__(self) -> int:
        return min(self._added, self._size)

    def add(self, boards: Array, targets: Array) -> None:
        news = [torch.as_tensor(new[-self._size :], device=self._device) for new in (boards, targets)]
        self._columns = self._columns or [new.new_empty(self._size, *new.shape[1:]) for new in news]
        slots = (self._added + torch.arange(len(news[0]), device=self._device)) % self._size
        for column, new in zip(self._columns, news, strict=True):
            column.index_copy_(0, slots, new)
        self._added += len(slots)

    def sample(self, count: int, random: np.random.Generator) -> list[Tensor]:
        generator = torch.Generator(self._device).manual_seed(int(random.integers(2**63)))
        return self._aged(torch.randint(len(self), (count,), generator=generator, device=self._device))

    def state(self) -> dict[str, Tensor]:
        oldest_first = torch.arange(min(len(self), SAVED), device=self._device).flip(0)
        return dict(zip(_NAMES, self._aged(oldest_first), strict=False))

    def _aged(self, ages: Tensor) -> list[Tensor]:
        """The samples that have so many newer ones."""
        return [column.index_select(0, (self._added - 1 - ages) % self._size) for column in self._columns]
