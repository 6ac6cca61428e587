"""Writing a stored run's report to a file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.records import Json
from ..core.settings.load import load_settings
from ..pipeline.results import PathLike, check_outputs
from ..pipeline.run import Run
from ..storage.database import Database
from ..storage.evaluations import load_run
from ..storage.upkeep import existing_database
from ..storage.user_files import write_user_file
from .report.formats import FORMATS, render


def check_format(out: Path | None) -> Path | None:
    if out and out.suffix.lower() not in FORMATS:
        raise InputError(f"End --out with one of {', '.join(FORMATS)} to choose the format.")
    return out


def publish_report(run: Run, out: Path | None, verdict: str) -> None:
    """Link a finished run's page to its report, and write `out`, whose name may hold `{run}`."""
    run.log(verdict)
    run.watchers.report(verdict)
    if out:
        out = out.with_name(out.name.replace("{run}", run.id))
        _export_run(run.database, run.id, out, summary=run.summary())
        run.log(f"Wrote the report to {out}.")


def write_report(
    run: str | None = None, *, out: PathLike, segments: int | None = None, **settings: Any
) -> str:
    """Write the report of a run of `evaluate`, `score` or `select`, and give the run's id.

    `run` is an id or its beginning; the default is the latest. The ending of `out` chooses the
    format: .html, or the tables alone as .md, .csv or .tex. `segments` is the most segments of a
    direction that the page shows, worst first. Of the `settings`, only `db` matters.
    """
    resolved, path = load_settings(settings, "report"), Path(out).expanduser()
    check_format(path)
    check_outputs(resolved, [], out=path)
    if segments is not None and segments < 0:
        raise InputError("--segments cannot be negative.")
    return _export_run(existing_database(resolved.database_path), run, path, segments=segments)


def _export_run(
    database: Database,
    run: str | None,
    out: Path,
    *,
    segments: int | None = None,
    summary: Json | None = None,
) -> str:
    """Write the report. A run that is under way passes its `summary`, as none is stored yet."""
    stored = load_run(database, run)
    if summary is not None:
        stored = replace(stored, summary=summary)
    text = render(database, stored, out.suffix.lower(), segments)
    with write_user_file(database, out) as file:
        file.write(text.encode())
    return stored.id
