"""Train, load and measure backgammon networks."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from selfplay.network.weights import load_network

__all__ = ["load_network"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `gammon --help` does not wait for torch."""
    if name not in __all__:
        raise AttributeError(f"module 'selfplay' has no attribute {name!r}")
    from selfplay.network import weights

    return getattr(weights, name)
