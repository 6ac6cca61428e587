"""Scoring each system of a direction, and putting them side by side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.evaluation import Score, SystemRecord
from ..core.records import Segment, base_path
from ..models.metrics.base import Table
from ..models.metrics.significance import bootstrap, p_value, unbeaten
from ..pipeline.stages.score import Metrics, path_outputs, segment_scores, table_of, total_score
from ..pipeline.workspace import Workspace
from ..storage.evaluations import Output
from .published import Published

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


def lead_metric(metrics: Metrics) -> str:
    return next((name for name in _LEAD_METRICS if name in metrics), next(iter(metrics)))


def score_system(workspace: Workspace, metrics: Metrics, system: SystemOutput) -> Scored:
    """Measure a system, and note in its record how its segments and its paths did."""
    outputs = system.outputs
    tables = {}
    for name, metric in metrics.items():
        with workspace.progress.part(1, len(metrics), metric.label, kind="score"):
            tables[name] = table_of(workspace, metric, outputs)
    record, lead = system.record, lead_metric(metrics)
    metric = metrics[lead]
    path_tables = {
        path: table_of(workspace, metric, path_outputs(system.segments, system.references, path))
        for path in _common_paths(system.segments)
    }
    if not workspace.settings.dry_run:
        record.lead_metric = lead
        record.segment_scores = segment_scores(metric, tables[lead])
        record.path_scores = {path: total_score(metric, t) for path, t in path_tables.items()}
        record.top_shares = _top_shares(system.segments)
    return Scored(system, tables)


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
