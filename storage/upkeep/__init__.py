"""Looking into the database, exporting from it and shrinking it."""

from pathlib import Path

from ...core.errors import InputError
from ..database import Database


def existing_database(path: Path) -> Database:
    """Open a database without creating it, so that a mistyped name is an error."""
    if not path.exists():
        raise InputError(f"There is no database at {path}. Name one with --db; a run creates it.")
    return Database(path)
