"""`pivotmt.lock`: the records of a repository's outputs, as text that git can merge.

Each line stands alone, with its file and language. So both sides of a merge can simply be kept,
with or without git's markers: of two lines for one key, the one that fits the output counts.
"""

import csv
import io
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..core.errors import InputError, RunFailed
from .atomic import atomic_write
from .records import Record, field, text_of

FORMAT = 1
_HEADER = (
    f"# pivotmt lock, format {FORMAT}. `pivotmt sync` writes it. Commit it with the translations.\n"
    "# file, language, key, source's hash, translation's hash, whose, flags, memory's hash\n"
)
_STATED_FORMAT = re.compile(r"^# pivotmt lock, format (\d+)", re.MULTILINE)
_NO_RECORD = ("#", "<<<<<<<", "=======", ">>>>>>>", "|||||||")
_MOST_COMMITS = 30


class LockFile:
    def __init__(self, path: Path) -> None:
        self.path, self._folder = path, os.path.realpath(path.absolute().parent)
        self.replaced = path.with_suffix(".replaced.csv")
        self._text = self._read()
        lines = self._text.split("\n")
        if lines[-1].count("\t") < 7:  # A killed run may have left half a line.
            lines.pop()
        self._lines = _by_output(lines)
        if not all(language for _, language in self._lines):
            raise InputError(f"{path} has a line without its tabs. Restore the file from git.")

    def records(self, output: Path, language: str) -> list[Record]:
        lines = self._lines.get(self._key(output, language), [])
        try:
            return [Record.parse(line) for line in lines]
        except ValueError:
            raise InputError(
                f"{self.path} has a damaged line for {output}. Restore the file from git."
            ) from None

    def records_in_git(self, output: Path, language: str) -> Iterator[Record]:
        """Those of recent commits. A revert, or a conflict settled for one side, drops records."""
        for line in self._lines_in_git.get(self._key(output, language), []):
            with suppress(ValueError):
                yield Record.parse(line)

    @cached_property
    def _lines_in_git(self) -> dict[tuple[str, str], list[str]]:
        command = ["git", "log", "--all", "--full-history", f"-{_MOST_COMMITS}", "--format=", "-U0"]
        command += ["--text", "--no-textconv", "--no-color", "--", self.path.name]
        try:
            patch = subprocess.run(command, cwd=self._folder, capture_output=True).stdout
        except OSError:  # Git is not installed.
            return {}
        lines = patch.decode(errors="replace").replace("\r\n", "\n").split("\n")
        return _by_output(dict.fromkeys(line[1:] for line in lines if line.startswith(("+", "-"))))

    def announce(self, output: Path, language: str, records: Iterable[Record]) -> None:
        """Add records before their output is written, so that a kill leaves neither unknown."""
        key = self._key(output, language)
        known = set(own := self._lines.setdefault(key, []))
        new = [line for line in map(Record.line, records) if line not in known]
        own += new
        if not self._text.endswith("\n"):
            self.save()
        elif new:
            text = "".join("\t".join((*key, line)) + "\n" for line in new)
            self._append(self.path, text)
            self._text += text

    def replace(self, output: Path, language: str, records: Iterable[Record]) -> None:
        self._lines[self._key(output, language)] = [record.line() for record in records]

    def outputs(self) -> list[tuple[Path, str]]:
        """Each `real` path that has records, with their language."""
        paths = ((os.path.join(self._folder, text_of(file)), tag) for file, tag in self._lines)
        return [(Path(os.path.normpath(path)), tag) for path, tag in paths]

    def save(self) -> None:
        """Write it in order, unless no byte would change."""
        text = _HEADER + "".join(
            f"{file}\t{language}\t{line}\n"
            for (file, language), lines in sorted(self._lines.items())
            for line in lines
        )
        if text != self._text:
            with atomic_write(self.path) as out:
                out.write(text.encode())
            self._text = text

    def keep_replaced(self, output: Path, texts: Sequence[tuple[str, str]]) -> Path:
        """Keep people's translations that a run replaces, each with its key. Gives the file."""
        path = self.replaced
        rows = [] if path.exists() else [("file", "key", "translation")]
        rows += [(self.name_of(output), *text) for text in texts]
        # A spreadsheet would run a cell that looks like a formula.
        safe = ([re.sub(r"\A(?=\s*[-+=@])", "'", cell) for cell in row] for row in rows)
        csv.writer(table := io.StringIO(), lineterminator="\n").writerows(safe)
        self._append(path, table.getvalue())
        return path

    def name_of(self, output: Path) -> str:
        """A file's path from the lock's folder, as on any system."""
        return Path(os.path.relpath(self.real(output), self._folder)).as_posix()

    @staticmethod
    def real(output: Path) -> Path:
        return Path(os.path.realpath(output.absolute().parent), output.name)

    def _key(self, output: Path, language: str) -> tuple[str, str]:
        return field(self.name_of(output)), language

    def _read(self) -> str:
        try:
            text = self.path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            return ""
        except (OSError, UnicodeDecodeError) as error:
            reason = getattr(error, "strerror", "it is not UTF-8")
            raise InputError(f"Cannot read {self.path}: {reason}.") from None
        formats = [int(number) for number in _STATED_FORMAT.findall(text)]
        if text.strip() and not formats:
            raise InputError(f"{self.path} is no lock file of pivotmt. Name another with --lock.")
        if max(formats, default=FORMAT) > FORMAT:
            raise InputError(f"{self.path} was written by a later pivotmt. Upgrade yours.")
        return text if formats else ""

    def _append(self, path: Path, text: str) -> None:
        try:
            with path.open("ab") as file:
                file.write(text.encode(errors="backslashreplace"))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise RunFailed(f"Cannot write {path}: {error.strerror}.") from None


def _by_output(lines: Iterable[str]) -> dict[tuple[str, str], list[str]]:
    records: dict[tuple[str, str], list[str]] = {}
    for line in lines:
        if (line := line.rstrip()) and not line.startswith(_NO_RECORD):
            file, _, rest = line.partition("\t")
            language, _, record = rest.partition("\t")
            records.setdefault((file, language), []).append(record)
    return records
