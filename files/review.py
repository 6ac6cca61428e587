"""Hand a run's segments to a reviewer, and take the corrections into the memory."""

import logging
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import resolve_language
from ..core.settings import Settings
from ..memory.file import add_to_memory
from ..memory.review import read_corrections, review_rows, write_sheet
from ..memory.sheets import SUFFIXES, delimiter_of
from ..pipeline.results import check_outputs
from ..storage.outputs import find_translating_run
from ..storage.upkeep import existing_database
from ..storage.user_files import Protected, holds_others_work, write_user_file

logger = logging.getLogger("pivotmt")


def export_sheet(settings: Settings, run: str | None, out: Path, limit: int | None) -> None:
    if out.suffix.lower() not in SUFFIXES:
        raise InputError("End --out with .csv or .tsv to choose the format.")
    if limit is not None and limit < 1:
        raise InputError("--limit must be at least 1.")
    check_outputs(settings, [], out=out)
    database = existing_database(settings.database_path)
    # Other commands copy such a file aside, but `review import` would then read the wrong one.
    if holds_others_work(database, out):
        raise InputError(
            f"{out} may hold corrections or other work. Move it away, or name another file."
        )
    run = find_translating_run(database, run)
    with write_user_file(database, out) as file:
        count = write_sheet(review_rows(database, run, limit), delimiter_of(out), file)
    logger.info(f"Wrote {out}: {count:,} segments of the run {run}, worst first.")


def import_sheet(settings: Settings, sheet: Path, source: str | None, target: str | None) -> None:
    if settings.memory is None:
        raise InputError("Name the file that takes the corrections with --memory.")
    protected = Protected()
    protected.add([sheet], "the sheet")
    protected.check(settings.memory, "memory")
    languages = source and resolve_language(source), target and resolve_language(target)
    entries, notes = read_corrections(sheet, settings.encoding, languages)
    for note in notes:
        logger.warning(note)
    if not entries:
        logger.warning(f"{sheet} has nothing in its column `correction`, which alone is read.")
        return
    add_to_memory(settings.memory, entries, settings.encoding)
    logger.info(f"Corrections that went into {settings.memory}: {len(entries):,}.")
