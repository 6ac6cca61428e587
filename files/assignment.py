"""One input, one target and one output: the unit of a run's work."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ..core.languages import region_of
from ..core.records import Json, Segment
from ..formats import Document
from ..formats.language_tags import language_tag
from ..storage.atomic import is_stream
from ..storage.written_files import printable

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
    overwrites: bool = False
    """Whether that goes for a file with keys too, if it cannot be read and so cannot be filled."""
    digest: bytes | None = None
    """That of what stood at `out` when the run looked. None if nothing did."""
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

    @property
    def path(self) -> Path:
        assert self.out_file, "Only a file has a record."
        return self.out_file

    @property
    def tag(self) -> str:
        """The target as a lock file names it, however it was typed: `de`, `pt-BR`."""
        return language_tag(self.target, self.spelling)


def new_report(name: object, target: str, spelling: str) -> Json:
    report = {"file": printable(name), "target": target, "status": TO_WRITE, "reason": None}
    return report | ({"region": region} if (region := region_of(spelling)) else {})
