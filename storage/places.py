"""A file or folder on this machine, or at an fsspec address such as `s3://bucket/key`."""

import contextlib
import hashlib
import os
import posixpath
import re
import secrets
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Self

from ..core.arguments import check_path, is_address
from ..core.errors import InputError, PivotmtError
from ..core.records import Json
from .atomic import atomic_write, check_writable

# What tells that a file has changed, in the order of their worth: S3, the Hub, Google, any other.
_VERSION_FIELDS = ("ETag", "etag", "blob_id", "md5Hash", "mtime", "last_modified", "created")
_READ_AHEAD_BYTES = 1 << 21  # The default would fetch 50 MB to read a small range.
_SECRET = re.compile(r"://[^/@]*:[^/@]*@|^https?://.*\?")
# fsspec gives each thread a client of its own for some stores, such as the Hub.
_clients: set[Any] = set()


@dataclass(frozen=True, order=True)
class Place:
    address: str
    """With its protocol, or else an absolute path, so that it means the same to every worker."""

    @classmethod
    def of(cls, given: object, name: str) -> Self:
        if not is_address(given):
            return cls(Path(os.path.abspath(check_path(given, name))).as_posix())
        if _SECRET.search(address := str(given)):
            raise InputError(
                f"The address of {name} holds a password or a token, which would be recorded "
                "with the run. Give that in the environment, or in fsspec's configuration."
            )
        return cls(address.removeprefix("file://").rstrip("/"))

    def __str__(self) -> str:
        return self.address

    def __truediv__(self, relative: str) -> "Place":
        return Place(posixpath.join(self.address, relative))

    @property
    def name(self) -> str:
        return posixpath.basename(self.address)

    @property
    def parent(self) -> "Place":
        return Place(posixpath.dirname(self.address))

    @property
    def local(self) -> Path | None:
        return None if is_address(self.address) else Path(self.address)

    def holds(self, other: "Place") -> bool:
        """Whether `other` is this place or lies inside it, under any link."""
        outer, inner = (
            one.local.resolve().as_posix() if one.local else one.address for one in (self, other)
        )
        return f"{inner}/".startswith(f"{outer}/")

    def is_folder(self) -> bool:
        self.look_afresh()
        system, path = self._resolved()
        return system.isdir(path)

    def look_afresh(self) -> None:
        """fsspec remembers a store's listings, which other machines may have changed since."""
        self._resolved()
        for client in list(_clients):
            client.invalidate_cache()

    def state(self) -> str | None:
        """What changes with a file's content, and is known without reading it. None if missing."""
        try:
            info = self._info()
        except (FileNotFoundError, NotADirectoryError):
            return None
        version = next((info[name] for name in _VERSION_FIELDS if info.get(name)), "")
        return f"{info['size']} {version}"

    def size(self) -> int:
        return self._info()["size"] or 0

    def files(self) -> list[str]:
        """The paths of a folder's files within it, at any depth, in order."""
        self.look_afresh()
        if self.local:
            return sorted(one.relative_to(self.local).as_posix() for one in _walk(self.local))
        system, path = self._resolved()
        return sorted(one[len(path) :].lstrip("/") for one in system.find(path) if one != path)

    def open(self) -> BinaryIO:
        if self.local:
            return open(self.local, "rb")
        system, path = self._resolved()
        return system.open(path, "rb", block_size=_READ_AHEAD_BYTES)

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def digest(self) -> str:
        with self.open() as file:
            return digest_of(file)

    def write(self, content: BinaryIO) -> None:
        """Replace the file whole or not at all."""
        content.seek(0)
        if self.local:
            with atomic_write(self.local) as file:
                shutil.copyfileobj(content, file)
            return
        system, path = self._resolved()
        # A store publishes an upload when it is closed, so a failed one must not be.
        file = system.open(path, "wb")
        try:
            shutil.copyfileobj(content, file)
        except BaseException:
            file.discard()
            file.closed = True
            raise
        file.close()

    def check_writable(self) -> None:
        """Refuse, before any long work, a file that `write` could not write."""
        if self.local:
            return check_writable(self.local)
        with self.explained("write"):
            trial = self.parent / f".pivotmt-{secrets.token_hex(4)}.partial"
            trial.write(BytesIO(b"\n"))
            trial.remove()

    def remove(self) -> None:
        """A folder goes with all that is in it."""
        system, path = self._resolved()
        with contextlib.suppress(FileNotFoundError):
            if not self.local:
                system.rm(path, recursive=True)
            elif self.local.is_dir():
                shutil.rmtree(self.local)
            else:
                self.local.unlink()

    @contextlib.contextmanager
    def explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except PivotmtError:
            raise
        except ImportError as error:
            raise InputError(f"Cannot {verb} {self}: {error}.") from error
        except Exception as error:  # The stores' errors have no common base.
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
            way_out = "its permissions" if self.local else "the address and your credentials"
            raise InputError(f"Cannot {verb} {self} ({reason}). Check {way_out}.") from error

    def _info(self) -> Json:
        if self.local:
            found = self.local.stat()
            return {"size": found.st_size, "mtime": found.st_mtime_ns}
        system, path = self._resolved()
        return system.info(path)

    def _resolved(self) -> tuple[Any, str]:
        from fsspec import url_to_fs

        client, path = url_to_fs(self.address)
        _clients.add(client)
        return client, path


def _walk(root: Path) -> Iterator[Path]:
    """fsspec would leave out links, of which the Hub's cache is made. No folder counts twice."""
    seen = {root.resolve()}
    for folder, inner, names in os.walk(root, followlinks=True):
        yield from (Path(folder, name) for name in names)
        # A folder keeps its own name, rather than that of a link beside it.
        for one in sorted((Path(folder, name) for name in sorted(inner)), key=Path.is_symlink):
            if one.resolve() in seen:
                inner.remove(one.name)
            seen.add(one.resolve())


def digest_of(file: Any) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()
