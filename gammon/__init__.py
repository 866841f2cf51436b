"""Backgammon: the rules, their notations, and players. Nothing here needs torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gammon.formats.notation import AmbiguousPlay, IllegalPlay, UnreadablePlay
    from gammon.position import Play, Position

__all__ = ["AmbiguousPlay", "IllegalPlay", "Play", "Position", "UnreadablePlay"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `gammon --help` does not wait for numba."""
    if name not in __all__:
        raise AttributeError(f"module 'gammon' has no attribute {name!r}")
    return getattr(
        import_module("gammon.position" if name in ("Play", "Position") else "gammon.formats.notation"), name
    )


def __dir__() -> list[str]:
    return __all__
