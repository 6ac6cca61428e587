"""Writing a file whole or not at all."""

import errno
import hashlib
import os
import secrets
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InputError, RunFailed

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
_STANDARD_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}


def check_writable(path: Path) -> None:
    """Refuse, before any long work, a path that `atomic_write` could not write."""
    try:
        if is_stream(path):
            return
        target = Path(os.path.realpath(path))
        if target.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Give a file's name.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only. Choose another file.")
        folder = next(parent for parent in target.parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` once the block ends without an error.

    Missing folders are made, a link is written through, and an existing file keeps its
    permissions. A pipe or a device cannot be replaced, and is written directly.
    """
    check_writable(path)
    try:
        with _open_stream(path) if is_stream(path) else _replace(path) as out:
            yield out
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise RunFailed(
            f"Cannot write {path}: {error.strerror}. Free some space and run again."
        ) from None


def _descriptor(path: Path) -> int | None:
    name = os.path.abspath(path)
    folder, _, number = name.rpartition("/")
    if folder in ("/dev/fd", "/proc/self/fd") and number.isdigit():
        return int(number)
    return _STANDARD_STREAMS.get(name)


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, and not a file that can be read back."""
    if _descriptor(path) is not None:
        return True
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return False
    return not stat.S_ISREG(mode) and not stat.S_ISDIR(mode)


def _open_stream(path: Path) -> BinaryIO:
    # Opening /dev/stdout by name would empty a file that the shell is appending to.
    descriptor = _descriptor(path)
    return open(path if descriptor is None else os.dup(descriptor), "wb")


@contextmanager
def _replace(path: Path) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    # A hash, since the target's own name may already be as long as a name can be.
    prefix = f".pivotmt-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}-"
    for leftover in _partial_files(target.parent):
        if leftover.name.startswith(prefix):
            _remove_if_abandoned(leftover)
    partial = target.with_name(f"{prefix}{secrets.token_hex(4)}.partial")
    try:
        with open(partial, "xb") as out:
            _lock(out)
            _copy_permissions(target, partial)
            yield out
            out.flush()
            os.fsync(out.fileno())
            if sys.platform == "win32":
                out.close()
            _move(partial, target)
    finally:
        partial.unlink(missing_ok=True)


@lru_cache(maxsize=1024)
def _partial_files(folder: Path) -> list[Path]:
    """Listed once, or writing a folder of many files would take quadratic time."""
    return list(folder.glob(".pivotmt-*.partial"))


def _move(partial: Path, target: Path) -> None:
    try:
        os.replace(partial, target)
    except PermissionError:
        raise RunFailed(
            f"Cannot replace {target}. If another program has it open, close it and run again."
        ) from None


def _copy_permissions(target: Path, partial: Path) -> None:
    with suppress(OSError):
        old = target.stat()
        partial.chmod(stat.S_IMODE(old.st_mode))
        if sys.platform != "win32":
            os.chown(partial, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)


def _lock(file: BinaryIO) -> bool:
    """Mark a partial file as in use until it is closed. False if a live writer has it."""
    if sys.platform != "win32":  # Windows refuses by itself to remove an open file.
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def _remove_if_abandoned(partial: Path) -> None:
    with suppress(OSError):
        with open(partial, "r+b") as file:
            abandoned = _lock(file)
        if abandoned:
            partial.unlink()
