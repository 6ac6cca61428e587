"""Translating the assignments, small files together, since a window's cost is mostly fixed."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from ..core.records import MEMORY, Json, Segment
from ..formats import Document, Reviewed
from ..pipeline import translator as windows
from ..pipeline.results import open_output, with_details
from ..storage.atomic import check_writable
from ..storage.written_files import printable
from ..text.inline import without_tokens
from .drafts import Draft
from .languages import check_translations, doubt_about_source
from .work import Assignment, Work

# Each keeps its input and its draft open until the batch is written.
_MOST_FILES = 256
# Another run might translate a segment with one of these flags better.
_FAULTS = frozenset({"failed", "llm_fallback"})

Batch = dict[Assignment, Document]
"""Assignments in one direction, each with its input."""


def batches(work: Work) -> Iterator[Batch]:
    writable: set[Path] = set()
    for plan in dict.fromkeys(assignment.plan for assignment in work.due()):
        batch: Batch = {}
        count = 0
        for assignment in [one for one in work.due() if one.plan is plan]:
            with work.this_file_only(assignment.report):
                # A new file beside one that could be written needs no check of its own.
                if (out := assignment.out_file) and (out.parent not in writable or out.exists()):
                    check_writable(out)
                    writable.add(out.parent)
                batch[assignment] = document = _open(work, assignment)
                count += document.count
            if count >= windows.WINDOW_SEGMENTS or len(batch) == _MOST_FILES:
                yield batch
                batch, count = {}, 0
        if batch:
            yield batch


def progress_of(work: Work) -> Callable[[Batch], contextlib.AbstractContextManager[None]]:
    """Gives each batch its part of the run, by the size of its files."""
    sizes = {assignment: _size(assignment.input) for assignment in work.due()}
    total, done = sum(sizes.values()), 0

    def part_for(batch: Batch) -> contextlib.AbstractContextManager[None]:
        nonlocal done
        first, start, done = next(iter(batch)), done + 1, done + len(batch)
        which = f"file {start}" if start == done else f"files {start}–{done}"
        more = f" and {len(batch) - 1} more" if len(batch) > 1 else ""
        words = [f"{which} of {len(sizes)}: {first.name}{more}"] if work.folder else []
        words += [f"into {first.plan.target}"] if len(work.languages.targets) > 1 else []
        return work.run.progress.part(sum(sizes[one] for one in batch), total, " ".join(words))

    return part_for


def translate_batch(work: Work, batch: Batch, details: BinaryIO | None) -> list[Draft]:
    """Streams are written at once, and segments without an output are kept. Files get a draft."""
    first = next(iter(batch))
    items = (item for one, document in batch.items() for item in _items(work, one, document))
    count = sum(document.count for document in batch.values())
    stream = windows.translate_items(first.plan, first.strategy, items, count)
    drafts = []
    for assignment, document in batch.items():
        segments = with_details(islice(stream, document.count), details, _whose(work, assignment))
        translations = _translations(assignment, segments)
        if work.run.settings.dry_run:
            for _ in segments:  # It writes nothing, but counts everything.
                pass
        elif assignment.out is None:
            assignment.segments = list(segments)
            if work.reads_files:
                assignment.document = _as_text(
                    document, _translations(assignment, assignment.segments)
                )
        elif assignment.out_file:
            drafts.append(Draft(assignment, document, assignment.out_file, translations))
        else:
            with open_output(work.run, assignment.out) as out:
                document.write(translations, out)
    return drafts


def _as_text(document: Document, translations: Iterable[str]) -> str:
    if document.is_binary:
        return "\n".join(map(without_tokens, translations))
    document.write(translations, whole := BytesIO())
    return whole.getvalue().decode(document.output_encoding)


def _open(work: Work, assignment: Assignment) -> Document:
    with work.reading(assignment.report):
        document = assignment.open()
    check_translations(document, assignment.plan.target)
    for note in [*document.notes, doubt_about_source(document, assignment.plan.source)]:
        if note:
            work.run.note(printable(note))
    return document


def _size(path: Path | None) -> int:
    return 1 + (os.path.getsize(path) if path and os.path.isfile(path) else 0)


def _items(work: Work, assignment: Assignment, document: Document) -> Iterator[windows.Item]:
    system = assignment.name if work.folder else work.run.settings.strategy
    for position, (text, key) in enumerate(zip(document.segments(), document.keys(), strict=True)):
        yield windows.Item(text, system, position, key, file=assignment.name)


def _whose(work: Work, assignment: Assignment) -> Json:
    """The fields that tell this assignment's rows of `--details` from the others'."""
    file = {"file": assignment.name} if work.folder else {}
    return file | ({"target": assignment.plan.target} if len(work.languages.targets) > 1 else {})


def _translations(assignment: Assignment, segments: Iterable[Segment]) -> Iterator[str]:
    for segment in segments:
        if not _FAULTS.isdisjoint(segment.flags):
            assignment.made_from = None
        is_remembered = {sentence.chosen for sentence in segment.sentences} == {MEMORY}
        yield Reviewed(segment.translation) if is_remembered else segment.translation
