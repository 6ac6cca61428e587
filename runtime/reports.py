"""Writing a stored run's report to a file."""

from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..core.records import Json
from ..report.formats import FORMATS, render
from ..storage.atomic import atomic_write
from ..storage.database import Database
from ..storage.evaluations import load_run


def check_format(out: Path | None) -> Path | None:
    if out and out.suffix.lower() not in FORMATS:
        raise InputError(f"End --out with one of {', '.join(FORMATS)} to choose the format.")
    return out


def export_run(
    database: Database,
    run: str | None,
    out: Path,
    *,
    segments: int | None = None,
    summary: Json | None = None,
) -> str:
    """`summary` is for a run that writes its own report, and so has stored none yet."""
    stored = load_run(database, run)
    if summary is not None:
        stored = replace(stored, summary=summary)
    text = render(database, stored, out.suffix.lower(), segments)
    with atomic_write(out) as file:
        file.write(text.encode())
    return stored.id
