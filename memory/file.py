"""The file of `--memory`: the user's own, so it changes only where an entry does."""

import os
from collections.abc import Callable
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
    memory = _open(path, encoding)
    entries = list(memory.entries())
    for text in memory.source.notes:
        note(text)
    return entries


def add_to_memory(path: Path, entries: list[Entry], encoding: str | None = None) -> None:
    """Each entry replaces those with its source and languages, or else comes last."""
    check_writable(path)
    real = Path(os.path.realpath(path))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        # The file is read under the lock, so that what another run has just added is kept.
        with FileLock(real.with_name(f".{real.name}.lock")):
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
    except OSError as error:
        raise RunFailed(f"Cannot write {path}: {error.strerror}. It was left as it is.") from None


def _open(path: Path, encoding: str | None) -> MemoryTable | MemoryTmx:
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, ".tmx"):
        raise InputError(f"--memory {path} must end in .csv, .tsv or .tmx, to show its format.")
    is_new = not os.path.exists(path) or (path.is_file() and not path.stat().st_size)
    return (MemoryTmx if suffix == ".tmx" else MemoryTable)(path, is_new, encoding)
