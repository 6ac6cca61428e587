"""Erasing users' text from the SQLite file of our own Prefect servers.

A warning or an error may quote a file that its run never translated, so nothing tells which text
it holds. So all that may quote text goes, from all of our runs. Other flows are left alone.
Prefect's API would delete rows and leave their bytes, so this works on the file itself.
"""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import RunFailed

_WAIT_SECONDS = 60
_FLOWS = "SELECT id FROM flow WHERE name LIKE 'pivotmt-%'"
_RUNS = f"SELECT id FROM flow_run WHERE flow_id IN ({_FLOWS})"
_TASKS = (
    f"SELECT id FROM task_run WHERE flow_run_id IN ({_RUNS}) "
    f"UNION SELECT parent_task_run_id FROM flow_run WHERE id IN ({_RUNS})"
)
_QUOTING_ARTIFACTS = f"""flow_run_id IN ({_RUNS}) AND (
    key = 'notes' OR key = 'flags' AND description <> 'No flags'
    OR key = 'files' AND description LIKE '%skipped%'
)"""
_DELETED = {
    "artifact": _QUOTING_ARTIFACTS,
    "artifact_collection": _QUOTING_ARTIFACTS,
    "log": f"flow_run_id IN ({_RUNS}) AND (level >= 30 OR task_run_id IS NOT NULL)",
}
_FAULTS = "message IS NOT NULL AND (type IN ('FAILED', 'CRASHED') OR name LIKE '%Retry%')"
_WITHOUT_MESSAGE = {
    "flow_run_state": f"flow_run_id IN ({_RUNS}) AND {_FAULTS}",
    "task_run_state": f"task_run_id IN ({_TASKS}) AND {_FAULTS}",
}
# Events repeat the states' messages and the artifacts, and Prefect keeps them for a week only.
_ERASE_EVENTS = f"""
    CREATE TEMP TABLE ours AS
    SELECT event_id AS id FROM event_resources
    WHERE resource_id IN (SELECT 'prefect.flow-run.' || id FROM ({_RUNS}))
    UNION SELECT id FROM events WHERE instr(resource || related || payload, 'pivotmt-');
    DELETE FROM event_resources WHERE event_id IN ours;
    DELETE FROM events WHERE id IN ours;
    DELETE FROM automation_bucket WHERE instr(last_event, 'pivotmt-');
"""


def count_quotes(path: Path | None) -> int:
    """How many artifacts, lines of logs and messages `erase_quotes` would take."""
    if not path or not path.exists():
        return 0
    with _opened(path) as connection:
        return sum(
            connection.execute(f"SELECT count(*) FROM {table} WHERE {rows}").fetchone()[0]
            for table, rows in (_DELETED | _WITHOUT_MESSAGE).items()
        )


def erase_quotes(path: Path | None) -> None:
    """A server may be running meanwhile."""
    if not path or not path.exists():
        return
    steps = [f"DELETE FROM {table} WHERE {rows};" for table, rows in _DELETED.items()]
    steps += [
        f"UPDATE {t} SET message = NULL WHERE {rows};" for t, rows in _WITHOUT_MESSAGE.items()
    ]
    with _opened(path) as connection:
        # VACUUM writes the file anew, and the checkpoint empties the log of its older pages.
        connection.executescript(
            f"BEGIN IMMEDIATE; {''.join(steps)} {_ERASE_EVENTS} COMMIT; VACUUM"
        )
        if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise sqlite3.OperationalError("it stayed busy")


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with contextlib.closing(sqlite3.connect(path, _WAIT_SECONDS)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise RunFailed(
            f"Cannot erase text from Prefect's database {path} ({error}). Stop its server and run "
            "this again, or delete that file, which holds the history of runs."
        ) from error
