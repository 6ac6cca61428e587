"""Reading back the segments that runs translated."""

from pathlib import PurePath

from ..core.errors import InputError
from .database import Database


def find_run(database: Database, run: str | None) -> str:
    """The run whose id begins with `run`, or else the latest that translated anything."""
    with database.connect(read_only=True) as connection:
        found = connection.execute(
            "SELECT id FROM runs WHERE starts_with(id, ?) AND command IN ('translate', 'combine') "
            "AND id IN (SELECT run FROM run_outputs) ORDER BY started_at DESC LIMIT 2",
            [run or ""],
        ).fetchall()
    if not found:
        which = f"run {run!r}" if run else "run"
        raise InputError(
            f"{database.path} has no {which} of translate or combine with segments. "
            "`pivotmt cache sql runs` lists the runs; --db names another database."
        )
    if run and len(found) > 1:
        raise InputError(f"Several runs begin with {run!r}. Give more of the id.")
    return found[0][0]


def worst_outputs(
    database: Database, run: str, limit: int | None
) -> list[tuple[str, str, int, str]]:
    """The file, direction, position and details of a run's segments.

    The untranslated come first, then those with the most flags, then the least confident.
    """
    with database.connect(read_only=True) as connection:
        [(input, is_folder)] = connection.execute(
            "SELECT settings ->> 'input', contains(name, '/ ') FROM runs WHERE id = ?", [run]
        ).fetchall()
        rows = connection.execute(
            r"""
            SELECT system, direction, position, details FROM run_outputs
            WHERE run = ? AND regexp_matches(source, '\pL')
            ORDER BY json_contains(details -> 'flags', '"failed"') DESC,
                json_array_length(details, 'flags') DESC,
                (details ->> 'confidence')::DOUBLE NULLS FIRST, direction, system, position
            LIMIT ?
            """,
            [run, limit],
        ).fetchall()
    name = PurePath(input or "").name
    return [(system if is_folder else name, *rest) for system, *rest in rows]
