"""Hand a run's segments to a reviewer, and take the corrections into the memory."""

import logging
from pathlib import Path

from ..core.errors import InputError, RunFailed
from ..core.languages import resolve_language
from ..core.settings import Settings
from ..memory.corrections import save_corrections
from ..memory.review import review_rows
from ..memory.review_sheets import SHEET_SUFFIXES, read_sheet, write_sheet
from ..pipeline.results import check_outputs
from ..storage.outputs import find_translating_run
from ..storage.upkeep import existing_database
from ..storage.user_files import Protected, holds_others_work, write_user_file
from ..storage.written_files import printable

logger = logging.getLogger("pivotmt")


def export_sheet(
    settings: Settings, run: str | None, out: Path, limit: int | None, target: str | None
) -> None:
    if out.suffix.lower() not in SHEET_SUFFIXES:
        raise InputError("End --out with .xlsx, .csv or .tsv to choose the format.")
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
    rows = list(review_rows(database, run, limit, target))
    if target and not rows:
        raise InputError(f"The run {run} translated nothing into {target}. Name another run.")
    with write_user_file(database, out) as file:
        count = write_sheet(rows, out, file)
    logger.info(f"Wrote {out}: {count:,} segments of the run {run}, worst first.")


def import_sheet(settings: Settings, sheet: Path, source: str | None, target: str | None) -> None:
    if settings.memory is None:
        raise InputError("Name the file that takes the corrections with --memory.")
    protected = Protected()
    protected.add([sheet], "the sheet")
    protected.check(settings.memory, "memory")
    for language in filter(None, (source, target)):
        resolve_language(language)
    corrections, unclear = read_sheet(sheet, settings.encoding, (source or "", target or ""))
    if not corrections and not unclear:
        logger.warning(f"Nothing in {sheet} is corrected or approved.")
        return
    refused = save_corrections(settings.memory, (one for _, one in corrections), settings.encoding)
    left_out = unclear + [(place, refused[one]) for place, one in corrections if one in refused]
    saved = sum(one not in refused for _, one in corrections)
    logger.info(f"Corrections and approvals that went into {settings.memory}: {saved:,}.")
    for place, reason in left_out:
        logger.warning(printable(f"{sheet}, {place}: {reason}"))
    if left_out:
        raise RunFailed(
            f"Rows that were left out: {len(left_out):,}. Mend them, and import the sheet again."
        )
