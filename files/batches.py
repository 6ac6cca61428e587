"""Reading the inputs in batches. Small files go together, since a window's cost is mostly fixed."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from itertools import chain, islice, repeat
from pathlib import Path
from typing import BinaryIO, Self

from ..core.records import FAULTS, MEMORY, Segment
from ..formats import Document, Reviewed
from ..formats.items import ItemsDocument
from ..formats.outputs import LAYOUT
from ..formats.tables.columns import list_names
from ..pipeline import workspace
from ..pipeline.results import write_details
from ..pipeline.window import Item
from ..storage.atomic import check_writable
from ..storage.records import MACHINE
from ..storage.written_files import printable
from .assignment import UP_TO_DATE, Assignment
from .languages import check_translations, doubt_about_source
from .merge import BROKEN, Merge
from .remembering import follow_memory
from .scratch import Scratch
from .updates import Update, compare, look_at_output
from .work import Work

# Each keeps its input and its draft open until the batch is written.
_MOST_FILES = 256
_MOST_NOTES = 20


class Batch:
    """Documents in one direction, and their translations until those are written.

    The translations wait in a temporary file, so that memory does not grow with a text file.
    """

    def __init__(
        self,
        work: Work,
        documents: dict[Assignment, Document],
        updates: dict[Assignment, Update],
        details: BinaryIO | None,
    ) -> None:
        self._work, self.documents, self._details = work, documents, details
        self.updates = updates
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
        if not FAULTS.isdisjoint(segment.flags):
            assignment.made_from = None
        if assignment.out is None:
            assignment.segments.append(segment)
        is_remembered = {sentence.chosen for sentence in segment.sentences} == {MEMORY}
        if update := self.updates.get(assignment):
            update.take(segment.flags, is_remembered)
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
        updates: dict[Assignment, Update] = {}
        count = 0
        for assignment in [one for one in work.due() if (one.direction, one.region) == alike]:
            with work.this_file_only(assignment.report):
                # A new file beside one that could be written needs no check of its own.
                if (out := assignment.out_file) and (out.parent not in writable or out.exists()):
                    check_writable(out)
                    writable.add(out.parent)
                document, update = _open(work, assignment)
                if update and not update.filling and work.run.settings.dry_run:
                    assignment.report["status"] = UP_TO_DATE
                documents[assignment] = document
                updates |= {assignment: update} if update else {}
                count += document.count
            if count >= workspace.WINDOW_SEGMENTS or len(documents) == _MOST_FILES:
                yield Batch(work, documents, updates, details)
                documents, updates, count = {}, {}, 0
        if documents:
            yield Batch(work, documents, updates, details)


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


def _open(work: Work, assignment: Assignment) -> tuple[Document, Update | None]:
    """What is to be translated. Of an output that has a record, that may be little or nothing."""
    document, update = work.open(assignment), None
    if assignment.out_file and (update := _update(work, assignment, document)):
        document = update.filling or ItemsDocument([])
    for note in [*document.notes, doubt_about_source(document, assignment.source)]:
        if note:
            work.run.note(printable(note))
    return document, update


def _update(work: Work, assignment: Assignment, document: Document) -> Update | None:
    look_at_output(assignment)
    if (merge := compare(work.keeper, assignment, document)) is None:
        return None
    check_translations(merge.output.document, assignment.target)
    if (memory := work.memory_for(assignment)) is not None:
        follow_memory(merge, memory, work.typed)
    if work.redoes:
        merge.redo(key for key, one in merge.kept.items() if one.whose == MACHINE and key != LAYOUT)
    _report(work, assignment, merge)
    return Update(merge, memory, checks_machine=work.keeper.is_shared)


def _report(work: Work, assignment: Assignment, merge: Merge) -> None:
    out, output = printable(assignment.path), merge.output
    if output.is_earlier_version:
        work.run.note(
            f"{out} lacked paragraphs, as after a merge or a checkout, so they are put back. "
            "If someone had deleted them, delete them once more."
        )
    recorded = {one[:3] for one in merge.records} if output.deleted else ()
    if deleted := [key for key in output.deleted if merge.origins[key][:3] not in recorded]:
        names = list_names([output.units[key].name for key in deleted])
        work.run.note(
            f"Someone has deleted these from {out}, so they stay out: its source's {names}."
        )
    if merge.removed:
        assignment.report["removed"] = merge.removed
        work.run.note(
            f"{out} keeps people's translations whose source is gone. Delete those that are no "
            f"longer needed: {list_names(merge.removed)}."
        )
    if merge.dropped and merge.output.has_keys:
        assignment.report["dropped"] = gone = sorted(merge.dropped - set(merge.moved.values()))
        if gone:
            work.run.note(f"{out} loses the keys that its source has lost: {list_names(gone)}.")
    broken = [key for key in merge.kept if merge.problems(key)]
    for key in broken[:_MOST_NOTES]:
        name, problems = merge.output.units[key].name, " and ".join(merge.problems(key))
        work.run.note(f"{out}, {name}: the translation {problems}.")
    work.run.flags.update([BROKEN] * len(broken))


def _size(path: Path | None) -> int:
    return 1 + (os.path.getsize(path) if path and os.path.isfile(path) else 0)
