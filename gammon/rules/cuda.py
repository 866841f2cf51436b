"""Launching a kernel's body on a CUDA device. Imported only when a CUDA tensor first arrives."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

# numba-cuda 0.30 still names this alias, which NumPy 2.5 has removed.
vars(np).setdefault("row_stack", np.vstack)

warnings.filterwarnings("ignore", message=".*Grid size .* under-utilization")


def launcher(body: Callable[..., None], lanes: int) -> Any:
    """A CUDA kernel that takes one tuple of arguments, and runs `body` with a worker to so many threads."""

    def launch(arguments: tuple[Any, ...]) -> None:
        body(cuda.grid(1) // lanes, cuda.gridsize(1) // lanes, *arguments)

    launch.__qualname__ = body.__qualname__  # as profilers show it
    return cuda.jit(launch, fastmath=True)


def shared(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """CUDA tensors as numba arrays over the same memory. Both libraries use the default stream."""
    return tuple(value if np.isscalar(value) else cuda.as_cuda_array(value, sync=False) for value in arguments)
