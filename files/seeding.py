"""Seeding a memory from translations that people have made already."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..core.errors import InputError, RunFailed
from ..core.languages import language_name, region_of, resolve_direction
from ..core.records import Entry, wording
from ..core.settings import Settings
from ..formats import Document, open_document
from ..formats.folders import list_files
from ..formats.outputs import WholeOutput, read_output
from ..guards import language_id
from ..memory.corrections import Correction, sort_out
from ..memory.file import add_to_memory, read_memory
from ..memory.lookup import Memory
from ..storage.database import Database
from ..storage.lock_file import LockFile
from ..storage.records import MACHINE, Record
from ..storage.user_files import Protected
from ..storage.written_files import WrittenFiles, printable
from .assignment import Assignment
from .keepers import DatabaseKeeper
from .merge import Merge, known_in
from .remembering import corrections_in
from .updates import look_at_output

logger = logging.getLogger("pivotmt")


def seed_memory(
    settings: Settings, original: Path, translated: Path, source: str, target: str, lock: Path
) -> None:
    """The two paths are files, or folders whose files have the same names.

    What the memory holds already stays, since a reviewer's row may be newer than the files.
    """
    if settings.memory is None:
        raise InputError("Name the file that takes the translations with --memory.")
    direction, lock_file = resolve_direction(source, target), LockFile(lock)
    pairs = _file_pairs(original, translated)
    protected = Protected()
    protected.add((path for pair in pairs for path in pair), "a file to import")
    protected.check(settings.memory, "memory")
    known = {one.key for one in read_memory(settings.memory, logger.warning, settings.encoding)}
    found: dict[Correction, Path] = {}
    problems = []
    for input, out in pairs:
        opener = partial(open_document, input, settings, *direction, target)
        assignment = Assignment(*direction, target, input, opener, out, {}, may_set_aside=False)
        try:
            found |= dict.fromkeys(_peoples(assignment, settings, lock_file), out)
        except InputError as error:
            if not original.is_dir():
                raise
            problems.append(str(error))
    _check_direction([correction.entry for correction in found], *direction)
    entries, refused = sort_out(found)
    if new := [entry for entry in entries if entry.key not in known]:
        add_to_memory(settings.memory, new, settings.encoding)
    logger.info(
        f"Translations that went into {settings.memory}: {len(new):,}. "
        f"It had {len(entries) - len(new):,} of the sources already."
    )
    problems += (f"{found[one]}, {one.key}: {reason}" for one, reason in refused.items())
    for problem in problems:
        logger.warning(printable(problem))
    if problems:
        raise RunFailed(f"Translations or files that were left out: {len(problems):,}.")


def _file_pairs(original: Path, translated: Path) -> list[tuple[Path, Path]]:
    for path in (original, translated):
        if not path.exists():
            raise InputError(f"There is no file or folder {printable(path)}.")
    if original.is_dir() != translated.is_dir():
        raise InputError("Give two files, or two folders whose files have the same names.")
    if not original.is_dir():
        return [(original, translated)]
    files = (path for path, why_not in list_files(original, translated, False) if not why_not)
    pairs = ((path, translated / path.relative_to(original)) for path in files)
    if not (existing := [pair for pair in pairs if pair[1].is_file()]):
        raise InputError(f"No file in {translated} has the name of one in {original}.")
    return existing


def _peoples(assignment: Assignment, settings: Settings, lock: LockFile) -> Iterator[Correction]:
    """Not what a record says is a machine's, is marked for review, or merely copies its source."""
    document, out = assignment.open(), assignment.path
    records = lock.records(out, assignment.tag) or _recorded(assignment, document, settings)
    output = read_output(document, out, known_in(records))
    if isinstance(output, WholeOutput):
        raise InputError(
            f"The segments of {out} cannot be matched to those of {assignment.input}. "
            "A file without keys needs the same lines or paragraphs as its source."
        )
    merge = Merge(output, records)
    like = Entry(*assignment.direction, "", "", region=region_of(assignment.spelling))
    for key, record in merge.kept.items():
        found = output.found[found_at := merge.found_at(key)]
        is_copy = wording(found.text) == wording(output.units[key].source)
        if record.whose != MACHINE and found.is_placed and not (found.needs_review or is_copy):
            merge.take_as_edit(found_at, record.source)
            yield from corrections_in(merge, key, like, Memory(*assignment.direction, ()))


def _recorded(assignment: Assignment, document: Document, settings: Settings) -> list[Record]:
    if not settings.database_path.exists():
        return []
    look_at_output(assignment)
    keeper = DatabaseKeeper(WrittenFiles(Database(settings.database_path), [assignment.path], None))
    records = keeper.records(assignment, document)
    if not records and keeper.is_whole(assignment):
        raise InputError(f"{assignment.path} is as a run wrote it, so no person's text is in it.")
    return records or []


def _check_direction(entries: list[Entry], source: str, target: str) -> None:
    sample = " ".join(entry.translation for entry in entries[:200])[:4000]
    if language_id.is_off_target(sample, target) and language_id.detect(sample) == source:
        raise InputError(
            f"The translations are in {language_name(source)}, not {language_name(target)}. "
            "Name the source first, and check --from and --to. Nothing was changed."
        )
