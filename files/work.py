"""What a run has to do. A file, a folder, text and a list all come down to assignments."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InputError
from ..core.languages import region_of
from ..core.records import Json, wording
from ..formats import Document
from ..memory.lookup import Memory
from ..pipeline.results import Translation
from ..pipeline.run import Run
from ..pipeline.translator import Translator
from ..pipeline.unread import uses_by_strategy
from ..storage.written_files import WrittenFiles, printable
from .arguments import GivenLanguages
from .assignment import SKIPPED, TO_WRITE, Assignment, new_report
from .keepers import DatabaseKeeper, Keeper
from .languages import check_translations


class Work:
    def __init__(
        self, run: Run, languages: GivenLanguages, folder: Path | None, overwrite: bool
    ) -> None:
        self.run, self.languages, self.folder, self.overwrite = run, languages, folder, overwrite
        self.assignments: list[Assignment] = []
        self.reports: list[Json] = []
        self.out_folders: dict[str, Path] = {}
        """The output folder of each target language."""
        self.keeper: Keeper = DatabaseKeeper(WrittenFiles(run.database, [], None))
        self.redoes = True
        """Whether the machine's translations are made again though their sources are the same."""
        self.typed: set[tuple[str, str]] = set()
        """See `follow_memory`."""
        self.reads_files = True
        """False for a string or a list."""
        self.anchors: dict[Path, frozenset[str]] = {}
        """For each of a folder's pages, the anchors in it that the others link to."""
        self.refused = 0
        self.unreadable: set[str] = set()
        """The names of the files that were refused for their format or content."""
        self.translator = Translator.within(run)
        self._is_prepared = False

    def assign(
        self,
        report: Json,
        source: str,
        spelling: str,
        input: Path | None,
        open: Callable[[], Document],
        out: Path | BinaryIO | None,
    ) -> None:
        """Refuses a direction that the settings cannot serve."""
        self.translator.prepare(source, report["target"], region_of(spelling))
        may_set_aside = self.overwrite or not self.folder
        self.assignments.append(
            Assignment(
                source,
                report["target"],
                spelling,
                input,
                open,
                out,
                report,
                may_set_aside,
                self.overwrite,
            )
        )

    def prepare(self) -> None:
        """Check each direction's plan, and warn of settings that the strategy reads in none."""
        if self._is_prepared:
            return
        self._is_prepared = True
        directions = dict.fromkeys((*one.direction, one.region) for one in self.assignments)
        prepared = (self.translator.prepare(*direction) for direction in directions)
        self.run.note_unused(use for one in prepared for use in uses_by_strategy(one))

    def new_report(self, name: object, spelling: str) -> Json:
        self.reports.append(report := new_report(name, self.languages.targets[spelling], spelling))
        return report

    def open(self, assignment: Assignment) -> Document:
        with self.reading(assignment.report):
            document = assignment.open()
        check_translations(document, assignment.target)
        return document

    def memory_for(self, assignment: Assignment) -> Memory | None:
        if not self.run.settings.memory:
            return None
        memory = self.run.library.memory(self.run.settings)
        regions = frozenset(one for code, one in self._regions if code == assignment.target)
        return memory.into(*assignment.direction, assignment.region, regions)

    def remembers(self, translation: str) -> bool:
        return wording(translation) in self._remembered

    @cached_property
    def _regions(self) -> set[tuple[str, str]]:
        return {(one.target, one.region) for one in self.assignments}

    @cached_property
    def _remembered(self) -> set[str]:
        settings = self.run.settings
        entries = self.run.library.memory(settings).entries if settings.memory else []
        return {wording(entry.translation) for entry in entries}

    def due(self) -> list[Assignment]:
        return [one for one in self.assignments if one.report["status"] == TO_WRITE]

    def due_files(self) -> list[tuple[Assignment, Path]]:
        return [(one, one.out_file) for one in self.due() if one.out_file]

    def result(self) -> Translation:
        summary = self.run.summary()
        kept = {one.spelling: one for one in self.assignments}
        targets = {
            typed: Translation(summary, one.segments, document=one.document)
            if (one := kept.get(typed))
            else Translation(summary)
            for typed in self.languages.targets
        }
        only = next(iter(targets.values())) if len(targets) == 1 else Translation(summary)
        return replace(only, targets=targets)

    @contextlib.contextmanager
    def reading(self, report: Json) -> Iterator[None]:
        try:
            yield
        except InputError:
            self.unreadable.add(report["file"])
            raise

    def skip(self, report: Json, reason: object) -> None:
        report.update(status=SKIPPED, reason=printable(reason))
        self.run.note(f"Skipped {report['file']}: {report['reason']}")

    @contextlib.contextmanager
    def this_file_only(self, report: Json) -> Iterator[None]:
        """A folder run goes on without a file that cannot be read or written."""
        try:
            yield
        except InputError as error:
            if not self.folder:
                raise
            self.skip(report, error)
            self.refused += 1
