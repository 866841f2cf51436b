"""What a lab experiment returns."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Table(NamedTuple):
    title: str
    rows: list[dict[str, Any]]


class Findings(NamedTuple):
    tables: dict[str, Table]  # by their keys in JSON
    draw: Callable[[Figure], None] | None = None
