"""The select stage: a direction's paths in, their ranking out."""

from collections.abc import Callable, Sequence

from ..core.evaluation import Standing
from ..models.metrics.base import Metric, Table
from ..pipeline.selection.racing import race, rank_exhaustively
from .prefect_runner import task


@task
def select(
    paths: list[str],
    sentences: int,
    measure: Callable[[Sequence[str], Sequence[int]], list[Table]],
    metric: Metric,
    top: int | None,
) -> list[Standing]:
    """Race the paths until the best `top` are clear, or without `top` try each on all sentences."""
    if top is None:
        return rank_exhaustively(paths, sentences, measure, metric.scores)
    return race(paths, sentences, measure, metric.scores, top)
