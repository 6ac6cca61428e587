"""Storing what an evaluation found, and reading it back for comparisons and reports."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import NamedTuple

from pydantic import TypeAdapter

from ..core.evaluation import Comparison, Score, Selection, SystemRecord
from ..core.recipes import canonical_json
from ..core.records import Json
from . import bulk
from .database import Database
from .runs import find_run
from .selections import selections_of_run

_SCORE_FIELDS = [field.name for field in fields(Score)]
_SCORE_COLUMNS = ", ".join(f's."{name}"' for name in _SCORE_FIELDS)
_RECORD = TypeAdapter(SystemRecord)
_COMPARISON = TypeAdapter(Comparison)


class Output(NamedTuple):
    source: str
    translation: str
    reference: str


class PreviousResult(NamedTuple):
    run: str
    record: SystemRecord
    signatures: dict[str, str]
    outputs: dict[int, Output]
    """By position. Pruning and forgetting may have removed some."""


class PastScore(NamedTuple):
    run: str
    started_at: datetime
    score: Score
    options: Json


@dataclass(frozen=True)
class StoredRun:
    id: str
    name: str
    status: str
    started_at: datetime
    summary: Json
    experiment: str | None
    scores: list[Score]
    systems: list[SystemRecord]
    comparisons: list[Comparison]
    selections: list[Selection]


def store_results(
    database: Database,
    run: str,
    experiment: str | None,
    scores: Sequence[Score],
    records: Sequence[SystemRecord],
) -> None:
    """Add one direction's results after those that the run already has."""
    columns = {name: [getattr(score, name) for score in scores] for name in _SCORE_FIELDS}
    systems = {
        "system": [record.system for record in records],
        "direction": [record.direction for record in records],
        "record": [canonical_json(asdict(record)) for record in records],
    }
    with database.transaction() as connection:
        for table, rows in [("evaluation_scores", columns), ("evaluation_systems", systems)]:
            query = f"SELECT count(*) FROM {table} WHERE run = ?"
            first = connection.execute(query, [run]).fetchall()[0][0]
            places = {"place": list(range(first, first + len(rows["system"])))}
            bulk.insert(connection, table, rows | places, {"run": run, "experiment": experiment})


def store_comparisons(database: Database, run: str, comparisons: Sequence[Comparison]) -> None:
    with database.transaction() as connection:
        for comparison in comparisons:
            connection.execute(
                "UPDATE evaluation_systems SET comparison = ? "
                "WHERE run = ? AND system = ? AND direction = ?",
                [canonical_json(asdict(comparison)), run, comparison.system, comparison.direction],
            )


def previous_result(
    database: Database,
    experiment: str,
    system: str,
    direction: str,
    options: Json | None,
) -> PreviousResult | None:
    """The system's latest result on the direction with these `options`, or with any if None.

    The results of a run that was killed were never checked, so they are no baseline.
    """
    where = "run = ? AND system = ? AND direction = ?"
    earlier = database.read(
        "SELECT run, record FROM evaluation_systems JOIN runs ON runs.id = run "
        "WHERE experiment = ? AND system = ? AND direction = ? "
        "AND json_exists(summary, '$.comparisons') ORDER BY started_at DESC",
        experiment,
        system,
        direction,
    )
    records = ((run, _RECORD.validate_json(text)) for run, text in earlier)
    fitting = ((run, one) for run, one in records if options in (None, one.options))
    if not (latest := next(fitting, None)):
        return None
    run, record = latest
    key = run, system, direction
    signatures = database.read(
        f"SELECT metric, signature FROM evaluation_scores WHERE {where}", *key
    )
    columns = "position, source, translation, reference"
    outputs = database.read(
        f"SELECT {columns} FROM run_outputs WHERE {where} ORDER BY position", *key
    )
    by_position = {position: Output(*texts) for position, *texts in outputs}
    return PreviousResult(run, record, dict(signatures), by_position)


def load_run(database: Database, run: str | None) -> StoredRun:
    """The run whose id begins with `run`, or else the latest evaluation or selection."""
    has_results = (
        "id IN (SELECT run FROM evaluation_scores) "
        "OR command = 'select' AND id IN (SELECT run FROM selections)"
    )
    run_id = find_run(database, run, has_results, "of evaluate, score or select with results")
    [(name, status, started_at, summary)] = database.read(
        "SELECT name, status, started_at, summary FROM runs WHERE id = ?", run_id
    )
    in_order = "WHERE run = ? ORDER BY place"
    scores = database.read(f"SELECT {_SCORE_COLUMNS} FROM evaluation_scores s {in_order}", run_id)
    systems = database.read(
        f"SELECT experiment, record, comparison FROM evaluation_systems {in_order}", run_id
    )
    return StoredRun(
        run_id,
        name,
        status,
        started_at,
        summary=json.loads(summary or "{}"),
        experiment=systems[0][0] if systems else None,
        scores=[Score(*row) for row in scores],
        systems=[_RECORD.validate_json(record) for _, record, _ in systems],
        comparisons=[_COMPARISON.validate_json(text) for _, _, text in systems if text],
        selections=selections_of_run(database, run_id),
    )


def score_history(database: Database, run: StoredRun, most_runs: int) -> list[PastScore]:
    """The experiment's scores up to and including `run`, oldest first."""
    rows = database.read(
        f"SELECT run, started_at, json_extract(record, '$.options'), {_SCORE_COLUMNS} "
        "FROM evaluation_scores s JOIN evaluation_systems USING (run, system, direction) "
        "JOIN runs ON runs.id = run WHERE s.experiment = ? AND started_at <= ? "
        "QUALIFY dense_rank() OVER (ORDER BY started_at DESC) <= ? "
        "ORDER BY started_at, s.place",
        run.experiment,
        run.started_at,
        most_runs,
    )
    return [
        PastScore(run_id, started_at, Score(*score), json.loads(options))
        for run_id, started_at, options, *score in rows
    ]


def segment_details(
    database: Database, run: str, direction: str, positions: Sequence[int]
) -> dict[tuple[str, int], Json]:
    """By system and position: the segment as --details writes it, with its `reference`."""
    rows = database.read(
        "SELECT system, position, reference, details FROM run_outputs "
        "WHERE run = ? AND direction = ? AND position IN (FROM batch)",
        run,
        direction,
        position=positions,
    )
    return {
        (system, position): json.loads(details) | {"reference": reference}
        for system, position, reference, details in rows
    }
