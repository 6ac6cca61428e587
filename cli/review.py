"""`pivotmt review`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from ..core.settings.load import load_settings
from ..files.repository import with_config
from ..files.review import export_sheet, import_sheet
from .options import Config, Db

command = App(name="review", help="Hand segments to a reviewer, and take the corrections back.")


@command.command
def export(
    run: str | None = None,
    /,
    *,
    out: Path,
    target: Annotated[str | None, Parameter(name="--to")] = None,
    limit: int | None = None,
    db: Db = None,
    config: Config = None,
) -> None:
    """Write segments to a sheet, worst first, with columns for corrections and approval.

    Parameters
    ----------
    run
        A run's id, or its beginning. The default is the files of pivotmt.toml, or the latest run.
    out
        The sheet: .xlsx, .csv or .tsv.
    target
        Write only the rows of this target language.
    limit
        The most rows to write.
    """
    settings = load_settings(with_config({"db": db, "config": config}))
    export_sheet(settings, run, out.expanduser(), limit, target)


@command.command(name="import")
def import_(
    sheet: Path,
    /,
    *,
    memory: Path | None = None,
    source: Annotated[str | None, Parameter(name="--from")] = None,
    target: Annotated[str | None, Parameter(name="--to")] = None,
    encoding: str | None = None,
    config: Config = None,
) -> None:
    """Add a sheet's corrections and approvals to a memory, and list those that would break a file.

    Parameters
    ----------
    sheet
        What `review export` wrote, as a spreadsheet saved it.
    memory
        A CSV, TSV or TMX file. It is created if need be.
    source
        The source language, if the sheet has lost that column.
    target
        The target language, likewise.
    encoding
        The sheet's encoding, such as cp1250, if it is neither UTF-8 nor UTF-16.
    """
    given = {"memory": memory, "encoding": encoding, "config": config}
    import_sheet(load_settings(with_config(given)), sheet.expanduser(), source, target)
