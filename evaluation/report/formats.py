"""A stored run in each format that a report can take."""

from dataclasses import asdict

from ...core.records import Json
from ...formats.exports import Table, to_csv, to_latex, to_markdown
from ...storage.database import Database
from ...storage.evaluations import StoredRun
from .tables import (
    comparison_tables,
    direction_metric_tables,
    model_mean_tables,
    overlap_tables,
    score_tables,
    selection_table,
)

FORMATS = (".html", ".md", ".csv", ".tex")


def render(database: Database, run: StoredRun, suffix: str, segments: int | None) -> str:
    if suffix == ".html":
        from .page import to_html

        return to_html(database, run, segments)
    if suffix == ".csv":
        return to_csv(_records(run))
    return (to_markdown if suffix == ".md" else to_latex)(_tables(run))


def _tables(run: StoredRun) -> list[Table]:
    return [
        *score_tables(run.scores),
        *direction_metric_tables(run.scores),
        *overlap_tables(run.systems),
        *model_mean_tables(run.scores, run.systems),
        *comparison_tables(run.comparisons, run.scores),
        *map(selection_table, run.selections),
    ]


def _records(run: StoredRun) -> list[Json]:
    """An evaluation's scores, or a selection's ranking."""
    return [score.to_json() | {"published": score.published} for score in run.scores] or [
        {"direction": selection.direction, "metric": selection.metric, **asdict(standing)}
        for selection in run.selections
        for standing in selection.ranking
    ]
