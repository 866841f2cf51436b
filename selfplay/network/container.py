"""The container of weights and checkpoints: safetensors, with a version and a checksum.

The metadata has one entry, "gammon", whose value is JSON. Nothing is ever unpickled.
"""

import hashlib
import json
from typing import Any, NamedTuple

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from gammon.errors import InputError


class DamagedFile(InputError):
    """A file that is cut short, altered, or not ours."""


class Contents(NamedTuple):
    tensors: dict[str, Tensor]
    facts: dict[str, Any]


class Format(NamedTuple):
    name: str
    version: int

    def pack(self, contents: Contents) -> bytes:
        tensors = {name: tensor.cpu().contiguous() for name, tensor in contents.tensors.items()}
        facts = {**contents.facts, "format": self.name, "version": self.version}
        facts["checksum"] = _checksum(tensors, facts)
        return safetensors.torch.save(tensors, {"gammon": json.dumps(facts)})

    def unpack(self, data: bytes, source: object) -> Contents:
        """`source` names the file in messages."""
        try:
            tensors = safetensors.torch.load(data)
            header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
            facts = json.loads(header["__metadata__"]["gammon"])
            name, newer, checksum = facts["format"], facts["version"] > self.version, facts.pop("checksum")
        except SafetensorError, ValueError, KeyError, TypeError:
            raise DamagedFile(f"{source} is not a {self.name} file, or is cut short") from None
        if name != self.name:
            raise DamagedFile(f"{source} is a {name!s:.40} file, not a {self.name} file")
        if newer:
            raise InputError(f"{source} has format version {facts['version']}: it needs a newer gammon")
        if checksum != _checksum(tensors, facts):
            raise DamagedFile(f"{source} is damaged: its checksum does not match")
        return Contents(tensors, facts)


def _checksum(tensors: dict[str, Tensor], facts: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
