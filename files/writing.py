"""Putting outputs in their places, without losing what anyone else wrote there."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, cast

from ..core.errors import InputError
from ..formats import Document
from ..formats.outputs import LAYOUT, WHOLE
from ..pipeline.results import open_output
from ..storage.user_files import about_copy, replacing
from ..storage.written_files import digest_of, printable
from ..text.spans import without_tokens
from .assignment import UP_TO_DATE, WRITTEN, Assignment
from .batches import Batch
from .keepers import WAY_OUT, Version
from .scratch import Scratch
from .updates import Update
from .work import Work


@dataclass
class _Draft:
    """A whole output that is not in its place yet."""

    version: Version
    content: Scratch | None
    """None if the output stays as it is."""
    update: Update | None
    count: int


def write_batch(work: Work, batch: Batch) -> None:
    """Give each translated document to its file, to its stream, or else to the caller."""
    drafts: dict[Assignment, _Draft] = {}
    for assignment, document in batch.documents.items() if not work.run.settings.dry_run else []:
        translations = batch.translations(document.count)
        if assignment.out is None:
            assignment.document = _as_text(document, translations) if work.reads_files else None
        elif assignment.out_file:
            with work.this_file_only(assignment.report):
                drafts[assignment] = _draft(assignment, document, translations, batch)
        else:
            with open_output(work.run, assignment.out) as out:
                document.write(translations, out)
    _write_drafts(work, drafts)


def _as_text(document: Document, translations: Iterable[str]) -> str:
    if document.is_binary:
        return "\n".join(map(without_tokens, translations))
    document.write(translations, whole := BytesIO())
    return whole.getvalue().decode(document.output_encoding)


def _draft(
    assignment: Assignment, document: Document, texts: Iterable[str], batch: Batch
) -> _Draft:
    update, content = batch.updates.get(assignment), Scratch()
    is_new = update is None or update.filling is not None
    if is_new:
        # A list, so that a file that fails leaves none of its translations to the next.
        document.write(list(texts) if update else texts, cast(BinaryIO, content))
        content.flush()
    if update and is_new:
        with content.as_file(assignment.path.name) as path:
            is_new = update.read(path)
    content.seek(0)
    digest = hashlib.file_digest(cast(Any, content), "sha256").digest()
    if not is_new:
        content.close()
        content, digest = None, assignment.digest or b""
    version = Version(digest, update and update.records(), update is None or update.is_whole)
    return _Draft(version, content, update, document.count)


def _write_drafts(work: Work, drafts: dict[Assignment, _Draft]) -> None:
    work.keeper.announce({assignment: draft.version for assignment, draft in drafts.items()})
    versions: dict[Assignment, Version | None] = dict.fromkeys(drafts)
    for assignment, draft in drafts.items():
        with work.this_file_only(assignment.report):
            if draft.content:
                with draft.content:
                    _put_in_place(work, assignment, draft, draft.content)
                work.run.log(f"Wrote {printable(assignment.path)}: {draft.count:,} segments.")
            versions[assignment] = draft.version
            is_written = draft.content or not work.keeper.is_shared
            assignment.report["status"] = WRITTEN if is_written else UP_TO_DATE
    work.keeper.confirm(versions)


def _put_in_place(work: Work, assignment: Assignment, draft: _Draft, content: Scratch) -> None:
    out = assignment.path
    if os.path.exists(out) and digest_of(out) == draft.version.digest:
        return

    def tell(copy: Path) -> None:
        assignment.report["set_aside"] = printable(copy)
        work.run.note(about_copy(out, copy))

    needs_copy = draft.update is not None and _needs_copy(work, assignment, draft.update)
    replaceable = None if needs_copy else assignment.replaceable
    on_copy = tell if needs_copy or assignment.may_set_aside else None
    with replacing(out, lambda digest: digest == replaceable, on_copy) as file:
        content.seek(0)
        shutil.copyfileobj(content, file)


def _needs_copy(work: Work, assignment: Assignment, update: Update) -> bool:
    """Keeps people's replaced translations, and says whether only a copy of the file can."""
    out, lost, old = assignment.path, update.lost(), update.merge.output
    if LAYOUT in lost or WHOLE in lost:
        if not (assignment.may_set_aside or work.keeper.is_shared):
            raise InputError(f"{out} was edited outside its translations, so it is kept. {WAY_OUT}")
        return True
    texts = [(key, old.found[key].text) for key in lost] + update.lost_overruled()
    if not (texts := [(key, text) for key, text in texts if not work.remembers(text)]):
        return False
    if kept_in := work.keeper.keep_replaced(out, texts):
        assignment.report["replaced"] = len(texts)
        work.run.note(
            f"{printable(out)}: people's translations that were replaced are now in "
            f"{printable(kept_in)}: {len(texts):,}."
        )
    return kept_in is None and not all(update.follows_memory(*text) for text in texts)
