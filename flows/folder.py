"""Translate each file of a folder into the same place under another."""

import contextlib
import hashlib
import json
import logging
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InputError
from ..core.languages import resolve_language
from ..core.records import Json, Segment
from ..runtime.run import Run
from ..storage.atomic import check_writable
from ..storage.documents import open_document
from ..storage.documents.folders import list_files, matches
from ..storage.written_files import WrittenFiles, digest_of, printable
from .stages.freshness import file_recipe
from .stages.job import Job
from .stages.windows import write_document
from .strategies import prepare_strategy

logger = logging.getLogger("pivotmt")


def check_out_folder(folder: Path, out: Path | None) -> Path:
    if out is None:
        raise InputError(f"{folder} is a folder. Name another for its translations with --out.")
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file, but a folder's translations need a folder.")
    if out.resolve() == folder.resolve():
        raise InputError(f"--out {out} is the input folder. Name another; it may be inside it.")
    check_writable(out / ".pivotmt")
    return out


class FolderWork:
    """The summary's `files` says of each file whether it was written, up to date or skipped."""

    def __init__(
        self,
        run: Run,
        folder: Path,
        out: Path,
        source: str,
        target: str,
        own_files: Iterable[Path | None],
    ) -> None:
        self.run, self.settings = run, run.settings
        self.folder, self.out, self.source, self.target = folder, out, source, target
        self.own_files = {path.resolve() for path in own_files if path}
        self.globs = {
            pattern: resolve_language(language)
            for pattern, language in self.settings.source_languages.items()
        }
        self.files = dict(list_files(folder, out, self.settings.input_format is not None))
        languages = {self._language(path) for path, reason in self.files.items() if not reason}
        self.jobs = {
            language: Job(run, self.settings, language, target)
            for language in sorted(languages - {target})
        }
        self.strategies = {language: prepare_strategy(job) for language, job in self.jobs.items()}
        self.written = WrittenFiles(run.database)
        self.report: list[Json] = run.extras.setdefault("files", [])

    @cached_property
    def recipes(self) -> dict[str, bytes]:
        return {language: file_recipe(job) for language, job in self.jobs.items()}

    def translate(self, details: BinaryIO | None) -> list[Segment]:
        """It gives no segments, since all went to files."""
        for pattern in self.globs:
            if not any(matches(self._relative(path), pattern) for path in self.files):
                self.run.note(f"No file matches {pattern!r} of source_languages.")
        refused = 0
        for path in self.files:
            status, reason = "skipped", self._passed_over(path)
            if reason is None:
                try:
                    status = self._translate(path, details)
                except _Refused as error:
                    reason, refused = printable(error), refused + 1
            name = printable(self._relative(path).as_posix())
            self.report.append({"file": name, "status": status, "reason": reason})
            if reason:
                self.run.note(f"Skipped {name}: {reason}")
        counts = Counter(entry["status"] for entry in self.report)
        logger.info("Files: %s.", ", ".join(f"{n} {key}" for key, n in counts.items()) or "none")
        if refused and self.settings.strict:
            self.run.verdict = self.run.verdict or (
                f"{refused} of the files could not be read or written, and --strict is on."
            )
        return []

    def _translate(self, path: Path, details: BinaryIO | None) -> str:
        job, output = self.jobs[self._language(path)], self.out / self._relative(path)
        recipe = self.recipes[job.source]
        with _this_file_only():
            made_from = hashlib.sha256(recipe + digest_of(path)).digest()
            old = self.written.check(output, path)
            # These three are answered from the segments, which the cache gives again.
            revisit = details or self.settings.strict or self.settings.refresh_models
            if old and old.made_from == made_from and not revisit:
                return "up to date"
            check_writable(output)
            document = open_document(path, self.settings, job.source)
        for note in document.notes:
            self.run.note(printable(note))
        name, faults = printable(self._relative(path).as_posix()), self._faults()
        with tempfile.TemporaryFile() as draft, tempfile.TemporaryFile() as lines:
            strategy = self.strategies[job.source]
            write_document(job, strategy, document, draft, details and lines, system=name)
            if self.settings.dry_run:
                return "to write"
            with _this_file_only():
                is_final = self._faults() == faults
                self.written.write(output, draft, path, made_from if is_final else None)
            if details:
                lines.seek(0)
                opening = f'{{"file": {json.dumps(name)}, '.encode()
                details.writelines(opening + line.removeprefix(b"{") for line in lines)
        return "written"

    def _passed_over(self, path: Path) -> str | None:
        if reason := self.files[path]:
            return reason
        if {path.resolve(), (self.out / self._relative(path)).resolve()} & self.own_files:
            return "It, or its translation, would be the file of --details or --summary."
        if self.written.is_output_of(path, self.folder):
            return "It is a translation that an earlier run wrote."
        if self._language(path) == self.target:
            return f"It is in {self.target} already."
        return None

    def _faults(self) -> int:
        """Segments so far that another run might translate better."""
        return self.run.flags["failed"] + self.run.flags["llm_fallback"]

    def _language(self, path: Path) -> str:
        relative = self._relative(path)
        named = (language for glob, language in self.globs.items() if matches(relative, glob))
        return next(named, self.source)

    def _relative(self, path: Path) -> Path:
        return path.relative_to(self.folder)


class _Refused(Exception):
    """One file cannot be read or written. Bad settings, by contrast, end the run."""


@contextlib.contextmanager
def _this_file_only() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise _Refused(str(error)) from error
