"""What a run has to do. A file, a folder, text and a list all come down to assignments."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InputError
from ..core.languages import region_of
from ..core.records import Json, Segment
from ..formats import Document
from ..pipeline.results import Translation
from ..pipeline.run import Run
from ..pipeline.translator import Translator
from ..pipeline.unread import uses_by_strategy
from ..storage.atomic import is_stream
from ..storage.written_files import WrittenFiles, printable
from .arguments import GivenLanguages

TO_WRITE, WRITTEN, UP_TO_DATE, SKIPPED = "to write", "written", "up to date", "skipped"


@dataclass(eq=False)
class Assignment:
    """One input, to be translated into one target."""

    source: str
    target: str
    spelling: str
    """The target as it was typed."""
    input: Path | None
    open: Callable[[], Document]
    """A folder's file is read only when its turn comes."""
    out: Path | BinaryIO | None
    """With None, nothing is written, and the segments are kept for the result."""
    report: Json
    """Its entry under `files` in the summary."""
    may_set_aside: bool
    """Whether someone's work at `out` is copied and replaced, rather than left in place."""
    replaceable: bytes | None = None
    """The digest of what stands at `out`, if nothing would be lost with it."""
    made_from: bytes | None = None
    segments: list[Segment] = field(default_factory=list)
    document: str | None = None
    """Without `out`: the file that would have been written, or a binary file's words."""

    @property
    def name(self) -> str:
        return self.report["file"]

    @property
    def direction(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def region(self) -> str:
        return region_of(self.spelling)

    @cached_property
    def out_file(self) -> Path | None:
        """`out`, unless it is a stream, a pipe or a device."""
        return self.out if isinstance(self.out, Path) and not is_stream(self.out) else None


class Work:
    def __init__(
        self, run: Run, languages: GivenLanguages, folder: Path | None, overwrite: bool
    ) -> None:
        self.run, self.languages, self.folder, self.overwrite = run, languages, folder, overwrite
        self.assignments: list[Assignment] = []
        self.reports: list[Json] = []
        self.out_folders: dict[str, Path] = {}
        """The output folder of each target language."""
        self.written = WrittenFiles(run.database, [], None)
        self.reads_files = True
        self.anchors: dict[Path, frozenset[str]] = {}
        """For each of a folder's pages, the anchors in it that the others link to."""
        """False for a string or a list."""
        self.refused = 0
        self.unreadable: set[str] = set()
        """The names of the files that were refused for their format or content."""
        self.translator = Translator.within(run)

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
            Assignment(source, report["target"], spelling, input, open, out, report, may_set_aside)
        )

    def note_unused(self) -> None:
        """Warn of each setting that the strategy reads in none of the directions."""
        directions = dict.fromkeys((*one.direction, one.region) for one in self.assignments)
        prepared = (self.translator.prepare(*direction) for direction in directions)
        self.run.note_unused(use for one in prepared for use in uses_by_strategy(one))

    def new_report(self, name: object, spelling: str) -> Json:
        target, region = self.languages.targets[spelling], region_of(spelling)
        report = {"file": printable(name), "target": target, "status": TO_WRITE, "reason": None}
        report |= {"region": region} if region else {}
        self.reports.append(report)
        return report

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
