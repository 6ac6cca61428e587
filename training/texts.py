"""The sentences of untranslated documents, exactly as `translate` would give them to a strategy."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ..core.errors import InputError
from ..core.records import Sentence
from ..formats import Document, open_document, uses_by_format
from ..formats.folders import list_files
from ..formats.project_files import why_no_source
from ..pipeline.needs import Needs
from ..pipeline.plan import Plan
from ..pipeline.window import Item, Window
from ..storage.written_files import printable


class Texts:
    """A document, or a folder of them. A folder's files are opened one at a time."""

    def __init__(self, plan: Plan, path: Path, out: Path) -> None:
        self._plan, self._path, self._out = plan, path, out
        if not path.exists():
            raise InputError(f"There is no file or folder {printable(path)}. Correct --text.")
        self._single = None if path.is_dir() else self._open(path)
        if self._single:
            plan.workspace.note_unused(uses_by_format(self._single))

    def sentences(self, needs: Needs) -> list[Sentence]:
        """The distinct sentences that the memory lacks. `--limit` counts segments."""
        plan, found = self._plan, dict[Sentence, None]()
        segments = (text for document in self._documents() for text in document.segments())
        # How many there are is not known, so reading them takes no share of the progress.
        for texts in plan.workspace.windows(
            islice(segments, plan.settings.limit), 0, "", label="reading"
        ):
            found.update(dict.fromkeys(Window(plan, needs, list(map(Item, texts))).wanted()))
        return list(found)

    def _documents(self) -> Iterator[Document]:
        if self._single:
            yield self._single
            return
        plan, folder = self._plan, self._path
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
                plan.workspace.note(printable(f"Skipped {relative}. {reason}"))

    def _open(self, path: Path) -> Document:
        plan = self._plan
        document = open_document(path, plan.settings, plan.source, plan.target)
        for note in document.notes:
            plan.workspace.note(printable(note))
        return document
