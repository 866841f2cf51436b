"""The ranks that torchrun starts. Alone, every call here does nothing."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

import torch
from torch import Tensor, distributed

from gammon.errors import RunError
from selfplay.network.devices import CPU

PATIENCE = timedelta(minutes=5)


@dataclass(frozen=True)
class Cluster:
    """Every rank must make the same calls in the same order."""

    rank: int = 0
    size: int = 1
    device: torch.device = CPU

    @property
    def leads(self) -> bool:
        """Rank 0 writes the run directory and talks to the user."""
        return self.rank == 0

    def average(self, tensor: Tensor) -> None:
        if self.size > 1:
            with _contact():
                distributed.all_reduce(tensor)
            tensor /= self.size

    def total(self, numbers: Sequence[float]) -> list[float]:
        """Each number, summed over the ranks."""
        if self.size == 1:
            return list(numbers)
        tensor = torch.tensor(numbers, dtype=torch.float64, device=self.device)
        with _contact():
            distributed.all_reduce(tensor)
        return tensor.tolist()

    def follow_leader(self, tensors: Sequence[Tensor]) -> None:
        """Overwrite `tensors` with rank 0's."""
        if self.size > 1:
            with _contact():
                for tensor in tensors:
                    distributed.broadcast(tensor, 0)

    def leaders_bytes(self, data: bytes) -> bytes:
        """Rank 0's `data`, on every rank."""
        length = int(self.total([len(data) * self.leads])[0])
        if self.size == 1 or not length:
            return data
        tensor = torch.frombuffer(bytearray(data if self.leads else length), dtype=torch.uint8).to(self.device)
        self.follow_leader([tensor])
        return tensor.cpu().numpy().tobytes()


@contextmanager
def joined(device: torch.device) -> Iterator[Cluster]:
    """This process's place among torchrun's, if torchrun started it."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        yield Cluster(device=device)
        return
    with _contact():
        store, rank, size = next(distributed.rendezvous("env://", timeout=PATIENCE))
        attempt = distributed.PrefixStore(_fresh_prefix(store, rank, size), store)
        backend = "nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, store=attempt, rank=rank, world_size=size, timeout=PATIENCE)
    try:
        yield Cluster(rank, size, device)
    finally:
        distributed.destroy_process_group()


def _fresh_prefix(store: distributed.Store, rank: int, size: int) -> str:
    """A name that only this attempt's ranks share.

    torchrun's store outlives a restart, with the dead workers' addresses in it, and its count of
    restarts differs between a node that survived and one that has just joined.
    """
    name = uuid4().hex
    if rank:
        store.set(f"hello/{rank}", name)
        name = store.get(f"welcome/{name}").decode()
        store.add(f"{name}/present", 1)
    while not rank and store.add(f"{name}/present", 0) < size - 1:
        for other in range(1, size):
            store.set(f"welcome/{store.get(f'hello/{other}').decode()}", name)
        time.sleep(0.05)
    return name


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as fault:
        raise RunError(
            f"lost contact with another rank; a restart goes on from the last checkpoint ({fault})"
        ) from None
