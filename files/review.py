"""Hand a run or a repository to a reviewer, and take the corrections into the memory."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError, RunFailed
from ..core.languages import region_of, resolve_language
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.load import read_config
from ..formats.catalogs.messages import SPARE
from ..memory.corrections import save_corrections
from ..memory.review import row_of, rows_with_details
from ..memory.review_sheets import SHEET_SUFFIXES, read_sheet, write_sheet
from ..pipeline.results import check_outputs
from ..storage.database import Database
from ..storage.outputs import find_translating_run, latest_details
from ..storage.records import MACHINE
from ..storage.upkeep import existing_database
from ..storage.user_files import Protected, holds_others_work, write_user_file
from ..storage.written_files import printable
from ..text.spans import Marked
from .remembering import slot_key
from .repository import Repository, open_repository
from .standing import CURRENT, RepositorySegment, list_segments

logger = logging.getLogger("pivotmt")


def export_sheet(
    settings: Settings, run: str | None, out: Path, limit: int | None, target: str | None
) -> None:
    """Without a `run`, a config's `[[files]]` are reviewed, or else the latest run."""
    if out.suffix.lower() not in SHEET_SUFFIXES:
        raise InputError("End --out with .xlsx, .csv or .tsv to choose the format.")
    if limit is not None and limit < 1:
        raise InputError("--limit must be at least 1.")
    check_outputs(settings, [], out=out)
    is_repository = not run and bool(settings.config and read_config(settings.config)["files"])
    database = (Database if is_repository else existing_database)(settings.database_path)
    # Other commands copy such a file aside, but `review import` would then read the wrong one.
    if holds_others_work(database, out):
        raise InputError(
            f"{out} may hold corrections or other work. Move it away, or name another file."
        )
    if is_repository:
        what = f"the files of {settings.config}"
        rows = _unreviewed_rows(open_repository(config=settings.config), database, target)[:limit]
    else:
        what = f"the run {(run := find_translating_run(database, run))}"
        rows = [row for row, _ in rows_with_details(database, run, limit, target)]
    if target and not rows:
        raise InputError(f"Nothing in {target} is to be reviewed in {what}.")
    with write_user_file(database, out) as file:
        count = write_sheet(rows, out, file)
    logger.info(f"Wrote {out}: {count:,} segments of {what}, worst first.")


def _unreviewed_rows(
    repository: Repository, database: Database, target: str | None
) -> list[dict[str, str]]:
    """The machine's translations and the flagged ones, whichever clone made them."""
    code, region = (resolve_language(target), region_of(target)) if target else ("", "")
    segments = [
        one
        for one in list_segments(repository)
        if one.state == CURRENT and (one.whose == MACHINE or one.flags)
        if code in ("", one.languages[1]) and region in ("", one.languages[2])
    ]
    known = latest_details(database, list({str(s.text) for one in segments for s in one.slots}))
    rows = []
    for segment in segments:
        direction = ":".join(segment.languages[:2])
        own = [{}, *_details(segment, direction, known), {}]
        for before, one, after in zip(own, own[1:], own[2:], strict=False):
            if one["translation"] and not one["key"].endswith(SPARE):
                rows.append(row_of(segment.file, direction, before, one, after)[0])
    return sorted(rows, key=lambda row: (-len(row["flags"].split()), float(row["confidence"] or 1)))


def _details(
    segment: RepositorySegment, direction: str, known: dict[tuple[str, str], str]
) -> Iterator[Json]:
    """Its slots as `--details` has them. Confidence is `known` only where this clone translated."""
    texts = {id(slot): translation for slot, _, translation in segment.pairs()}
    for slot in segment.slots:
        text, made = texts.get(id(slot), ""), json.loads(known.get((direction, slot.text), "{}"))
        is_same = made.get("translation") == text
        yield {
            "key": slot_key(slot),
            "source": Marked.of(slot.text).show(slot.text),
            "translation": text,
            # A person's translation gives way only to an entry for its own key.
            "context": slot.context if segment.whose == MACHINE else slot_key(slot),
            "note": slot.note,
            "region": segment.languages[2],
            "flags": segment.flags,
            "confidence": made["confidence"] if is_same else None,
            "sentences": made["sentences"] if is_same else [],
        }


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
