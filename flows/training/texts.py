"""The sentences of untranslated documents, exactly as `translate` would give them to a strategy."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...core.errors import InputError
from ...core.records import DIRECT, Sentence, SentenceResult
from ...storage.documents import Document, open_document, unread_settings
from ...storage.documents.folders import list_files
from ...storage.documents.project_files import why_no_source
from ...storage.written_files import printable
from ..stages.job import Job
from ..stages.memory import Recall
from ..stages.windows import translate_window, windows


class Texts:
    """A document, or a folder of them. A folder's files are opened one at a time."""

    def __init__(self, job: Job, path: Path, out: Path) -> None:
        self._job, self._path, self._out = job, path, out
        if not path.exists():
            raise InputError(f"There is no file or folder {printable(path)}. Correct --text.")
        self._single = None if path.is_dir() else self._open(path)
        if self._single and (unread := unread_settings(self._single)):
            job.run.note(f"The format of {printable(path)} does not use: {', '.join(unread)}.")

    def sentences(self) -> list[Sentence]:
        """Each once, without those that the memory has. `--limit` counts segments."""
        job, found = self._job, dict[Sentence, None]()

        def collect(sentences: list[Sentence]) -> list[SentenceResult]:
            found.update(dict.fromkeys(sentences))
            return [SentenceResult(each.text, each.text, DIRECT) for each in sentences]

        segments = (text for document in self._documents() for text in document.segments())
        recall = Recall(job, job.settings.memory)
        for window in windows(islice(segments, job.settings.limit)):
            translate_window(job, collect, window, recall=recall, places_markup=False)
            job.run.flush()
        return list(found)

    def _documents(self) -> Iterator[Document]:
        if self._single:
            yield self._single
            return
        job, folder = self._job, self._path
        for path, unusable in list_files(folder, self._out, job.settings.input_format is not None):
            relative = path.relative_to(folder)
            reason = unusable or why_no_source(folder, relative, job.settings, job.source)
            try:
                document = None if reason else self._open(path)
            except InputError as error:
                document, reason = None, str(error)
            if document:
                yield document
            elif not path.name.startswith("."):
                job.run.note(printable(f"Skipped {relative}. {reason}"))

    def _open(self, path: Path) -> Document:
        job = self._job
        document = open_document(path, job.settings, job.source, job.target)
        for note in document.notes:
            job.run.note(printable(note))
        return document
