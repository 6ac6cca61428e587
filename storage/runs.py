"""Recording runs: their settings, their outputs, and which rows they used."""

import json
import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from ..core.errors import InputError
from ..core.recipes import canonical_json, digest
from ..core.records import Json, Segment
from . import bulk
from .database import Database, now


@dataclass(frozen=True)
class Outputs:
    """Consecutive segments that one system produced for one direction (`deu_Latn:ces_Latn`)."""

    system: str
    direction: str
    start: int
    segments: Sequence[Segment]
    references: Sequence[str] | None = None
    file: str | None = None
    """The input's name, or its path within the folder that the run translated."""


def storable(text: str) -> str:
    """A file's name may hold bytes that are no text, which no database takes."""
    return text.encode(errors="replace").decode()


def begin_run(database: Database, run: str, command: str, name: str, settings: Json) -> None:
    settings = settings | {"working_folder": os.getcwd()}  # Where its relative paths start.
    database.write(
        "INSERT INTO runs VALUES (?, ?, ?, 'running', ?, NULL, ?, NULL)",
        run,
        command,
        storable(name),
        now(),
        storable(canonical_json(settings)),
    )


def end_run(database: Database, run: str, status: str, summary: Json) -> None:
    database.write(
        "UPDATE runs SET status = ?, finished_at = ?, summary = ? WHERE id = ?",
        status,
        now(),
        storable(canonical_json(summary)),
        run,
    )


def find_run(database: Database, beginning: str | None, condition: str, kind: str) -> str:
    """Of the runs that meet the SQL `condition`, the one whose id begins so, or else the latest."""
    found = database.read(
        f"SELECT id FROM runs WHERE starts_with(id, ?) AND ({condition}) "
        "ORDER BY started_at DESC LIMIT 2",
        beginning or "",
    )
    if not found:
        which = f"run {beginning!r}" if beginning else "run"
        raise InputError(
            f"{database.path} has no {which} {kind}. "
            "`pivotmt cache sql runs` lists the runs; --db names another database."
        )
    if beginning and len(found) > 1:
        raise InputError(f"Several runs begin with {beginning!r}. Give more of the id.")
    return found[0][0]


def record_window(
    database: Database, run: str, used: Sequence[tuple[str, bytes]], *outputs: Outputs
) -> None:
    """Record the `(table, key)` rows that a run used, with the outputs that they led to."""
    rows = [(one, n, segment) for one in outputs for n, segment in enumerate(one.segments)]
    used = sorted(used)  # Their order depends on which were cached.
    with database.transaction() as connection:
        keys = {"stage": [table for table, _ in used], "key": [key for _, key in used]}
        _record_piece(connection, run, "piece_rows", keys)
        columns = {
            "system": [one.system for one, _, _ in rows],
            "file": [one.file and storable(one.file) for one, _, _ in rows],
            "direction": [one.direction for one, _, _ in rows],
            "position": [one.start + n for one, n, _ in rows],
            "source": [one.hidden_source or one.source for _, _, one in rows],
            "translation": [segment.translation for _, _, segment in rows],
            "details": [json.dumps(each.to_json(), ensure_ascii=False) for _, _, each in rows],
        }
        if any(one.references for one in outputs):
            columns["reference"] = [one.references and one.references[n] for one, n, _ in rows]
        _record_piece(connection, run, "piece_outputs", columns)


def _record_piece(
    connection: DuckDBPyConnection, run: str, table: str, columns: Mapping[str, Sequence[Any]]
) -> None:
    """Store the rows, unless an earlier run stored just these. Then this run shares them."""
    if not any(columns.values()):
        return
    content = digest(ascii(columns))
    known = connection.execute("SELECT piece FROM run_pieces WHERE digest = ? LIMIT 1", [content])
    if found := known.fetchone():
        piece = found[0]
    else:
        bulk.insert(connection, table, columns, {"piece": (piece := secrets.token_hex(8))})
    connection.execute("INSERT INTO run_pieces VALUES (?, ?, ?)", [run, piece, content])
