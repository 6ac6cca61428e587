"""`pivotmt report`."""

from pathlib import Path

from ..evaluation.write_report import write_report
from .terminal import stderr


def command(
    run: str | None = None,
    /,
    *,
    out: Path = Path("report.html"),
    segments: int | None = None,
    db: Path | None = None,
    config: Path | None = None,
) -> None:
    """Write the report of a run of evaluate, score or select.

    Parameters
    ----------
    run
        The run's id, or its beginning. The default is the latest.
    out
        The file to write. Its ending chooses the format: .html, .md, .csv or .tex.
    segments
        The most segments of a direction that the page shows, worst first.
    db
        The DuckDB file that the run used.
    config
        A config that names that file.
    """
    written = write_report(run, out=out, segments=segments, db=db, config=config)
    stderr.print(f"Wrote the report of run {written} to {out}.")
