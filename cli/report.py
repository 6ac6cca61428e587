"""`pivotmt report`."""

from pathlib import Path

from ..evaluation.reports import write_report
from .options import Config, Db
from .terminal import stderr


def command(
    run: str | None = None,
    /,
    *,
    out: Path = Path("report.html"),
    segments: int | None = None,
    db: Db = None,
    config: Config = None,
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
    """
    written = write_report(run, out=out, segments=segments, db=db, config=config)
    stderr.print(f"Wrote the report of run {written} to {out}.")
