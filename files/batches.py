"""Reading the inputs in batches. Small files go together, since a window's cost is mostly fixed."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from itertools import chain, islice, repeat
from pathlib import Path
from typing import BinaryIO, Self

from ..core.records import MEMORY, Segment
from ..formats import Document, Reviewed
from ..pipeline import workspace
from ..pipeline.results import write_details
from ..pipeline.window import Item
from ..storage.atomic import check_writable
from ..storage.written_files import printable
from .languages import check_translations, doubt_about_source
from .scratch import Scratch
from .work import Assignment, Work

# Each keeps its input and its draft open until the batch is written.
_MOST_FILES = 256
# Another run might translate a segment with one of these flags better.
_FAULTS = frozenset({"failed", "llm_fallback"})


class Batch:
    """Documents in one direction, and their translations until those are written.

    The translations wait in a temporary file, so that memory does not grow with a text file.
    """

    def __init__(
        self, work: Work, documents: dict[Assignment, Document], details: BinaryIO | None
    ) -> None:
        self._work, self.documents, self._details = work, documents, details
        first = next(iter(documents))
        self.direction, self.region = first.direction, first.region
        self.count = sum(document.count for document in documents.values())
        self._owners = chain.from_iterable(repeat(one, d.count) for one, d in documents.items())
        self._kept = Scratch()
        self._read_back = self._lines()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._kept.close()

    def items(self) -> Iterator[Item]:
        system = self._work.run.settings.strategy
        for assignment, document in self.documents.items():
            segments = zip(document.slots(), document.keys(), strict=True)
            for position, (slot, key) in enumerate(segments):
                item = Item(slot.text, system, position, key, file=assignment.name)
                yield item._replace(context=slot.context, note=slot.note)

    def keep(self, segment: Segment) -> None:
        """Take the translation of the next item."""
        work, assignment = self._work, next(self._owners)
        if work.run.settings.dry_run:
            return
        whose = {"file": assignment.name} if work.folder else {}
        whose |= {"target": assignment.target} if len(work.languages.targets) > 1 else {}
        write_details(self._details, segment, whose)
        if not _FAULTS.isdisjoint(segment.flags):
            assignment.made_from = None
        if assignment.out is None:
            assignment.segments.append(segment)
        is_remembered = {sentence.chosen for sentence in segment.sentences} == {MEMORY}
        translation = segment.hidden_translation or segment.translation
        self._kept.write(json.dumps([translation, is_remembered]).encode() + b"\n")

    def translations(self, count: int) -> Iterator[str]:
        """The next `count` translations, once all have been kept."""
        return islice(self._read_back, count)

    def _lines(self) -> Iterator[str]:
        self._kept.flush()
        self._kept.seek(0)
        for text, is_remembered in map(json.loads, self._kept):
            yield Reviewed(text) if is_remembered else text


def read_batches(work: Work, details: BinaryIO | None) -> Iterator[Batch]:
    writable: set[Path] = set()
    for alike in dict.fromkeys((one.direction, one.region) for one in work.due()):
        documents: dict[Assignment, Document] = {}
        count = 0
        for assignment in [one for one in work.due() if (one.direction, one.region) == alike]:
            with work.this_file_only(assignment.report):
                # A new file beside one that could be written needs no check of its own.
                if (out := assignment.out_file) and (out.parent not in writable or out.exists()):
                    check_writable(out)
                    writable.add(out.parent)
                documents[assignment] = document = _open(work, assignment)
                count += document.count
            if count >= workspace.WINDOW_SEGMENTS or len(documents) == _MOST_FILES:
                yield Batch(work, documents, details)
                documents, count = {}, 0
        if documents:
            yield Batch(work, documents, details)


def progress_of(work: Work) -> Callable[[Batch], contextlib.AbstractContextManager[None]]:
    """Gives each batch its part of the run, by the size of its files."""
    sizes = {assignment: _size(assignment.input) for assignment in work.due()}
    total, done = sum(sizes.values()), 0

    def part_for(batch: Batch) -> contextlib.AbstractContextManager[None]:
        nonlocal done
        first, *others = batch.documents
        start, done = done + 1, done + len(batch.documents)
        which = f"file {start}" if start == done else f"files {start}–{done}"
        more = f" and {len(others)} more" if others else ""
        words = [f"{which} of {len(sizes)}: {first.name}{more}"] if work.folder else []
        words += [f"into {first.target}"] if len(work.languages.targets) > 1 else []
        size = sum(sizes[one] for one in batch.documents)
        return work.run.progress.part(size, total, " ".join(words))

    return part_for


def _open(work: Work, assignment: Assignment) -> Document:
    with work.reading(assignment.report):
        document = assignment.open()
    check_translations(document, assignment.target)
    for note in [*document.notes, doubt_about_source(document, assignment.source)]:
        if note:
            work.run.note(printable(note))
    return document


def _size(path: Path | None) -> int:
    return 1 + (os.path.getsize(path) if path and os.path.isfile(path) else 0)
