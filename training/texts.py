"""The sentences of untranslated documents, exactly as `translate` would give them to a strategy."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ..core.errors import InputError
from ..core.records import DIRECT, Sentence, SentenceResult
from ..formats import Document, open_document, unread_settings
from ..formats.folders import list_files
from ..formats.project_files import why_no_source
from ..pipeline.plan import Plan
from ..pipeline.recall import Recall
from ..pipeline.translator import translate_window, windows
from ..storage.written_files import printable


class Texts:
    """A document, or a folder of them. A folder's files are opened one at a time."""

    def __init__(self, plan: Plan, path: Path, out: Path) -> None:
        self._job, self._path, self._out = plan, path, out
        if not path.exists():
            raise InputError(f"There is no file or folder {printable(path)}. Correct --text.")
        self._single = None if path.is_dir() else self._open(path)
        if self._single and (unread := unread_settings(self._single)):
            plan.run.note(f"The format of {printable(path)} does not use: {', '.join(unread)}.")

    def sentences(self) -> list[Sentence]:
        """Each once, without those that the memory has. `--limit` counts segments."""
        plan, found = self._job, dict[Sentence, None]()

        def collect(sentences: list[Sentence]) -> list[SentenceResult]:
            found.update(dict.fromkeys(sentences))
            return [SentenceResult(each.text, each.text, DIRECT) for each in sentences]

        segments = (text for document in self._documents() for text in document.segments())
        recall = Recall(plan, plan.settings.memory)
        for window in windows(islice(segments, plan.settings.limit)):
            translate_window(plan, collect, window, recall=recall, places_markup=False)
            plan.run.flush()
        return list(found)

    def _documents(self) -> Iterator[Document]:
        if self._single:
            yield self._single
            return
        plan, folder = self._job, self._path
        for path, unusable in list_files(folder, self._out, plan.settings.input_format is not None):
            relative = path.relative_to(folder)
            reason = unusable or why_no_source(folder, relative, plan.settings, plan.source)
            try:
                document = None if reason else self._open(path)
            except InputError as error:
                document, reason = None, str(error)
            if document:
                yield document
            elif not path.name.startswith("."):
                plan.run.note(printable(f"Skipped {relative}. {reason}"))

    def _open(self, path: Path) -> Document:
        plan = self._job
        document = open_document(path, plan.settings, plan.source, plan.target)
        for note in document.notes:
            plan.run.note(printable(note))
        return document
