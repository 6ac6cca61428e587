"""Putting outputs in their places, without losing what anyone else wrote there."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, cast

from ..formats import Document
from ..pipeline.results import open_output
from ..storage.user_files import about_copy, replacing
from ..storage.written_files import Written, digest_of, path_key, printable
from ..text.spans import without_tokens
from .batches import Batch
from .edits import with_slots
from .scratch import Scratch
from .work import WRITTEN, Assignment, Work


@dataclass
class _Draft:
    """A whole output that is not in its place yet."""

    assignment: Assignment
    document: Document
    out: Path
    content: Scratch
    record: Written


def write_batch(work: Work, batch: Batch) -> None:
    """Give each translated document to its file, to its stream, or else to the caller."""
    drafts = []
    for assignment, document in batch.documents.items() if not work.run.settings.dry_run else []:
        translations = batch.translations(document.count)
        if assignment.out is None:
            assignment.document = _as_text(document, translations) if work.reads_files else None
        elif assignment.out_file:
            drafts.append(_draft(assignment, document, assignment.out_file, translations))
        else:
            with open_output(work.run, assignment.out) as out:
                document.write(translations, out)
    _write_drafts(work, drafts)


def _as_text(document: Document, translations: Iterable[str]) -> str:
    if document.is_binary:
        return "\n".join(map(without_tokens, translations))
    document.write(translations, whole := BytesIO())
    return whole.getvalue().decode(document.output_encoding)


def _draft(assignment: Assignment, document: Document, out: Path, texts: Iterable[str]) -> _Draft:
    content = Scratch()
    document.write(texts, cast(BinaryIO, content))
    content.flush()
    content.seek(0)
    digest = hashlib.file_digest(cast(Any, content), "sha256").digest()
    input = path_key(assignment.input) if assignment.input else ""
    record = Written(digest, input, assignment.made_from, ":".join(assignment.direction))
    return _Draft(assignment, document, out, content, record)


def _write_drafts(work: Work, drafts: list[_Draft]) -> None:
    records = {draft.out: work.written.versions(draft.out) for draft in drafts}
    # Both versions are recorded first, so that after a kill neither looks like someone's edit.
    work.written.record({draft.out: _with(records[draft.out], draft.record) for draft in drafts})
    for draft in drafts:
        report = draft.assignment.report
        with draft.content, work.this_file_only(report):
            _put_in_place(work, draft)
            records[draft.out] = [with_slots(draft.record, draft.document, draft.out)]
            report["status"] = WRITTEN
            work.run.log(f"Wrote {printable(draft.out)}: {draft.document.count:,} segments.")
    work.written.record(records)


def _with(versions: list[Written], new: Written) -> list[Written]:
    return versions if any(old.digest == new.digest for old in versions) else [*versions, new]


def _put_in_place(work: Work, draft: _Draft) -> None:
    assignment, out = draft.assignment, draft.out
    if os.path.exists(out) and digest_of(out) == draft.record.digest:
        return

    def tell(copy: Path) -> None:
        assignment.report["set_aside"] = printable(copy)
        work.run.note(about_copy(out, copy))

    on_copy = tell if assignment.may_set_aside else None
    with replacing(out, lambda digest: digest == assignment.replaceable, on_copy) as file:
        draft.content.seek(0)
        shutil.copyfileobj(draft.content, file)
