"""A run's `metrics.jsonl`: one JSON object a checkpoint."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from gammon.errors import InputError

METRICS = "metrics.jsonl"
type Line = dict[str, Any]
type Result = dict[str, Any]
type _Opponent = tuple[str, int | None]


def read_metrics(run: Path) -> list[Line]:
    """The whole lines. A run in progress, or one that was killed, may end in part of one."""
    path = run / METRICS
    lines = []
    for number, text in enumerate(path.read_bytes().splitlines(keepends=True) if path.exists() else [], 1):
        try:
            line = json.loads(text)
            line["games"], line["seconds"], line["results"]
        except ValueError, KeyError, TypeError:
            if text.isspace() or not text.endswith(b"\n"):
                continue
            raise InputError(
                f"{path}, line {number}, is not a checkpoint's metrics: mend or delete that line"
            ) from None
        lines.append(line)
    return lines


def against_strongest(lines: list[Line]) -> list[tuple[Line, Result]]:
    """All results against the last opponent of the latest evaluation: the baselines come first."""
    results = [(line, result) for line in lines for result in line["results"]]
    return [(line, result) for line, result in results if _opponent(result) == _opponent(results[-1][1])]


def best_line(lines: list[Line]) -> Line | None:
    """The newest evaluated checkpoint that no earlier one beats by more than the noise, against any opponent.

    Training nearly always helps, so the highest score alone would often pick a lucky older one.
    """
    best = None
    tops: dict[_Opponent, _Standing] = {}
    for line in (line for line in lines if line["results"]):
        standings = {_opponent(result): _standing(result) for result in line["results"]}
        tops |= {name: max(new, tops.get(name, new), key=_Standing.floor) for name, new in standings.items()}
        if not any(tops[name].beats(new) for name, new in standings.items()):
            best = line
    return best


def _opponent(result: Result) -> _Opponent:
    """A network is known by its weights: a file can be moved or replaced, and a run can train on."""
    return result.get("sha256") or result["opponent"], result.get("plies")


class _Standing(NamedTuple):
    score: float
    ci95: float

    def floor(self) -> float:
        return self.score - self.ci95

    def beats(self, other: _Standing) -> bool:
        return self.score - other.score > 1.5 * math.hypot(self.ci95, other.ci95)


def _standing(result: Result) -> _Standing:
    """Against a baseline, which has no plies, stronger play need not win more gammons."""
    keys = ("ppg", "ci95") if "plies" in result else ("win_rate", "win_rate_ci95")
    return _Standing(*(result[key] for key in keys))
