"""The one door for a command's outputs, so that nobody's file is lost.

Before any long work, `Protected` refuses an output that is one of the run's inputs. At the end,
`replacing` copies aside whatever stands in the output's place, unless we wrote it just so.
"""

import itertools
import logging
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InputError
from .atomic import atomic_write, is_stream
from .database import Database
from .written_files import Written, WrittenFiles, digest_of, printable

Note = Callable[[str], None]

logger = logging.getLogger("pivotmt")


class Protected:
    """Files that no output may replace, under any name or link."""

    def __init__(self) -> None:
        self._roles: dict[object, str] = {}

    def add(self, paths: Iterable[Path | None], role: str) -> None:
        for path in paths:
            if path and (identity := _identity(path)):
                self._roles.setdefault(identity, role)

    def check(self, path: Path, flag: str) -> None:
        if role := self._roles.get(_identity(path)):
            raise InputError(f"--{flag} {path} would overwrite {role}. Name another file.")


def _identity(path: Path) -> object:
    """What all names of one file share. A pipe or a device has none, as it holds nothing."""
    try:
        found = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


@contextmanager
def replacing(
    path: Path, is_ours: Callable[[bytes], bool], on_copy: Callable[[Path], None] | None
) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends without an error.

    What stands there is first copied aside, unless `is_ours` knows its digest or nothing would be
    lost with it. `on_copy` is given the copy. Without `on_copy`, such a file stays in its place.
    """
    with atomic_write(path) as file:
        yield file
        # Looked at last of all, since people go on editing while a run works.
        if _is_empty(path) or is_ours(digest := digest_of(path)) or digest == _digest(file):
            return
        if on_copy is None:
            raise InputError(f"{path} was edited during the run, so it is kept.")
        on_copy(_set_aside(path))


@contextmanager
def write_user_file(
    database: Database, path: Path, note: Note = logger.warning, origin: str = ""
) -> Iterator[BinaryIO]:
    """`replacing`, with the database to tell which file is ours, and to remember the new one."""
    if is_stream(path):
        with atomic_write(path) as file:
            yield file
        return
    ours: list[bytes] = []
    with replacing(path, ours.__contains__, lambda copy: note(about_copy(path, copy))) as file:
        yield file
        written = WrittenFiles(database, [path], None)
        ours += [old.digest] if (old := written.unchanged(path)) else []
        # A database that is only lent to us still gives reports.
        if os.access(database.path, os.W_OK):
            # The old version stays on record, in case a kill leaves it in its place.
            digests = dict.fromkeys([*ours, _digest(file)])
            written.record({path: [Written(digest, origin) for digest in digests]})


def holds_others_work(database: Database, path: Path) -> bool:
    return not _is_empty(path) and not WrittenFiles(database, [path], None).unchanged(path)


def about_copy(path: Path, copy: Path) -> str:
    return f"{printable(path)} held someone's work, which is now in {printable(copy)}."


def _is_empty(path: Path) -> bool:
    return not os.path.isfile(path) or not os.path.getsize(path)


def _digest(file: BinaryIO) -> bytes:
    file.flush()
    return digest_of(Path(file.name))


def _set_aside(path: Path) -> Path:
    # Cut short, since the name may already be as long as a name can be.
    stem = os.fsencode(path.stem)[:200].decode(errors="ignore")
    names = (path.with_name(f"{stem}.edited-{n}{path.suffix}") for n in itertools.count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    with path.open("rb") as old, atomic_write(copy) as new:
        shutil.copymode(path, new.name)
        shutil.copyfileobj(old, new)
    return copy
