"""`pivotmt memory`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from ..core.settings.load import load_settings
from ..files.repository import LOCK, with_config
from ..files.seeding import seed_memory
from .options import Config, Db

command = App(name="memory", help="Seed a translation memory from existing translations.")


@command.command(name="import")
def import_(
    original: Annotated[Path, Parameter(name="source")],
    translated: Path,
    /,
    *,
    source: Annotated[str, Parameter(name="--from")],
    target: Annotated[str, Parameter(name="--to")],
    memory: Path | None = None,
    lock: Path | None = None,
    column: str | None = None,
    target_column: str | None = None,
    encoding: str | None = None,
    db: Db = None,
    config: Config = None,
) -> None:
    """Add people's translations to a memory. What it holds already stays as it is.

    Parameters
    ----------
    original
        A source file or folder. For PO and XLIFF, the translated file will do.
    translated
        Its translation.
    source
        The source language.
    target
        The translation's language, with its region if the wording is only for that.
    memory
        A CSV, TSV or TMX file. It is created if need be.
    lock
        The record of `sync`. Like the database, it tells which translations are a machine's.
    column
        A table's column of sources.
    target_column
        A table's column of translations.
    encoding
        The source's encoding, such as cp1250, if it is neither UTF-8 nor UTF-16.
    """
    given = {"memory": memory, "column": column, "target_column": target_column}
    settings = load_settings(
        with_config(given | {"encoding": encoding, "db": db, "config": config})
    )
    lock = lock or Path(settings.config or LOCK).with_name(LOCK)
    seed_memory(settings, original.expanduser(), translated.expanduser(), source, target, lock)
