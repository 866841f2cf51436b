"""A run's `metrics.jsonl`: one JSON object a checkpoint."""

import json
import math
from pathlib import Path
from typing import Any, TypeAlias

from gammon.errors import InputError

METRICS = "metrics.jsonl"
Line: TypeAlias = dict[str, Any]
Result: TypeAlias = dict[str, Any]


def read_metrics(run: Path) -> list[Line]:
    """The whole lines. A run in progress, or one that was killed, may end in part of one."""
    path = run / METRICS
    lines = []
    for number, text in enumerate(path.read_bytes().split(b"\n")[:-1] if path.exists() else [], 1):
        try:
            line = json.loads(text)
            line["games"], line["seconds"], line["results"]
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{path}, line {number}, is not a checkpoint's metrics: mend or delete that line"
            ) from None
        lines.append(line)
    return lines


def strongest_opponent(lines: list[Line]) -> str | None:
    """The last opponent of the latest evaluation: the baselines come first."""
    return next((line["results"][-1]["opponent"] for line in reversed(lines) if line["results"]), None)


def results_against(lines: list[Line], opponent: str | None) -> list[tuple[Line, Result]]:
    return [(line, result) for line in lines for result in line["results"] if result["opponent"] == opponent]


def best_line(lines: list[Line]) -> Line | None:
    """The newest evaluated checkpoint that no earlier one beats by more than the noise.

    Training nearly always helps, so the highest score alone would often pick a lucky older one.
    """
    scored = results_against(lines, strongest_opponent(lines))
    if not scored:
        return None
    surest = max((result for _, result in scored), key=lambda result: result["ppg"] - result["ci95"])
    unbeaten = [
        line
        for line, result in scored
        if surest["ppg"] - result["ppg"] <= 1.5 * math.hypot(surest["ci95"], result["ci95"])
    ]
    return unbeaten[-1]
