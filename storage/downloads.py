"""Downloads that are either whole or absent."""

import hashlib
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from filelock import FileLock

from ..core.errors import InputError, RunFailed

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError)


class NotOnServer(InputError):
    """The address does not exist, though another spelling of it may."""


def is_here(url: str, folder: Path) -> bool:
    name = url.rpartition("/")[2]
    return (folder / name).exists() or (folder / f"{name}.unpacked").exists()


def download(url: str, folder: Path, sha256: str | None = None) -> Path:
    """The file at `url`, fetched unless `folder` already has it."""
    path = folder / url.rpartition("/")[2]
    _create_once(path, lambda scratch: _fetch(url, scratch, path, sha256))
    return path


def unpacked(url: str, folder: Path, sha256: str | None = None) -> Path:
    """A folder with the regular files of the tar or zip archive at `url`."""

    def unpack(scratch: Path) -> None:
        archive = download(url, folder, sha256)
        with discarding_damage(archive):
            # The user may have put the archive there.
            if not _has_checksum(archive, sha256):
                raise EOFError("its SHA-256 is not the published one")
            _extract(archive, scratch)

    path = folder / f"{url.rpartition('/')[2]}.unpacked"
    _create_once(path, unpack)
    return path


@contextmanager
def discarding_damage(archive: Path, *also: type[Exception]) -> Iterator[None]:
    """Delete an archive that turns out to be unreadable, so that the next run fetches it anew."""
    try:
        yield
    except (*_DAMAGE, *also) as error:
        archive.unlink(missing_ok=True)
        raise RunFailed(
            f"{archive} was damaged ({error}) and has been removed. Run again to download it."
        ) from error


def _create_once(path: Path, create: Callable[[Path], None]) -> None:
    """Build a file or folder under another name, and move it into place when it is whole."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if path.exists():
            return
        prefix = f".{path.name}.partial-"
        for leftover in path.parent.iterdir():
            if leftover.name.startswith(prefix):
                shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=path.parent) as scratch:
            create(Path(scratch, "content"))
            Path(scratch, "content").replace(path)


def _fetch(url: str, scratch: Path, destination: Path, sha256: str | None) -> None:
    import httpx

    way_out = f"Try again, or fetch it elsewhere and save it as {destination}."
    # Asking for the bytes as they are keeps a .gz file compressed, and its checksum right.
    headers = {"Accept-Encoding": "identity"}
    try:
        with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=60) as reply:
            if reply.status_code == 404:
                raise NotOnServer(
                    f"{url} does not exist. Check the name, the version and the languages."
                )
            if not reply.is_success:
                raise RunFailed(f"Cannot download {url}: HTTP {reply.status_code}. {way_out}")
            with scratch.open("wb") as file:
                file.writelines(reply.iter_raw())
    except httpx.HTTPError as error:
        raise RunFailed(f"Cannot download {url}: {error}. {way_out}") from error
    if not _has_checksum(scratch, sha256):
        raise RunFailed(f"The download of {url} does not have the SHA-256 {sha256}. {way_out}")


def _has_checksum(path: Path, sha256: str | None) -> bool:
    if sha256 is None:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256


def _extract(archive: Path, folder: Path) -> None:
    folder.mkdir()
    for name, content in _regular_files(archive):
        member = PurePosixPath(name)
        if member.is_absolute() or ".." in member.parts or "\\" in name or ":" in name:
            raise EOFError(f"{name!r} would land outside its folder")
        path = folder / member
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)


def _regular_files(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Links and devices are never created."""
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as content:
                        yield entry.filename, content
    else:
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, content
