"""The report as one HTML file that needs nothing else: no network, no fonts, no libraries."""

from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...formats.exports import Table
from ...storage.database import Database
from ...storage.evaluations import StoredRun, score_history
from . import charts, figures
from .labels import direction_label, path_label
from .segments import worse_segments, worst_segments
from .tables import (
    comparison_tables,
    direction_metric_tables,
    model_mean_tables,
    overlap_tables,
    score_tables,
    selection_table,
)
from .verdict import since_previous_run, winner

_MOST_RUNS = 50


def to_html(database: Database, run: StoredRun, segments: int | None) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(frame=charts, direction_label=direction_label)
    environment.filters["path_label"] = path_label
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    results = score_tables(run.scores) + model_mean_tables(run.scores, run.systems)
    return environment.get_template("page.html").render(
        run=run,
        corpora=list(dict.fromkeys(record.corpus for record in run.systems)),
        signatures=list(dict.fromkeys((score.label, score.signature) for score in run.scores)),
        models={score.system: score.model for score in run.scores if score.model},
        winner=winner(run.scores, run.systems) if run.scores else "",
        trend=since_previous_run(run.comparisons),
        results=list(map(_average_first, results)),
        by_direction=direction_metric_tables(run.scores),
        overlaps=overlap_tables(run.systems),
        changes=comparison_tables(run.comparisons, run.scores),
        worse=worse_segments(database, run),
        history=figures.scores_over_runs(score_history(database, run, _MOST_RUNS)),
        path_maps=figures.path_maps(run),
        selections=[selection_table(selection) for selection in run.selections],
        rates=figures.failure_rates(run),
        costs=figures.costs(run),
        top_shares=figures.top_shares(run),
        against_k=figures.scores_against_k(run),
        segments=worst_segments(database, run, segments),
    )


def _average_first(table: Table) -> Table:
    """A narrow screen shows only the first columns."""
    if table.header[-1] != "Average":
        return table
    order = [0, -1, *range(1, len(table.header) - 1)]
    rows = [[row[index] for index in order] for row in table.rows]
    return replace(table, header=[table.header[index] for index in order], rows=rows)
