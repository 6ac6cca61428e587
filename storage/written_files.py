"""What runs wrote, so that they can tell their own files from people's work.

The records hold hashes and no text, so neither `forget` nor `prune` has to touch them.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

from ..core.errors import InputError
from . import bulk
from .database import Database

_HASH_BYTES = 8
ABOUT_A_RUN = "a run"
"""The `input` of details and summaries, which may lie among a folder's sources."""


@dataclass(frozen=True)
class Written:
    """One version of an output."""

    digest: bytes
    input: str
    made_from: bytes | None = None
    """A hash of the input and the settings. None where another run might do better."""
    direction: str | None = None
    slots: bytes | None = None
    """Only in older rows, in place of `segments`. See `slot_hashes`."""
    frame: bytes | None = None
    """Only in older rows: a hash of all that is not in a slot."""
    segments: str | None = None
    """From `pack_records`. None where the output is known only as a whole."""
    is_whole: bool = True
    """False once people's work has been merged into it, which no run could make again."""

    def slot_hashes(self) -> list[tuple[bytes, bytes]]:
        """For each slot, the hashes of its source and of its translation."""
        slots, size = self.slots or b"", _HASH_BYTES
        starts = range(0, len(slots), 2 * size)
        return [(slots[at : at + size], slots[at + size : at + 2 * size]) for at in starts]


_COLUMNS = [field.name for field in fields(Written)]


def printable(name: object) -> str:
    """A file's name with invalid bytes escaped, so that tables and JSON can hold it."""
    return os.fsencode(str(name)).decode("utf-8", "backslashreplace")


def path_key(path: Path) -> str:
    return printable(os.path.realpath(path))


def digest_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def text_hash(text: str) -> bytes:
    """A short hash. It is MD5, so that the database can compute it too."""
    return hashlib.md5(text.encode(), usedforsecurity=False).digest()[:_HASH_BYTES]


def translation_hash(text: str) -> bytes:
    """A hash that ignores the wrapping and padding that editors add, but not no-break spaces."""
    return text_hash(re.sub(r"[ \t\r\n]+", " ", text.strip()))


class WrittenFiles:
    """The records of the outputs `paths`, and of all that were made from a file in `folder`."""

    def __init__(self, database: Database, paths: Sequence[Path], folder: Path | None) -> None:
        self._database = database
        self._inputs = folder and os.path.join(path_key(folder), "")
        self.key = cache(path_key)
        """Gives a path's key. It is cached, since resolving links is slow."""
        self._known: dict[str, list[Written]] = {}
        rows = database.read(
            f"SELECT path, {', '.join(_COLUMNS)} FROM written_files "
            "WHERE path IN (FROM batch) OR starts_with(input, ?)",
            self._inputs,
            path=list(map(self.key, paths)),
        )
        for path, *written in rows:
            self._known.setdefault(path, []).append(Written(*written))

    def versions(self, path: Path) -> list[Written]:
        """The file's records. It has two if a run was killed while replacing it."""
        return self._known.get(self.key(path), [])

    def unchanged(self, path: Path) -> Written | None:
        """The record of the file, if it stands there as it was written."""
        if not (versions := self.versions(path)) or not os.path.isfile(path):
            return None
        digest = digest_of(path)
        return next((one for one in versions if one.digest == digest and one.is_whole), None)

    def from_the_folder(self) -> Iterator[tuple[str, str]]:
        """The keys of each output that was made from a file in the folder, and of that file."""
        for path, versions in self._known.items():
            if self._inputs and versions and versions[-1].input.startswith(self._inputs):
                yield path, versions[-1].input

    def record(self, changes: Mapping[Path, list[Written]]) -> None:
        """Give each path exactly these versions."""
        by_key = {self.key(path): versions for path, versions in changes.items()}
        if all(self._known.get(key, []) == versions for key, versions in by_key.items()):
            return
        rows = [{"path": key} | vars(one) for key, own in by_key.items() for one in own]
        with self._database.transaction() as connection:
            with bulk.batch(connection, path=list(by_key)):
                connection.execute("DELETE FROM written_files WHERE path IN (FROM batch)")
            columns = {name: [row[name] for row in rows] for name in ("path", *_COLUMNS)}
            bulk.insert(connection, "written_files", columns, {})
        self._known |= by_key
