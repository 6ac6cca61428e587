"""The score stage: measuring outputs with a metric, through the cache."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import TypeAlias

import numpy as np

from ...core.errors import InputError, RunFailed
from ...core.records import Failure, Json, Segment
from ...core.score_recipes import PLUGIN
from ...core.settings import Settings
from ...core.stages import SCORE
from ...models.metrics import METRICS
from ...models.metrics.accents import comparable
from ...models.metrics.base import Metric, MetricContext, Table
from ...models.metrics.unfaithful import Unfaithful
from ...models.plugins import is_plugin
from ...storage.evaluations import Output
from ..cache import Dispatch
from ..workspace import Workspace

Metrics: TypeAlias = dict[str, Metric]


def check_metrics(names: Sequence[str]) -> list[str]:
    """The names as the table of metrics spells them, each once."""
    if not names:
        raise InputError(f"--metrics names no metric. Choose from: {', '.join(METRICS.entries)}.")
    spelt = [name if is_plugin(name) else name.lower().replace("-", "_") for name in names]
    for name in spelt:
        metric_class(name)
    return list(dict.fromkeys(spelt))


def metric_class(name: str) -> type[Metric]:
    return METRICS.load(PLUGIN if is_plugin(name) else name)


def build_metrics(
    workspace: Workspace,
    settings: Settings,
    names: Sequence[str],
    source: str | None,
    target: str,
    references: int = 1,
) -> Metrics:
    shared = (settings, source, target, references, workspace.models.weights, workspace.note)
    metrics: Metrics = {}
    for name in check_metrics(names):
        metrics[name] = metric_class(name)(MetricContext(name, *shared))
        metrics[name].references = references
    return metrics


def table_of(workspace: Workspace, metric: Metric, outputs: Sequence[Output]) -> Table:
    """The outputs' statistics. A dry run only counts the missing rows, and gives an empty table."""
    if isinstance(metric, Unfaithful):
        found = metric.judge([(output.source, output.translation) for output in outputs])
        return metric.table([[float(one)] for one in found])
    inputs = [_input(metric, output, workspace.note) for output in outputs]
    rows = workspace.cache.rows(
        SCORE, metric.recipe, inputs, Dispatch(metric.recipe.method, metric.chunk_size)
    )
    if workspace.settings.dry_run:
        return np.empty((0, 0))
    statistics = []
    for row in rows:
        if isinstance(row, Failure):
            raise RunFailed(f"{metric.label} could not score a segment: {row.reason}")
        statistics.append(row["statistics"])
    return metric.table(statistics)


def _input(metric: Metric, output: Output, warn: Callable[[str], None]) -> Json:
    """Several references are stored as the lines of one text."""
    item = {name: getattr(output, name) for name in metric.reads}
    if "reference" in item and "translation" in item:
        texts = comparable(item["translation"], item["reference"], warn)
        item["translation"], item["reference"] = texts
    if "reference" in item and metric.references != 1:
        lines = item.pop("reference").split("\n")
        if metric.references:
            # The previous run of an experiment may have had more references, or fewer.
            item["references"] = list(islice(cycle(lines), metric.references))
    return item


def total_score(metric: Metric, table: Table) -> float:
    return metric.score(table.sum(axis=0).tolist())


def segment_scores(metric: Metric, table: Table) -> list[float]:
    return [round(metric.segment_score(row), 2) for row in table.tolist()]


def path_outputs(segments: Sequence[Segment], references: Sequence[str], path: str) -> list[Output]:
    """What one path made of each unsplit segment: nothing, where it failed."""
    outputs = []
    for segment, reference in zip(segments, references, strict=True):
        text = segment.translation  # A line without letters reaches no model.
        if segment.sentences:
            candidates = segment.sentences[0].candidates
            text = next((one.text for one in candidates if one.path == path), "")
        outputs.append(Output(segment.source, text, reference))
    return outputs
