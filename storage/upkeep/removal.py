"""Removing rows by writing the database anew without them.

DELETE would leave their bytes in the file and the file as large as it was. Until the new file is
renamed into place the old one is untouched, so neither a kill nor a full disk loses anything.
"""

import contextlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from duckdb import DuckDBPyConnection
from filelock import FileLock

from ...core.errors import RunFailed
from ...core.stages import STAGES
from ..database import Database

Mark = Callable[[DuckDBPyConnection], None]
"""Fills the temporary tables `doomed_rows`, `doomed_outputs` (by rowid), `doomed_runs` and
`doomed_reasons` (the runs whose summary must no longer say why files were skipped)."""

LLM_REPLIES = " UNION ALL ".join(
    f"SELECT key FROM {table} WHERE recipe IN "
    f"(SELECT id FROM recipes WHERE (recipe ->> '$.method') = '{method}')"
    for table, method in [("merges", "llm"), ("translations", "served")]
)

KEPT_PIECES = "SELECT piece FROM run_pieces WHERE run NOT IN (SELECT id FROM doomed_runs)"

_KEPT_ROWS = {
    stage.table: f"key NOT IN (SELECT key FROM doomed_rows WHERE stage = '{stage.table}')"
    for stage in STAGES
}
_KEPT = _KEPT_ROWS | {
    "recipes": "id IN ({})".format(
        " UNION ".join(
            f"SELECT recipe FROM {name} WHERE {kept}" for name, kept in _KEPT_ROWS.items()
        )
    ),
    "run_pieces": "run NOT IN (SELECT id FROM doomed_runs)",
    "piece_outputs": "rowid NOT IN (SELECT id FROM doomed_outputs)",
    "piece_rows": f"piece IN ({KEPT_PIECES}) AND key NOT IN (SELECT key FROM doomed_rows)",
    # Scores and selections are small, hold no text, and need their run's record.
    "runs": "id NOT IN (SELECT id FROM doomed_runs) "
    "OR id IN (SELECT run FROM evaluation_systems UNION SELECT run FROM selections) "
    # The record is how `forget` finds a distilled model's held-out sentences.
    "OR id IN (SELECT max(id) FROM runs WHERE starts_with(name, 'train distil') "
    "GROUP BY settings ->> 'working_folder', settings ->> 'input', settings ->> 'out') "
    # It is also how `forget` tells which file a paid reply came from.
    + "".join(
        f"OR id IN (SELECT run FROM {name} WHERE key IN ({LLM_REPLIES}) AND {_KEPT_ROWS[name]}) "
        for name in ("merges", "translations")
    ),
}
_COLUMNS = {
    # No later run may share a piece that has lost rows.
    "run_pieces": """* REPLACE (CASE WHEN piece NOT IN (
        SELECT piece FROM piece_outputs WHERE rowid IN (SELECT id FROM doomed_outputs)
        UNION SELECT piece FROM piece_rows WHERE key IN (SELECT key FROM doomed_rows)
    ) THEN digest END AS digest)""",
    "runs": """* REPLACE (
        CASE WHEN id IN (SELECT id FROM doomed_reasons) THEN json_merge_patch(summary, json_object(
            'files', [
                json_merge_patch(file, '{"reason": null}')
                FOR file IN json_extract(summary, '$.files[*]')
            ]
        )) ELSE summary END AS summary
    )""",
}


def count_removal(database: Database, mark: Mark) -> dict[str, int]:
    """How much `remove` would take: rows by stage, `llm_replies` among them, segments and runs."""
    with database.connect(read_only=True) as connection:
        return _mark_and_count(connection, mark)


def remove(database: Database, mark: Mark) -> dict[str, int]:
    path = database.path.resolve()
    try:
        with FileLock(path.with_name(f".{path.name}.lock")), _private_draft(path) as draft:
            with _without_writers(database, path) as connection:
                counts = _mark_and_count(connection, mark)
                _copy_kept(connection, path, draft)
                if os.name != "nt":
                    draft.replace(path)
                    # A run that opened the old file a moment ago must still find it locked.
                    time.sleep(0.2)
            if os.name == "nt":  # Windows replaces no file that is open.
                draft.replace(path)
    except OSError as error:
        raise RunFailed(
            f"Cannot write a new copy of {path}: {error.strerror}. Nothing was removed."
        ) from error
    return counts


def _mark_and_count(connection: DuckDBPyConnection, mark: Mark) -> dict[str, int]:
    connection.execute(
        "CREATE TEMP TABLE doomed_rows (stage VARCHAR, key BLOB);"
        "CREATE TEMP TABLE doomed_outputs (id BIGINT);"
        "CREATE TEMP TABLE doomed_runs (id VARCHAR);"
        "CREATE TEMP TABLE doomed_reasons (id VARCHAR)"
    )
    mark(connection)
    sources = {stage.name: f"doomed_rows WHERE stage = '{stage.table}'" for stage in STAGES} | {
        "llm_replies": f"doomed_rows WHERE key IN ({LLM_REPLIES})",
        "segments": "doomed_outputs",
        "runs": f"runs WHERE NOT ({_KEPT['runs']})",
        "reasons": "doomed_reasons",
    }
    return {
        name: connection.execute(f"SELECT count(*) FROM {source}").fetchall()[0][0]
        for name, source in sources.items()
    }


@contextlib.contextmanager
def _without_writers(database: Database, path: Path) -> Iterator[DuckDBPyConnection]:
    """A reader's lock, with no write-ahead log left that DuckDB would replay on the new file."""
    for _ in range(5):
        with database.connect(read_only=True) as connection:
            if not any(Path(f"{name}.wal").exists() for name in (path, database.path)):
                yield connection
                return
        database.write("CHECKPOINT")
    raise RunFailed(f"Cannot fold {path}.wal into the database. Is the disk full?")


@contextlib.contextmanager
def _private_draft(path: Path) -> Iterator[Path]:
    """Its folder has a fixed name, so that what a killed rewrite left is removed by the next."""
    folder = path.with_name(f".{path.name}.new")
    shutil.rmtree(folder, ignore_errors=True)
    folder.unlink(missing_ok=True)
    folder.mkdir(mode=0o700)
    try:
        yield folder / "draft.duckdb"
    finally:
        shutil.rmtree(folder)


def _copy_kept(connection: DuckDBPyConnection, path: Path, draft: Path) -> None:
    old = _quoted(connection.execute("SELECT current_database()").fetchall()[0][0], '"')
    tables = connection.execute(
        "SELECT schema_name, table_name FROM duckdb_tables() "
        "WHERE database_name = current_database()"
    ).fetchall()
    connection.execute(f"ATTACH {_quoted(str(draft), chr(39))} AS pivotmt_draft (READ_WRITE)")
    shutil.copymode(path, draft)
    with contextlib.suppress(AttributeError, PermissionError):
        os.chown(draft, path.stat().st_uid, path.stat().st_gid)
    connection.execute(f"COPY FROM DATABASE {old} TO pivotmt_draft (SCHEMA)")
    for schema, table in tables:  # A user's own tables come along whole.
        name = ".".join(_quoted(part, '"') for part in (schema, table))
        ours = table if schema == "main" else ""
        connection.execute(
            f"INSERT INTO pivotmt_draft.{name} SELECT {_COLUMNS.get(ours, '*')} "
            f"FROM {old}.{name} WHERE {_KEPT.get(ours, 'true')}"
        )
    connection.execute("CHECKPOINT pivotmt_draft; DETACH pivotmt_draft")


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote
