"""Which charts a run gets, and what goes into each."""

from collections.abc import Sequence
from statistics import fmean

from ...core.evaluation import SystemRecord
from ...core.languages import resolve_language
from ...core.recipes import canonical_json
from ...storage.evaluations import PastScore, StoredRun
from .charts import BarChart, HeatMap, LineChart, bar_chart, heat_map, line_chart
from .labels import direction_label, path_label
from .shared_directions import comparable_directions, scope
from .tables import grouped

_COSTS = [
    ("Seconds", "seconds", "{:,.1f}"),
    ("Tokens decoded", "tokens", "{:,.0f}"),
    ("LLM tokens", "llm_tokens", "{:,.0f}"),
]


def path_maps(run: StoredRun) -> list[HeatMap]:
    """Paths × directions: those of the systems' candidates, and those of the selections."""
    maps = []
    if run.systems:
        lead = [score for score in run.scores if score.metric == run.systems[0].lead_metric]
        finals = {(score.system, score.direction): score.score for score in lead}
        several_models = len({score.model for score in lead if score.model}) > 1
        columns = {
            direction_label(direction): _path_column(records, finals, several_models)
            for direction, records in grouped(run.systems, lambda one: one.direction).items()
        }
        maps.append(heat_map(lead[0].label, columns, lead[0].lower_is_better))
    for metric, selections in grouped(run.selections, lambda one: one.metric).items():
        columns = {
            direction_label(one.direction): {path_label(s.path): s.score for s in one.ranking}
            for one in selections
        }
        maps.append(heat_map(f"{metric} in the selection", columns))
    return maps


def _path_column(
    records: Sequence[SystemRecord], finals: dict[tuple[str, str], float], several_models: bool
) -> dict[str, float]:
    """Each system, then each candidate path that is not already there as a system."""
    column = {record.system: finals[record.system, record.direction] for record in records}
    shown = {(_only_path(record), column[record.system]) for record in records}
    for record in records:
        for path, score in record.path_scores.items():
            if (path, score) not in shown:
                shown.add((path, score))
                name = f"{path_label(path)} (candidate)"
                ambiguous = several_models or name in column
                column[f"{path_label(path)} (in {record.system})" if ambiguous else name] = score
    return column


def _only_path(record: SystemRecord) -> str:
    kind, _, language = record.settings.get("strategy", "").partition(":")
    return resolve_language(language) if language else kind


def failure_rates(run: StoredRun) -> list[BarChart]:
    """The metrics that count bad segments, as means over directions that the systems share."""
    charts = []
    for directions in comparable_directions(run.scores):
        rates = [one for one in run.scores if one.lower_is_better and one.direction in directions]
        for label, scores in grouped(rates, lambda score: score.label).items():
            systems = grouped(scores, lambda score: score.system)
            means = {name: fmean(score.score for score in own) for name, own in systems.items()}
            charts.append(bar_chart(label + scope(directions, run.scores), means, "{:.1f}"))
    return charts


def costs(run: StoredRun) -> list[BarChart]:
    """Totals over directions that the systems share."""
    charts = []
    for directions in comparable_directions(run.systems):
        records = [record for record in run.systems if record.direction in directions]
        systems = grouped(records, lambda record: record.system)
        for title, field, form in _COSTS:
            totals = {name: sum(getattr(r, field) for r in own) for name, own in systems.items()}
            if any(totals.values()):
                charts.append(bar_chart(title + scope(directions, run.systems), totals, form))
    return charts


def top_shares(run: StoredRun) -> dict[str, list[dict[str, float]]]:
    """Charts like PivotE's Figure 2a, keyed by title. Systems that rank alike share a chart."""
    figures = {}
    paths = sorted({path for one in run.systems for shares in one.top_shares for path in shares})
    for direction, records in grouped(run.systems, lambda one: one.direction).items():
        ranked = (record for record in records if record.top_shares)
        for alike in grouped(ranked, lambda one: canonical_json(one.top_shares)).values():
            title = f"{direction_label(direction)}: {', '.join(one.system for one in alike)}"
            figures[title] = [
                {path_label(path): shares.get(path, 0.0) for path in paths}
                for shares in alike[0].top_shares
            ]
    return figures


def scores_against_k(run: StoredRun) -> list[LineChart]:
    """PivotE's Figure 2b: a line through each group of systems that differ in `top_k` alone."""
    charts = []
    for direction, records in grouped(run.systems, lambda one: one.direction).items():
        alike = grouped(records, lambda one: canonical_json(one.settings | {"top_k": None}))
        groups = [own for own in alike.values() if len({r.settings.get("top_k") for r in own}) > 1]
        ks = sorted({record.settings["top_k"] for own in groups for record in own})
        quality = [s for s in run.scores if s.direction == direction and not s.lower_is_better]
        for label, scores in grouped(quality if groups else [], lambda s: s.label).items():
            score_of = {score.system: score.score for score in scores}
            lines = {
                ", ".join(record.system for record in own): {
                    ks.index(record.settings["top_k"]): score_of[record.system] for record in own
                }
                for own in groups
            }
            title = f"{direction_label(direction)}: {label} against k"
            charts.append(line_chart(title, [f"k = {k}" for k in ks], lines))
    return charts


def _system_with_options(past: PastScore) -> str:
    """An ablation gets a line of its own."""
    options = ", ".join(f"{name} {value}" for name, value in past.options.items())
    return f"{past.score.system} ({options})" if options else past.score.system


def scores_over_runs(history: Sequence[PastScore]) -> dict[str, list[LineChart]]:
    """By metric, a chart for each direction that has been run more than once."""
    figures: dict[str, list[LineChart]] = {}
    has_ablations = len({canonical_json(past.options) for past in history}) > 1
    name = _system_with_options if has_ablations else lambda past: past.score.system
    for label, of_metric in grouped(history, lambda past: past.score.label).items():
        for direction, own in grouped(of_metric, lambda past: past.score.direction).items():
            runs = {past.run: f"{past.started_at:%d %b %H:%M}" for past in own}
            if len(runs) < 2:
                continue
            lines = {
                system: {list(runs).index(past.run): past.score.score for past in points}
                for system, points in grouped(own, name).items()
            }
            chart = line_chart(direction_label(direction), list(runs.values()), lines)
            figures.setdefault(label, []).append(chart)
    return figures
