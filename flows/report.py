"""Write a stored run's report."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.records import Json
from ..core.settings.load import load_settings
from ..report.formats import FORMATS, render
from ..runtime.results import PathLike, check_outputs
from ..storage.atomic import atomic_write
from ..storage.database import Database
from ..storage.evaluations import load_run


def write_report(
    run: str | None = None, *, out: PathLike, segments: int | None = None, **settings: Any
) -> str:
    """Write the report of a run of `evaluate`, `score` or `select`, and give the run's id.

    `run` is an id or its beginning; the default is the latest. The ending of `out` chooses the
    format: .html, or the tables alone as .md, .csv or .tex. `segments` is the most segments of a
    direction that the page shows, worst first. Of the `settings`, only `db` matters.
    """
    resolved, path = load_settings(settings), Path(out).expanduser()
    check_format(path)
    check_outputs(resolved, [], out=path)
    if segments is not None and segments < 0:
        raise InputError("--segments cannot be negative.")
    if not resolved.database_path.exists():
        raise InputError(
            f"There is no database at {resolved.database_path}. Run evaluate, score or select "
            "first, or give the --db that the run had."
        )
    return export_run(Database(resolved.database_path), run, path, segments=segments)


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
