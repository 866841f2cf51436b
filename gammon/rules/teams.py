"""Kernels whose workers are teams: on a card, the 32 lanes of a warp; on the CPU, a team of one.

All lanes run the same code on the same row and share their scratch memory. They split a long loop, from
`lane()` in steps of `lanes()`, so that together they read consecutive addresses. It has to be a
`while` loop: a `range` with a step is not vectorised, and on a card takes three times the instructions.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gammon.rules.kernels import Array, cuda_workers, empty, kernel

WARP = 32
_INT, _FLOAT = ir.IntType(32), ir.FloatType()


class team_kernel(kernel):
    lanes = WARP


def team_scratch(rows: Array, size: int, dtype: str) -> Array:
    """Working memory of shape (teams, size) for a team kernel over `rows`."""
    return empty(rows, (1 if isinstance(rows, np.ndarray) else cuda_workers(len(rows)), size), dtype)


def _on_card(builder: Any) -> bool:
    return bool(builder.module.triple.startswith("nvptx"))


@intrinsic  # type: ignore[untyped-decorator]
def lanes(_context: Any) -> Any:
    """The size of the team, which the compiler sees as a constant."""
    return types.int64(), lambda context, builder, *_: context.get_constant(
        types.int64, WARP if _on_card(builder) else 1
    )


@intrinsic  # type: ignore[untyped-decorator]
def lane(_context: Any) -> Any:
    """This thread's place in its team."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        if not _on_card(builder):
            return context.get_constant(types.int64, 0)
        place = builder.asm(ir.FunctionType(_INT, []), "mov.u32 $0, %laneid;", "=r", [], False)
        return builder.zext(place, ir.IntType(64))

    return types.int64(), generate


@intrinsic  # type: ignore[untyped-decorator]
def team_sum(_context: Any, _part: Any) -> Any:
    """The sum of a float32 over the team, in every lane."""

    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        total = arguments[0]
        for distance in (16, 8, 4, 2, 1) if _on_card(builder) else ():
            swap = f"shfl.sync.bfly.b32 $0, $1, {distance}, 31, -1;"
            total = builder.fadd(total, builder.asm(ir.FunctionType(_FLOAT, [_FLOAT]), swap, "=f,f", [total], True))
        return total

    return types.float32(types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def gather(_context: Any) -> Any:
    """Wait for the whole team, and see what it has written."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        if _on_card(builder):
            builder.asm(ir.FunctionType(ir.VoidType(), []), "bar.warp.sync -1;", "~{memory}", [], True)
        return context.get_dummy_value()

    return types.none(), generate
