"""Writing a stored run's report to a file."""

from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..core.records import Json
from ..pipeline.run import Run
from ..storage.database import Database
from ..storage.evaluations import load_run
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
        export_run(run.database, run.id, out, summary=run.summary())
        run.log(f"Wrote the report to {out}.")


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
    with write_user_file(database, out) as file:
        file.write(text.encode())
    return stored.id
