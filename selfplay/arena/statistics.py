"""Intervals, the sequential test and the rating fit. All take plain numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gammon.rules.kernels import Array

Z95 = 1.959964
FEWEST_TO_STOP = 200  # below this, the spread is too poorly known to stop on
ERROR_RATE = 0.05


@dataclass(frozen=True)
class Sample:
    """The running sums of independent measurements."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0
    step: float = 0.0  # between the possible values, if they are so few that the others may not have been seen yet

    def plus(self, values: Array) -> Sample:
        values = np.asarray(values, np.float64)
        total, squares = self.total + float(values.sum()), self.squares + float(values @ values)
        return Sample(self.count + len(values), total, squares, self.step)

    @property
    def mean(self) -> float:
        return self.total / max(self.count, 1)

    @property
    def variance(self) -> float:
        return max(self.squares - self.total * self.mean, 0) / (self.count - 1) if self.count > 1 else math.inf

    @property
    def ci95(self) -> float:
        """The half-width of the mean's 95% interval, by the first terms of Student's t.

        It is never less than a value that has not been seen could account for, by Clopper and Pearson's bound.
        """
        if self.count < 2:
            return math.inf
        freedom = self.count - 1
        t = Z95 + 2.3723 / freedom + 2.8225 / freedom**2 + 2.556 / freedom**3
        return max(t * math.sqrt(self.variance / self.count), self.step * (1 - 0.025 ** (1 / self.count)))


def rate_ci95(hits: int, count: int) -> float:
    """How far the further end of Wilson's 95% interval lies from `hits / count`. Near 0 and 1 it is lopsided."""
    rate = hits / count
    return (Z95 * math.sqrt(hits * (1 - rate) + Z95**2 / 4) + Z95**2 * abs(rate - 0.5)) / (count + Z95**2)


def verdict(sample: Sample, margin: float) -> Literal["stronger", "weaker", "undecided"]:
    """Wald's sequential test of a mean of +`margin` against one of -`margin`.

    Stop at the first answer. If the true mean is at least `margin` from zero, the answer is wrong
    at most `ERROR_RATE` of the time; nearer zero, either may come.
    """
    bound = math.log((1 - ERROR_RATE) / ERROR_RATE)
    if sample.count < FEWEST_TO_STOP or 2 * margin * abs(sample.total) <= bound * sample.variance:
        return "undecided"
    return "stronger" if sample.total > 0 else "weaker"


class Pairing(NamedTuple):
    player: str
    opponent: str
    mean: float
    ci95: float


def ratings(pairings: Sequence[Pairing], anchor: str) -> dict[str, tuple[float, float]]:
    """Each player's (rating, ci95), in points per game above `anchor`, by weighted least squares.

    Points do not add up exactly across wide gaps in strength. Where the pairings disagree by more
    than their intervals allow, the ratings' intervals are widened to match.
    """
    names = list(dict.fromkeys(name for pairing in pairings for name in pairing[:2] if name != anchor))
    column = {name: index for index, name in enumerate([*names, anchor])}
    design, means = np.zeros((len(pairings), len(column))), np.zeros(len(pairings))
    for row, pairing in enumerate(pairings):
        weight = Z95 / max(pairing.ci95, 1e-6)
        design[row, column[pairing.player]] += weight
        design[row, column[pairing.opponent]] -= weight
        means[row] = weight * pairing.mean
    design = design[:, :-1]
    covariance = np.linalg.pinv(design.T @ design)
    fitted = covariance @ design.T @ means
    misfit = np.square(design @ fitted - means).sum() / max(len(pairings) - len(names), 1)
    widths = Z95 * np.sqrt(covariance.diagonal() * max(misfit, 1))
    return {anchor: (0.0, 0.0)} | {name: (float(fitted[i]), float(widths[i])) for i, name in enumerate(names)}
