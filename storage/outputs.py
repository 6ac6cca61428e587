"""Reading back the segments that runs translated."""

from .database import Database
from .runs import find_run


def find_translating_run(database: Database, beginning: str | None) -> str:
    has_segments = "command IN ('translate', 'combine') AND id IN (SELECT run FROM run_outputs)"
    return find_run(database, beginning, has_segments, "of translate or combine with segments")


def worst_outputs(
    database: Database, run: str, limit: int | None
) -> list[tuple[str, str, int, str]]:
    """The file, direction, position and details of a run's segments.

    The untranslated come first, then those with the most flags, then the least confident.
    """
    return database.read(
        r"""
        SELECT coalesce(file, ''), direction, position, details FROM run_outputs
        WHERE run = ? AND regexp_matches(source, '\pL')
        ORDER BY json_contains(details -> 'flags', '"failed"') DESC,
            json_array_length(details, 'flags') DESC,
            (details ->> 'confidence')::DOUBLE NULLS FIRST, direction, file, position
        LIMIT ?
        """,
        run,
        limit,
    )
