"""Comparing a run with its experiment's previous one."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

from ..core.evaluation import Comparison, Movement, SystemRecord, WorseSegment
from ..core.settings import Settings
from ..core.settings.changes import OUTPUT
from ..core.settings.effects import changing
from ..models.metrics.base import Metric, Table
from ..models.metrics.significance import ALPHA, bootstrap, holm, tail_p_value
from ..pipeline.run import Run
from ..pipeline.stages.score import Metrics, segment_scores, table_of
from ..storage.evaluations import Output, PreviousResult, previous_result
from .scoring import Scored

_MOST_WORSE_SEGMENTS = 20


def compare(run: Run, experiment: str, metrics: Metrics, scored: Scored) -> Comparison | None:
    """What changed since the previous run, if any. Call `correct_together` on the results."""
    record, outputs = scored.system.record, scored.system.outputs
    find = partial(previous_result, run.database, experiment, record.system, record.direction)
    previous = find(record.options)  # Other options make another system, even under the same name.
    if previous is None and run.settings.fail_on_regression:
        previous = find(None)  # A check with no baseline would always pass.
    if previous is None:
        return None
    pairs = _pair_up(outputs, previous.outputs)
    changes = _changes(record, outputs, previous, pairs, metrics)
    comparison = Comparison(record.system, record.direction, previous.run, changes)
    earlier = [previous.outputs[then] for then in pairs.values()]
    differing = [row for row, now in enumerate(pairs) if outputs[now] != earlier[row]]
    if not differing:
        return comparison
    for name, metric in metrics.items():
        if name not in previous.signatures:
            continue
        after = scored.tables[name][list(pairs)]
        before = after.copy()
        # Score the old outputs again, so that a new tokenizer or COMET model is no regression.
        before[differing] = table_of(run, metric, [earlier[row] for row in differing])
        comparison.movements.append(_movement(name, metric, before, after))
        if name == record.lead_metric:
            worse = _worse_segments(metric, pairs, before, after)
            comparison.worse_count, comparison.worse = len(worse), worse[:_MOST_WORSE_SEGMENTS]
    return comparison


def correct_together(comparisons: Sequence[Comparison]) -> None:
    """Apply Holm's correction over every system, direction and metric that could have moved."""
    movements = [movement for comparison in comparisons for movement in comparison.movements]
    for movement, adjusted in zip(movements, holm([m.p_value for m in movements]), strict=True):
        movement.p_value, movement.significant = adjusted, adjusted < ALPHA


def _pair_up(outputs: list[Output], previous: dict[int, Output]) -> dict[int, int]:
    """Map each segment's position to the one it had in the previous run, if it was there."""
    then = dict(zip(_identities(previous.values()), previous, strict=True))
    return {now: then[key] for now, key in enumerate(_identities(outputs)) if key in then}


def _identities(outputs: Iterable[Output]) -> list[tuple[str, int]]:
    """Identify a segment by its source (or else its reference), and a count for repeated text."""
    seen: Counter[str] = Counter()
    identities = []
    for output in outputs:
        text = output.source or output.reference
        identities.append((text, seen[text]))
        seen[text] += 1
    return identities


def _changes(
    record: SystemRecord,
    outputs: list[Output],
    previous: PreviousResult,
    pairs: dict[int, int],
    metrics: Metrics,
) -> list[str]:
    edited = (outputs[n].reference != previous.outputs[t].reference for n, t in pairs.items())
    data = {
        "segments added": len(outputs) - len(pairs),
        "segments removed": len(previous.outputs) - len(pairs),
        "references changed": sum(edited),
    }
    signatures = {name: metric.signature for name, metric in metrics.items()}
    # A setting that did not exist at the earlier run counts as having had its default.
    earlier = changing(Settings(), OUTPUT) | previous.record.settings
    return [
        *_differences("model", previous.record.models, record.models),
        *(f"data: {what}: {count}" for what, count in data.items() if count),
        *([] if pairs else ["data: no segment is shared, so the scores cannot be compared"]),
        *_differences("settings", earlier, record.settings),
        *_differences("settings", previous.signatures, signatures),
    ]


def _differences(kind: str, before: dict, after: dict) -> list[str]:
    """Compares only what both runs recorded."""

    def shown(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return [
        f"{kind}: {name} was {shown(before[name])}, is {shown(after[name])}"
        for name in after
        if name in before and before[name] != after[name]
    ]


def _movement(name: str, metric: Metric, before: Table, after: Table) -> Movement:
    then, now = bootstrap(metric, [before, after])
    worse = _loss(metric, then.score, now.score) > 0
    return Movement(name, then.score, now.score, worse, tail_p_value(then, now))


def _worse_segments(
    metric: Metric, pairs: dict[int, int], before: Table, after: Table
) -> list[WorseSegment]:
    scores = segment_scores(metric, before), segment_scores(metric, after)
    segments = map(WorseSegment, pairs, pairs.values(), *scores)
    worse = [one for one in segments if _loss(metric, one.before, one.after) > 0]
    return sorted(worse, key=lambda one: -_loss(metric, one.before, one.after))


def _loss(metric: Metric, before: float, after: float) -> float:
    return after - before if metric.lower_is_better else before - after
