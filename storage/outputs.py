"""Reading back the segments that runs translated."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from .database import Database
from .runs import find_run

_HAS_TRANSLATIONS = "command IN ('translate', 'sync', 'combine', 'check')"


def find_translating_run(database: Database, beginning: str | None) -> str:
    has_segments = f"{_HAS_TRANSLATIONS} AND id IN (SELECT run FROM run_outputs)"
    return find_run(database, beginning, has_segments, "that translated or checked segments")


def translating_runs(
    database: Database, limit: int, only: str | None = None
) -> list[tuple[str, str, datetime, int]]:
    """The id, name, start and number of segments of the latest runs, or of `only` that one."""
    return database.read(
        f"""
        SELECT id, name, started_at, count(*) FROM runs JOIN run_outputs ON run = id
        WHERE {_HAS_TRANSLATIONS} AND id = coalesce(?, id)
        GROUP BY ALL ORDER BY started_at DESC LIMIT ?
        """,
        only,
        limit,
    )


def memory_of_run(database: Database, run: str) -> tuple[Path | None, str | None]:
    """The `--memory` and the `--encoding` that the run was given."""
    [(folder, memory, encoding)] = database.read(
        "SELECT settings ->> 'working_folder', settings ->> 'memory', settings ->> 'encoding' "
        "FROM runs WHERE id = ?",
        run,
    )
    return Path(folder, memory) if folder and memory else None, encoding


def latest_details(database: Database, texts: Sequence[str]) -> dict[tuple[str, str], str]:
    """By direction and source, with its tokens: the details of a model's latest translation."""
    rows = database.read(
        f"""
        SELECT direction, source, arg_max(details, started_at)
        FROM runs JOIN run_outputs ON run = id
        WHERE {_HAS_TRANSLATIONS} AND source IN (FROM batch)
            AND json_array_length(details, '$.sentences[0].candidates') > 0
        GROUP BY ALL
        """,
        source=texts,
    )
    return {(direction, source): details for direction, source, details in rows}


def worst_outputs(
    database: Database, run: str, limit: int | None, spare: str, target: str, region: str
) -> list[tuple[str, str, int, str | None, str, str | None]]:
    """The file, direction and position of a run's segments, and the details of the segment
    before, of itself and of the one after. An empty `target` or `region` stands for all.

    The untranslated come first, then those with the most flags, then the least confident. Those
    whose key ends in `spare` are left out.
    """
    return database.read(
        r"""
        SELECT coalesce(file, ''), direction, position,
            lag(details) OVER output, details, lead(details) OVER output
        FROM run_outputs
        WHERE run = $1 AND ends_with(direction, $4) AND $5 IN ('', details ->> 'region')
        WINDOW output AS (PARTITION BY file, direction, details ->> 'region' ORDER BY position)
        QUALIFY regexp_matches(source, '\pL') AND NOT ends_with(coalesce(details ->> 'key', ''), $3)
        ORDER BY json_contains(details -> 'flags', '"failed"') DESC,
            json_array_length(details, 'flags') DESC,
            (details ->> 'confidence')::DOUBLE NULLS FIRST, direction, file, position
        LIMIT $2
        """,
        run,
        limit,
        spare,
        target,
        region,
    )
