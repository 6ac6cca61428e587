"""Writing a folder run's outputs, but never over what someone else wrote or edited."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InputError
from .atomic import atomic_write
from .database import Database


@dataclass(frozen=True)
class Written:
    digest: bytes
    input: str
    made_from: bytes | None


def printable(name: object) -> str:
    """File names may hold bytes that are not text, which no table or JSON takes."""
    return os.fsencode(str(name)).decode("utf-8", "backslashreplace")


def digest_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


class WrittenFiles:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[str, list[Written]] = {}
        with database.connect(read_only=True) as connection:
            rows = connection.execute("SELECT path, digest, input, made_from FROM written_files")
            for path, *written in rows.fetchall():
                self._known.setdefault(path, []).append(Written(*written))

    def is_output_of(self, path: Path, folder: Path) -> bool:
        """Whether `path` was written as the translation of a file in `folder`."""
        versions = self._known.get(_key(path), [])
        return any(Path(written.input).is_relative_to(_key(folder)) for written in versions)

    def check(self, path: Path, input: Path) -> Written | None:
        """The record of writing `path`, or None if absent. Raises if we may not replace it."""
        if not os.path.lexists(path):
            return None
        versions = self._known.get(_key(path), []) if path.is_file() else []
        digest = digest_of(path) if versions else None
        written = next((written for written in versions if written.digest == digest), None)
        if written is None:
            why = (
                "was edited after it was written" if versions else "was not written by a folder run"
            )
        elif written.input != _key(input) and os.path.exists(written.input):
            why = f"is the translation of {written.input}"
        else:
            return written
        raise InputError(f"{path} {why}, so it is kept. Move it away to have it written anew.")

    def write(self, path: Path, content: BinaryIO, input: Path, made_from: bytes | None) -> None:
        """Put `content` at `path`, unless it is there already."""
        content.seek(0)
        digest = hashlib.file_digest(content, "sha256").digest()  # type: ignore[arg-type]
        content.seek(0)
        old, new = self.check(path, input), Written(digest, _key(input), made_from)
        # Record both versions first, so that after a kill neither looks like a user's edit.
        with self._database.transaction() as connection:
            connection.execute(
                "DELETE FROM written_files WHERE path = ? AND digest NOT IN (?, ?)",
                [_key(path), digest, old.digest if old else digest],
            )
            connection.execute(
                "INSERT OR REPLACE INTO written_files (path, digest, input, made_from) "
                "VALUES (?, ?, ?, ?)",
                [_key(path), digest, new.input, made_from],
            )
        if old is None or old.digest != digest:
            with atomic_write(path) as out:
                shutil.copyfileobj(content, out)
                self.check(path, input)  # Waiting for the database can take minutes.
        if old and old.digest != digest:
            with self._database.connect() as connection:
                connection.execute(
                    "DELETE FROM written_files WHERE path = ? AND digest <> ?", [_key(path), digest]
                )
        self._known[_key(path)] = [new]


def _key(path: Path) -> str:
    return printable(os.path.realpath(path))
