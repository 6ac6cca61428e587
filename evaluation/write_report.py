"""Write a stored run's report."""

from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.settings.load import load_settings
from ..pipeline.results import PathLike, check_outputs
from ..storage.upkeep import existing_database
from .reports import check_format, export_run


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
    return export_run(existing_database(resolved.database_path), run, path, segments=segments)
