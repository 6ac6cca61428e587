"""Storing what an evaluation found, and reading it back for comparisons and reports."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import NamedTuple

from pydantic import TypeAdapter

from ..core.errors import InputError
from ..core.evaluation import Comparison, Score, Selection, SystemRecord
from ..core.recipes import canonical_json
from ..core.records import Json
from . import bulk
from .database import Database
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
    fits: Callable[[Json | None, Json], bool],
) -> PreviousResult | None:
    """The system's latest result on the direction that `fits`, by its options and its settings.

    The results of a run that was killed were never checked, so they are no baseline.
    """
    where = "run = ? AND system = ? AND direction = ?"
    with database.connect(read_only=True) as connection:
        earlier = connection.execute(
            "SELECT run, json_extract(record, '$.options'), json_extract(record, '$.settings') "
            "FROM evaluation_systems JOIN runs ON runs.id = run "
            "WHERE experiment = ? AND system = ? AND direction = ? "
            "AND json_exists(summary, '$.comparisons') ORDER BY started_at DESC",
            [experiment, system, direction],
        ).fetchall()
        fitting = (
            run for run, *parts in earlier if fits(*(json.loads(p or "null") for p in parts))
        )
        if (run := next(fitting, None)) is None:
            return None
        key = [run, system, direction]
        query = f"SELECT record FROM evaluation_systems WHERE {where}"
        [(record,)] = connection.execute(query, key).fetchall()
        signatures = connection.execute(
            f"SELECT metric, signature FROM evaluation_scores WHERE {where}", key
        ).fetchall()
        outputs = connection.execute(
            f"SELECT position, source, translation, reference FROM run_outputs WHERE {where} "
            "ORDER BY position",
            key,
        ).fetchall()
    by_position = {position: Output(*texts) for position, *texts in outputs}
    return PreviousResult(run, _RECORD.validate_json(record), dict(signatures), by_position)


def load_run(database: Database, run: str | None) -> StoredRun:
    """The run whose id begins with `run`, or else the latest evaluation or selection."""
    with database.connect(read_only=True) as connection:
        found = connection.execute(
            "SELECT id, name, status, started_at, summary FROM runs WHERE starts_with(id, ?) "
            "AND (id IN (SELECT run FROM evaluation_scores) "
            "OR command = 'select' AND id IN (SELECT run FROM selections)) "
            "ORDER BY started_at DESC LIMIT 2",
            [run or ""],
        ).fetchall()
        _require_one(database, run, [row[0] for row in found])
        run_id, name, status, started_at, summary = found[0]
        scores = connection.execute(
            f"SELECT {_SCORE_COLUMNS} FROM evaluation_scores s WHERE run = ? ORDER BY place",
            [run_id],
        ).fetchall()
        systems = connection.execute(
            "SELECT experiment, record, comparison FROM evaluation_systems WHERE run = ? "
            "ORDER BY place",
            [run_id],
        ).fetchall()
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


def _require_one(database: Database, run: str | None, ids: list[str]) -> None:
    if not ids:
        which = f"no run {run!r} with results" if run else "no results"
        raise InputError(
            f"{database.path} has {which}. A report is made from a run of evaluate, score or "
            "select; give the same --db as that run had."
        )
    if run and len(ids) > 1:
        raise InputError(f"Several runs begin with {run!r}, such as {' and '.join(ids)}.")


def score_history(database: Database, run: StoredRun, most_runs: int) -> list[PastScore]:
    """The experiment's scores up to and including `run`, oldest first."""
    with database.connect(read_only=True) as connection:
        rows = connection.execute(
            f"SELECT run, started_at, json_extract(record, '$.options'), {_SCORE_COLUMNS} "
            "FROM evaluation_scores s JOIN evaluation_systems USING (run, system, direction) "
            "JOIN runs ON runs.id = run WHERE s.experiment = ? AND started_at <= ? "
            "QUALIFY dense_rank() OVER (ORDER BY started_at DESC) <= ? "
            "ORDER BY started_at, s.place",
            [run.experiment, run.started_at, most_runs],
        ).fetchall()
    return [
        PastScore(run_id, started_at, Score(*score), json.loads(options or "null") or {})
        for run_id, started_at, options, *score in rows
    ]


def segment_details(
    database: Database, run: str, direction: str, positions: Sequence[int]
) -> dict[tuple[str, int], Json]:
    """By system and position: the segment as --details writes it, with its `reference`."""
    if not positions:
        return {}
    with database.connect(read_only=True) as connection, bulk.batch(connection, position=positions):
        rows = connection.execute(
            "SELECT system, position, reference, details FROM run_outputs "
            "WHERE run = ? AND direction = ? AND position IN (SELECT position FROM batch)",
            [run, direction],
        ).fetchall()
    return {
        (system, position): json.loads(details) | {"reference": reference}
        for system, position, reference, details in rows
    }
