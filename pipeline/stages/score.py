"""Scoring outputs through the cache, and putting systems side by side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from typing import TypeAlias

import numpy as np

from ...core.errors import InputError, RunFailed
from ...core.evaluation import Score, SystemRecord
from ...core.records import Failure, Json, Segment, base_path
from ...core.score_recipes import PLUGIN
from ...core.settings import Settings
from ...core.stages import SCORE
from ...evaluation.published import Published
from ...models.metrics import METRICS
from ...models.metrics.base import Metric, MetricContext, Table
from ...models.metrics.significance import bootstrap, p_value, unbeaten
from ...models.plugins import is_plugin
from ...storage.downloads import download
from ...storage.evaluations import Output
from ..cache import Dispatch
from ..run import Run

Metrics: TypeAlias = dict[str, Metric]

# Segments and paths are ranked by the first of these that the run computes anyway.
_LEAD_METRICS = ("chrf++", "chrf", "spbleu", "bleu", "comet")
_MOST_TOP_K = 6


@dataclass
class SystemOutput:
    """One system's translation of one direction's corpus."""

    record: SystemRecord
    model: str | None
    segments: list[Segment]
    references: list[str]

    @property
    def outputs(self) -> list[Output]:
        return [
            Output(segment.source, segment.translation, reference)
            for segment, reference in zip(self.segments, self.references, strict=True)
        ]


@dataclass
class Scored:
    system: SystemOutput
    tables: dict[str, Table]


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
    run: Run,
    settings: Settings,
    names: Sequence[str],
    source: str | None,
    target: str,
    references: int = 1,
) -> Metrics:
    fetch = partial(download, folder=settings.download_path)
    shared = (settings, source, target, references, run.models.weights, fetch, run.note)
    metrics: Metrics = {}
    for name in check_metrics(names):
        metrics[name] = metric_class(name)(MetricContext(name, *shared))
        metrics[name].references = references
    return metrics


def lead_metric(metrics: Metrics) -> str:
    return next((name for name in _LEAD_METRICS if name in metrics), next(iter(metrics)))


def table_of(run: Run, metric: Metric, outputs: Sequence[Output]) -> Table:
    """The outputs' statistics. A dry run only counts the missing rows, and gives an empty table."""
    inputs = [_input(metric, output) for output in outputs]
    rows = run.cache.rows(
        SCORE, metric.recipe, inputs, Dispatch(metric.recipe.method, metric.chunk_size)
    )
    if run.settings.dry_run:
        return np.empty((0, 0))
    statistics = []
    for row in rows:
        if isinstance(row, Failure):
            raise RunFailed(f"{metric.label} could not score a segment: {row.reason}")
        statistics.append(row["statistics"])
    return metric.table(statistics)


def _input(metric: Metric, output: Output) -> Json:
    """Several references are stored as the lines of one text."""
    item = {name: getattr(output, name) for name in metric.reads}
    if "reference" in item and metric.references != 1:
        lines = item.pop("reference").split("\n")
        if metric.references:
            # The previous run of an experiment may have had more references, or fewer.
            item["references"] = list(islice(cycle(lines), metric.references))
    return item


def score_system(run: Run, metrics: Metrics, system: SystemOutput) -> Scored:
    """Measure a system, and note in its record how its segments and its paths did."""
    outputs = system.outputs
    tables = {}
    for name, metric in metrics.items():
        with run.progress.part(1, len(metrics), metric.label, kind="score"):
            tables[name] = table_of(run, metric, outputs)
    record, lead = system.record, lead_metric(metrics)
    metric = metrics[lead]
    path_tables = {
        path: table_of(run, metric, path_outputs(system.segments, system.references, path))
        for path in _common_paths(system.segments)
    }
    if not run.settings.dry_run:
        record.lead_metric = lead
        record.segment_scores = segment_scores(metric, tables[lead])
        record.path_scores = {path: total_score(metric, t) for path, t in path_tables.items()}
        record.top_shares = _top_shares(system.segments)
    return Scored(system, tables)


def total_score(metric: Metric, table: Table) -> float:
    return metric.score(table.sum(axis=0).tolist())


def segment_scores(metric: Metric, table: Table) -> list[float]:
    return [round(metric.segment_score(row), 2) for row in table.tolist()]


def side_by_side(metrics: Metrics, systems: Sequence[Scored], published: Published) -> list[Score]:
    """Scores with intervals and tests, for one direction. The first system is the baseline."""
    columns = []
    for name, metric in metrics.items():
        estimates = bootstrap(metric, [scored.tables[name] for scored in systems])
        columns.append(
            [
                Score(
                    record.system,
                    scored.system.model,
                    record.direction,
                    name,
                    estimate.score,
                    *estimate.interval,
                    p_value=None if scored is systems[0] else p_value(estimates[0], estimate),
                    best=best,
                    signature=metric.signature,
                    label=metric.label,
                    lower_is_better=metric.lower_is_better,
                    published=published.get((record.system, record.direction, name)),
                )
                for scored, estimate, best in zip(
                    systems, estimates, unbeaten(metric, estimates), strict=True
                )
                for record in [scored.system.record]
            ]
        )
    return [score for row in zip(*columns, strict=True) for score in row]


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


def _common_paths(segments: Sequence[Segment]) -> list[str]:
    """The paths that offered a candidate for every segment, if there was a choice."""
    if any(len(segment.sentences) > 1 for segment in segments):
        return []
    offered = [
        [candidate.path for candidate in sentence.candidates if not _is_numbered(candidate.path)]
        for segment in segments
        for sentence in segment.sentences
        if sentence.candidates
    ]
    paths = [path for path in offered[0] if all(path in one for one in offered)] if offered else []
    return paths if len(paths) > 1 else []


def _is_numbered(path: str) -> bool:
    """`direct#2` is from further down a beam, whereas `llm:NAME#2` is a sample of its own."""
    return "#" in path and not path.startswith("llm:")


def _top_shares(segments: Sequence[Segment]) -> list[dict[str, float]]:
    """PivotE's Figure 2a. Candidates come best first; `direct#2` counts for `direct`."""
    rankings = [
        [base_path(candidate.path) for candidate in sentence.candidates]
        for segment in segments
        for sentence in segment.sentences
    ]
    if len({path for ranking in rankings for path in ranking}) < 2:
        return []
    shares = []
    for k in range(1, min(max(map(len, rankings)), _MOST_TOP_K) + 1):
        counts = Counter(path for ranking in rankings for path in ranking[:k])
        shares.append({path: count / counts.total() for path, count in counts.items()})
    return shares
