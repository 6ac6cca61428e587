"""The file of `--memory`: the user's own, so it changes only where an entry does."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from ..core.errors import InputError, RunFailed
from ..core.records import Entry
from ..storage.atomic import atomic_write, check_writable
from .sheets import SUFFIXES
from .table import MemoryTable
from .tmx import MemoryTmx


def read_memory(
    path: Path, note: Callable[[str], None], encoding: str | None = None
) -> list[Entry]:
    """The entries in the file's order. A file that does not exist yet has none."""
    return [entry for entry, _ in read_with_revisions(path, note, encoding)]


def read_with_revisions(
    path: Path, note: Callable[[str], None], encoding: str | None = None
) -> list[tuple[Entry, int]]:
    """A revision counts the wordings that we have given an entry, from 1.

    It tells a wording that someone has chosen again from one in an old copy of the file. Git's
    merge can leave such an old row after its correction, and that row is left out here.
    """
    memory, entries = _open(path, encoding), []
    corrected: dict[tuple[str, ...], tuple[Entry, int]] = {}
    for entry, revision in memory.entries():
        earlier, latest = corrected.get(entry.key, (entry, 0)) if corrected else (entry, 0)
        if 0 < revision < latest:
            continue
        if revision > 1:
            corrected[entry.key] = entry, revision
        elif earlier.translation != entry.translation:
            note(
                f"{path} has two rows for {entry.source!r}, and the later one is used. If a merge "
                "brought that back, delete it."
            )
        entries.append((entry, revision or 1))
    for text in memory.source.notes:
        note(text)
    return entries


class MemoryChanged(Exception):
    """The file is no longer as its reader saw it."""


def add_to_memory(
    path: Path,
    entries: list[Entry],
    encoding: str | None = None,
    seen: tuple[int, ...] | None = None,
) -> None:
    """Each entry replaces those with its source, context and languages, or else comes last. One
    without a translation removes them.

    With `seen`, from `state_of`, it raises `MemoryChanged` rather than write over newer work.
    """
    check_writable(path)
    real = Path(os.path.realpath(path))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        # The file is read under the lock, so that what another run has just added is kept.
        with FileLock(real.with_name(f".{real.name}.lock")):
            _refuse_if_open(real)
            while True:
                state = state_of(path)
                if seen not in (None, state):
                    raise MemoryChanged
                with suppress(MemoryChanged):
                    _add_unless_saved(path, entries, encoding, state)
                    break
        if sys.platform != "win32":  # The file's new name lasts only once its folder is on disk.
            folder = os.open(real.parent, os.O_RDONLY)
            with suppress(OSError):  # Network shares may not sync a folder.
                os.fsync(folder)
            os.close(folder)
    except OSError as error:
        raise RunFailed(f"Cannot write {path}: {error.strerror}. It was left as it is.") from None


def state_of(path: Path) -> tuple[int, ...]:
    """It changes whenever the file does."""
    if not os.path.exists(path):
        return ()
    stat = path.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _add_unless_saved(
    path: Path, entries: list[Entry], encoding: str | None, state: tuple[int, ...]
) -> None:
    """People's editors know nothing of our lock, so the file is looked at again last of all."""
    memory = _open(path, encoding)
    if memory.source.is_guessed:
        raise InputError(
            f"Cannot add to {path}: it is not UTF-8, and writing it back on a guess "
            f"({memory.source.encoding}) could garble it. Save it as UTF-8, or name its "
            "encoding with --encoding, and run again. Nothing was changed."
        )
    content = memory.with_entries(entries)
    with atomic_write(path) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # The slow part comes before the last look.
        if state_of(path) != state:
            raise MemoryChanged


def _refuse_if_open(path: Path) -> None:
    """LibreOffice and Excel mark a file that they have open. Saving it would erase our rows."""
    for mark in map(path.with_name, (f".~lock.{path.name}#", f"~${path.name}")):
        if os.path.exists(mark):
            raise RunFailed(
                f"{path} is open in a spreadsheet, which would save over what is added now. Close "
                f"it and run again, or delete {mark} if it is closed. Nothing was changed."
            )


def _open(path: Path, encoding: str | None) -> MemoryTable | MemoryTmx:
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, ".tmx"):
        raise InputError(f"--memory {path} must end in .csv, .tsv or .tmx, to show its format.")
    is_new = not os.path.exists(path) or (path.is_file() and not path.stat().st_size)
    return (MemoryTmx if suffix == ".tmx" else MemoryTable)(path, is_new, encoding)
