"""Find the best few paths without translating every sentence along every path.

The paths run over the same sentences in growing rounds. After each round a paired test estimates
each path's chance of ending in the top if all of them ran to the end, and the hopeless drop out.
"""

import math
from collections.abc import Callable, Sequence
from itertools import compress
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...core.evaluation import Standing
from ...models.metrics.base import Table

Measure: TypeAlias = Callable[[Sequence[str], Sequence[int]], list[Table]]
"""Paths and sentence numbers in; each path's statistics for those sentences out."""
ScoreTotals: TypeAlias = Callable[[Table], NDArray[np.float64]]
"""[sample, summed statistic] -> [sample]. Higher is better."""

FIRST_ROUND = 48
GROWTH = 1.12
RISK = 0.008
"""A path drops out when its chance of a top place is under RISK × the share of sentences done.
So few paths drop out early, when little is known about them."""
MARGIN = 0.25
"""A lead, in points of the metric, too small to be worth more translations."""
SURE_WINNER = 0.999
"""The chance of first place at which the finalists stop."""
_DRAWS = 4000


def rank_exhaustively(
    paths: Sequence[str], count: int, measure: Measure, score: ScoreTotals
) -> list[Standing]:
    return _ranked(dict(zip(paths, measure(paths, range(count)), strict=True)), score)


def race(
    paths: Sequence[str], count: int, measure: Measure, score: ScoreTotals, top: int
) -> list[Standing]:
    """Rank the paths on up to `count` sentences: the finalists first, the first to drop last."""
    random = np.random.default_rng(0)
    # Neighbouring lines share a document, so the rounds take them in a shuffled order.
    order = random.permutation(count).tolist()
    noise = random.standard_normal((_DRAWS, len(paths)))
    tables: dict[str, Table] = {}
    running, done = list(paths), 0
    while True:
        stop = min(count, max(FIRST_ROUND, math.ceil(done * GROWTH)))
        for path, table in zip(running, measure(running, order[done:stop]), strict=True):
            tables[path] = np.vstack([tables[path], table]) if done else table
        done = stop
        if done == count:
            break
        finals = _final_scores([tables[path] for path in running], count, score, noise)
        running = list(compress(running, _in_contention(finals, top, RISK * done / count)))
        if len(running) <= top and _first_place_chances(finals).max() >= SURE_WINNER:
            break
    finalists = _ranked({path: tables.pop(path) for path in running}, score)
    return finalists + _ranked(tables, score)


def _final_scores(
    tables: list[Table], count: int, score: ScoreTotals, noise: NDArray[np.float64]
) -> NDArray[np.float64]:
    """[draw, path]: plausible scores after all `count` sentences."""
    done = len(tables[0])
    now = score(np.stack([table.sum(axis=0) for table in tables]))  # [path]
    # The jackknife gives the covariance of corpus-level scores such as BLEU, pairing included.
    left_out = np.stack([score(table.sum(axis=0) - table) for table in tables])  # [path, sentence]
    left_out -= left_out.mean(axis=1, keepdims=True)
    # Only the sentences still to come can move a score.
    covariance = left_out @ left_out.T * (1 - done / count)  # [path, path]
    variances, axes = np.linalg.eigh(covariance)
    return now + noise[:, : len(tables)] * np.sqrt(variances.clip(min=0)) @ axes.T


def _in_contention(finals: NDArray[np.float64], top: int, risk: float) -> NDArray[np.bool_]:
    """[path]: whether it is a leader, might still clearly overtake one, or might come first."""
    if finals.shape[1] <= top:
        return np.ones(finals.shape[1], dtype=bool)
    leaders = np.argsort(-finals.mean(axis=0))[:top]
    to_beat = np.sort(finals, axis=1)[:, -top - 1, None] + MARGIN  # [draw, 1]
    contending = (finals > to_beat).mean(axis=0) >= risk
    contending |= _first_place_chances(finals) >= risk
    contending[leaders] = True
    return contending


def _first_place_chances(finals: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.bincount(finals.argmax(axis=1), minlength=finals.shape[1]) / len(finals)


def _ranked(tables: dict[str, Table], score: ScoreTotals) -> list[Standing]:
    standings = [
        Standing(path, float(score(table.sum(axis=0, keepdims=True))[0]), len(table))
        for path, table in tables.items()
    ]
    return sorted(standings, key=lambda standing: (-standing.sentences, -standing.score))
