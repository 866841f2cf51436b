"""Where the work runs: the device, its best precision, and the CPU's threads."""

import logging
import os
import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch

from gammon.errors import InputError

CPU = torch.device("cpu")


def choose_device(name: str) -> torch.device:
    """The device for "cpu", "cuda" or "auto". Under torchrun, each local rank has its own card."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return CPU
    if not torch.cuda.is_available():
        cause = "torch finds no NVIDIA GPU" if torch.version.cuda else "this build of torch has no CUDA support"
        raise InputError(f"cannot use --device cuda: {cause}")
    if not find_spec("numba_cuda"):
        advice = "its kernels need numba-cuda: with Python 3.14, run `pip install '.[cuda]'` in the gammon checkout"
        if name == "cuda":
            raise InputError(f"there is a GPU, but {advice}")
        logging.getLogger("gammon").info(f"Using the CPU. There is a GPU, but {advice}")
        return CPU
    index = int(os.environ.get("LOCAL_RANK", 0))
    if index >= torch.cuda.device_count():
        raise InputError(f"local rank {index} has no GPU of its own: there are {torch.cuda.device_count()}")
    from numba import cuda

    torch.cuda.set_device(index)
    cuda.select_device(index)
    return torch.device("cuda", index)


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; anywhere else it is emulated, and far slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16") and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def usable_threads(device: torch.device, limit: int | None = None) -> int:
    """One thread feeds a card. On the CPU, this process's share of the cores that it may use."""
    if device.type == "cuda":
        return 1
    share = max(1, (os.process_cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    return min(share, limit or share)


class _CallingThread(Executor):
    def submit[Answer](self, function: Callable[..., Answer], /, *arguments: Any, **options: Any) -> Future[Answer]:
        future: Future[Answer] = Future()
        future.set_result(function(*arguments, **options))
        return future


def thread_pool(threads: int) -> Executor:
    """Threads that each use one core; with only one, tasks run on the caller's thread.

    Whole tasks side by side scale far better than torch's own threads within small products.
    """
    set_torch_threads(1)
    # Freeing one large block teaches glibc to keep freed memory, which saves 6% in page faults.
    np.empty(30 * 2**20, np.uint8)
    return (
        ThreadPoolExecutor(threads, initializer=set_torch_threads, initargs=(1,)) if threads > 1 else _CallingThread()
    )


def set_torch_threads(threads: int) -> None:
    """For the calling thread. Reading first stops torch from resetting it later, at first use."""
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)


if sys.platform != "win32":
    # A forked child inherits torch's pool without its threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=lambda: set_torch_threads(1))
