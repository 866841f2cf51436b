"""A run's `metrics.jsonl`: one JSON object a checkpoint."""

import json
import math
from pathlib import Path
from typing import Any

from gammon.errors import InputError

METRICS = "metrics.jsonl"
type Line = dict[str, Any]
type Result = dict[str, Any]


def read_metrics(run: Path) -> list[Line]:
    """The whole lines. A run in progress, or one that was killed, may end in part of one."""
    path = run / METRICS
    lines = []
    for number, text in enumerate(path.read_bytes().split(b"\n")[:-1] if path.exists() else [], 1):
        try:
            line = json.loads(text)
            line["games"], line["seconds"], line["results"]
        except ValueError, KeyError, TypeError:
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
    scored = [(line, *_standing(result)) for line, result in results_against(lines, strongest_opponent(lines))]
    if not scored:
        return None
    _, top, top_width = max(scored, key=lambda entry: entry[1] - entry[2])
    return [line for line, score, width in scored if top - score <= 1.5 * math.hypot(top_width, width)][-1]


def _standing(result: Result) -> tuple[float, float]:
    """A score and its interval. Against a baseline, which has no plies, stronger play need not win more gammons."""
    return (result["ppg"], result["ci95"]) if "plies" in result else (result["win_rate"], result["win_rate_ci95"])
