"""One source for the CPU and for CUDA.

A `routine` is compiled code that other compiled code calls. A `kernel` is an entry point over a
batch. Its first two parameters are `worker` and `workers`, it handles the rows
`range(worker, n, workers)`, and it allocates nothing. Given numpy arrays it runs on the calling
thread without the GIL; given CUDA tensors it runs on the card, one worker to a CUDA thread.
"""

import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic
from platformdirs import user_cache_path

type Array = Any
"""A numpy array, or a torch tensor on a CUDA device."""

CUDA_BLOCK = 128
CUDA_MOST_WORKERS = 2**17  # bounds scratch memory; each worker then takes several rows

# Kernels own no memory, so numba's reference counting is switched off.
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy", "_nrt": False}


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function for use inside kernels."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


@intrinsic  # type: ignore[untyped-decorator]
def _leading_zeros(_context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctlz(arguments[0], context.get_constant(numba.types.boolean, False))

    return numba.types.int64(numba.types.int64), generate


@routine
def top_bit(mask: int) -> int:
    """The index of the highest bit that is set, or 0 if none is."""
    return 63 - _leading_zeros(mask | 1)  # type: ignore[no-any-return]


def library(array: Array) -> ModuleType:
    """numpy or torch, whichever made `array`. Callers keep to what the two have in common."""
    return sys.modules[type(array).__module__]


def empty(like: Array, shape: tuple[int, ...], dtype: str) -> Array:
    """An uninitialised array in the same place as `like`."""
    xp = library(like)
    return xp.empty(shape, dtype=getattr(xp, dtype), device=like.device)


def beside(like: Array, values: Array) -> Array:
    """`values` in the same place as `like`."""
    return library(like).asarray(values, device=like.device)


def scratch(rows: Array, size: int, dtype: str) -> Array:
    """Working memory of shape (workers, size) for a kernel over `rows`."""
    if isinstance(rows, np.ndarray):
        return empty(rows, (1, size), dtype)
    # Transposed, so that neighbouring threads touch neighbouring addresses.
    return empty(rows, (size, cuda_workers(len(rows))), dtype).T


def cuda_workers(rows: int) -> int:
    return max(1, -(-min(rows, CUDA_MOST_WORKERS) // CUDA_BLOCK)) * CUDA_BLOCK


class kernel:
    """A batch routine. Call it without `worker` and `workers`; the first argument holds the rows."""

    lanes = 1  # CUDA threads to a worker

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function

    def __call__(self, rows: Array, *arguments: Any) -> None:
        if isinstance(rows, np.ndarray):
            self.on_cpu(0, 1, rows, *arguments)
        elif len(rows):
            from gammon.rules.cuda import shared

            blocks = cuda_workers(len(rows)) * self.lanes // CUDA_BLOCK
            self.on_cuda[blocks, CUDA_BLOCK](shared((rows, *arguments)))

    @cached_property
    def on_cpu(self) -> Any:
        compiled = numba.njit(**_OPTIONS)(self.function)
        # numba notices edits to a kernel's own file only, so the folder is named by all sources.
        folder = _cache_folder(Path(self.function.__code__.co_filename).parent)
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled._cache = _DispensableCache(self.function)
        except RuntimeError:
            pass  # nowhere to write: compile on every start
        finally:
            numba.config.CACHE_DIR = previous
        return compiled

    @cached_property
    def on_cuda(self) -> Any:
        from gammon.rules.cuda import launcher

        return launcher(routine(self.function), self.lanes)


class _DispensableCache(FunctionCache):  # type: ignore[misc]
    """What `enable_caching` sets up, except that a file cut short or a full disk only means compiling again."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(OSError):
            try:
                return super().load_overload(*arguments)
            except EOFError, pickle.UnpicklingError:
                self.flush()
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(*arguments)


@cache
def _cache_folder(package: Path) -> Path:
    """Named by the sources of `package`, and of those whose routines any kernel may call."""
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    folders = {package, Path(__file__).parent, *package.parent.glob("network")}
    for source in sorted(path for folder in folders for path in folder.glob("*.py")):
        digest.update(source.read_bytes())
    return user_cache_path("gammon") / "kernels" / digest.hexdigest()[:16]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when one of our kernels has to be compiled."""

    given = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith(("gammon.", "selfplay.")):
            self.given = True
            logging.getLogger("gammon").info("Compiling kernels for this machine (cached for next time)...")

    def on_end(self, _ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
