"""Before anything is translated: which outputs may be replaced, and what people changed in them."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..core.records import Entry
from ..formats import Document
from ..memory.file import add_to_memory
from ..storage.written_files import (
    Written,
    digest_of,
    pack_slots,
    printable,
    text_hash,
    translation_hash,
)
from .work import Assignment, Work

_WAY_OUT = "Move it away, or give --overwrite to set it aside, to have it written anew."
# An output is read back whole, and a run's memory must not grow with any file, however large.
_MOST_BYTES = 20_000_000


def keep_edits(work: Work) -> None:
    """Add people's edits of the outputs to `--memory`. Other changes keep an output as it is."""
    edited: dict[Assignment, tuple[Path, Written, list[Entry]]] = {}
    for assignment, out in work.due_files():
        with work.this_file_only(assignment.report):
            if os.path.lexists(out) and (found := _examine(work, assignment, out)):
                edited[assignment] = out, *found
    entries = {entry.key: entry for *_, own in edited.values() for entry in own}
    if entries:
        _remember(work, list(entries.values()))
    adopted = {}
    for assignment, (out, version, own) in edited.items():
        assignment.report["edits"] = len(own)
        if any(entries[entry.key] != entry for entry in own):
            work.run.note(
                f"{printable(out)} has an edit that differs from another of the same text."
            )
            assignment.may_set_aside = True
        elif version.frame is None:  # Whether anything else was edited cannot be told.
            assignment.may_set_aside = True
        else:
            assignment.replaceable = version.digest
            adopted[out] = [version]
    if not work.run.settings.dry_run:
        work.written.record(adopted)


def _remember(work: Work, entries: list[Entry]) -> None:
    run, path = work.run, work.run.settings.memory
    assert path, "Edits are looked for only with a memory."
    if not run.settings.dry_run:
        add_to_memory(path, entries, run.settings.encoding)
        run.library.forget_changed()
    verb = "would go" if run.settings.dry_run else "went"
    run.note(f"Edits that {verb} into {printable(path)}: {len(entries):,}.")


def with_slots(written: Written, document: Document, out: Path) -> Written:
    """The record of a new output, with what is needed to find edits in it later."""
    found = document.read_back(out) if out.stat().st_size <= _MOST_BYTES else None
    if found is None or (found.sources is None and len(found.translations) != document.count):
        return written
    sources = document.segments() if found.sources is None else found.sources
    slots = pack_slots(zip(sources, found.translations, strict=True))
    return replace(written, slots=slots, frame=_hash(found.frame))


def _examine(work: Work, assignment: Assignment, out: Path) -> tuple[Written, list[Entry]] | None:
    """An output's updated record, and its edits. Raises if the output must not be replaced."""
    if not out.is_file():
        raise InputError(f"{out} is not a regular file, so it is kept. Move it away.")
    digest, versions = digest_of(out), work.written.versions(out)
    if not versions:
        if not assignment.may_set_aside:
            raise InputError(f"{out} was not written by a run in this database. {_WAY_OUT}")
        return None
    written = next((one for one in versions if one.digest == digest), versions[-1])
    if work.folder:
        _check_owner(work, assignment, out, written)
    if written.digest == digest:
        assignment.replaceable = digest
        return None
    has_memory = work.run.settings.memory is not None
    if has_memory and len(versions) == 1 and (found := _edits(work, assignment, out, written)):
        return replace(written, digest=digest, made_from=None, slots=found[0]), found[1]
    if not assignment.may_set_aside:
        how = "in a way that --memory cannot hold" if has_memory else "and there is no --memory"
        raise InputError(f"{out} was edited after it was written, {how}, so it is kept. {_WAY_OUT}")
    return None


def _check_owner(work: Work, assignment: Assignment, out: Path, written: Written) -> None:
    """In a folder, an output belongs to one input and one language."""
    assert assignment.input
    target = assignment.target
    if written.input != work.written.key(assignment.input) and os.path.exists(written.input):
        raise InputError(
            f"{out} is the translation of {written.input}, so it is kept. "
            "Move it away to have it written anew."
        )
    if written.direction and (language := written.direction.partition(":")[2]) != target:
        raise InputError(
            f"{out} is a translation into {language}, so it is kept. "
            "Give each language a folder, as with --out 'site/{lang}'."
        )


def _edits(
    work: Work, assignment: Assignment, out: Path, written: Written
) -> tuple[bytes, list[Entry]] | None:
    """The output's new slots and its edits, or None if more than translations was changed."""
    if written.slots is None or written.direction is None:
        return None
    document = assignment.open()
    found = document.read_back(out)
    if found is None or written.frame not in (None, _hash(found.frame)):
        return None
    filled = [(index, text) for index, text in enumerate(found.translations) if text.strip()]
    before, now = written.slot_hashes(), [translation_hash(text) for _, text in filled]
    if (places := _edited_places([translation for _, translation in before], now)) is None:
        return None
    # The source may have changed since, so its segments are found by their hashes.
    wanted = {before[place][0] for place in places}
    sources = {key: text for text in document.segments() if (key := text_hash(text)) in wanted}
    if gone := wanted - sources.keys():
        sources |= work.written.earlier_sources(list(gone))
    if not all(sources.get(key, "").strip() for key in wanted):
        return None
    source, _, target = written.direction.partition(":")
    entries = []
    for place in places:
        (index, text), segment = filled[place], sources[before[place][0]]
        entries += (
            Entry(source, target, *pair, region=assignment.region)
            for pair in found.pairs(text, index, segment)
        )
    return b"".join(old[0] + new for old, new in zip(before, now, strict=True)), entries


def _edited_places(before: list[bytes], now: list[bytes]) -> list[int] | None:
    """Where translations differ. None if any was added, removed or moved to another source."""
    if len(before) != len(now):
        return None
    places = [place for place, old in enumerate(before) if now[place] != old]
    has_moved = not {before[place] for place in places}.isdisjoint(now[place] for place in places)
    return None if has_moved else places


def _hash(frame: str) -> bytes:
    return hashlib.sha256(frame.encode()).digest()
