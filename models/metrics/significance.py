"""Intervals and paired tests from per-segment statistics (Koehn, 2004)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .base import Metric, Table

ALPHA = 0.05
# The same as sacreBLEU's, so that the resamples and with them the p-values are the same.
RESAMPLES = 1000
SEED = 12345


@dataclass(frozen=True)
class Estimate:
    """A system's score, and its score on each resample of the segments."""

    table: Table
    score: float
    resampled: NDArray[np.float64]

    @property
    def interval(self) -> tuple[float, float]:
        """The central 95%."""
        ordered, tail = np.sort(self.resampled), len(self.resampled) // 40
        return float(ordered[tail]), float(ordered[-tail - 1])


def bootstrap(metric: Metric, tables: Sequence[Table]) -> list[Estimate]:
    """Score several systems' outputs for the same segments, on the same resamples."""
    count = len(tables[0])
    joined = np.hstack(tables)  # [segment, system × statistic]
    random = np.random.default_rng(SEED)
    totals = np.stack(
        [
            np.bincount(random.integers(count, size=count), minlength=count) @ joined
            for _ in range(RESAMPLES)
        ]
    )  # [resample, system × statistic]
    return [
        Estimate(table, metric.score(table.sum(axis=0).tolist()), metric.scores(resampled))
        for table, resampled in zip(tables, np.hsplit(totals, len(tables)), strict=True)
    ]


def p_value(first: Estimate, second: Estimate) -> float:
    """sacreBLEU's paired bootstrap test, except that equal scores give 1, where it gives 0.001."""
    difference = abs(first.score - second.score)
    if difference == 0:
        return 1.0
    resampled = np.abs(first.resampled - second.resampled)
    as_extreme = int(np.sum(resampled - resampled.mean() > difference))
    return max((as_extreme + 1) / (RESAMPLES + 1), _smallest_p(len(first.table)))


def tail_p_value(first: Estimate, second: Estimate) -> float:
    """A two-sided p-value from the bootstrap's standard error, for use with Holm's correction.

    Counting resamples cannot give less than 0.001, which no family of over 50 tests would pass.
    """
    difference = abs(first.score - second.score)
    if difference == 0:
        return 1.0
    error = float(np.std(first.resampled - second.resampled))
    normal = math.erfc(difference / error / math.sqrt(2)) if error else 0.0
    differing = int(np.any(first.table != second.table, axis=1).sum())
    return max(normal, _smallest_p(differing))


def _smallest_p(pairs: int) -> float:
    """The chance that so many coin tosses all fall one way. No paired test can show more."""
    return min(1.0, 2.0 ** (1 - pairs))


def unbeaten(metric: Metric, estimates: Sequence[Estimate]) -> list[bool]:
    """For each system, whether no other is significantly better."""
    sign = -1 if metric.lower_is_better else 1
    return [
        not any(
            sign * other.score > sign * one.score and p_value(one, other) < ALPHA
            for other in estimates
        )
        for one in estimates
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjusted p-values, in the given order."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted
