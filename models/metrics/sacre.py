"""The one place that touches sacreBLEU's private interface to per-segment statistics."""

from collections.abc import Callable, Sequence

import sacrebleu
from sacrebleu.metrics.base import Metric as SacreMetric

from ...core.records import Json

LIBRARY = f"sacrebleu {sacrebleu.__version__}"


def statistics_of(
    metric: SacreMetric, inputs: list[Json], prepare: Callable[[str], str] = str
) -> list[list[float]]:
    outputs = [prepare(item["translation"]) for item in inputs]
    references = (map(prepare, item.get("references") or [item["reference"]]) for item in inputs)
    return metric._extract_corpus_statistics(outputs, list(zip(*references, strict=True)))


def score_of(metric: SacreMetric, totals: Sequence[float]) -> float:
    return float(metric._compute_score_from_stats(list(totals)).score)


def signature_of(metric: SacreMetric, references: int) -> str:
    metric.num_refs = references
    return metric.get_signature().format()
