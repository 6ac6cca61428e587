"""Putting outputs in their places, without losing what anyone else wrote there."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, cast

from ..core.errors import RunFailed
from ..formats import Document
from ..storage.user_files import about_copy, replacing
from ..storage.written_files import Written, digest_of, path_key, printable
from .edits import with_slots
from .work import WRITTEN, Assignment, Work

_BYTES_IN_MEMORY = 1 << 20


class Draft:
    """A whole output that is not in its place yet."""

    def __init__(
        self, assignment: Assignment, document: Document, out: Path, translations: Iterable[str]
    ) -> None:
        self.assignment, self.document, self.out = assignment, document, out
        self.content = cast(BinaryIO, _Scratch(_BYTES_IN_MEMORY))
        document.write(translations, self.content)
        self.content.flush()
        self.content.seek(0)
        digest = hashlib.file_digest(cast(Any, self.content), "sha256").digest()
        input = path_key(assignment.input) if assignment.input else ""
        self.record = Written(digest, input, assignment.made_from, assignment.plan.direction)


def write_drafts(work: Work, drafts: list[Draft]) -> None:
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


def _put_in_place(work: Work, draft: Draft) -> None:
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


class _Scratch(tempfile.SpooledTemporaryFile[bytes]):
    """Says which disk is full. Translating goes on between its writes, and may fill another."""

    def write(self, s: Any) -> int:
        with self._explained():
            return super().write(s)

    def flush(self) -> None:
        with self._explained():
            super().flush()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with contextlib.suppress(OSError):
                self.close()
            raise RunFailed(
                f"Cannot write to the folder for temporary files: {error.strerror}. "
                "Free some space, or set TMPDIR to another folder, and run again."
            ) from None
