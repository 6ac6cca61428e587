"""Downloads that are either whole or absent."""

import logging
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..core.errors import InputError, RunFailed

_DAMAGE = (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError)


class NotOnServer(InputError):
    """The address does not exist, though another spelling of it may."""


def is_here(url: str, folder: Path) -> bool:
    name = url.rpartition("/")[2]
    return (folder / name).exists() or (folder / f"{name}.unpacked").exists()


def download(url: str, folder: Path, sha256: str | None = None) -> Path:
    """The file at `url`, fetched unless `folder` already has it."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    path = folder / url.rpartition("/")[2]
    way_out = f"Try again, or fetch it elsewhere and save it as {path}."
    # Asking for the bytes as they are keeps a .gz file compressed, and its checksum right.
    fetch: Any = pooch.HTTPDownloader(headers={"Accept-Encoding": "identity"}, chunk_size=1 << 20)
    try:
        return Path(str(pooch.retrieve(url, sha256, path.name, folder, downloader=fetch)))
    except requests.RequestException as error:
        if error.response is not None and error.response.status_code == 404:
            raise NotOnServer(
                f"{url} does not exist. Check the name, the version and the languages."
            ) from None
        raise RunFailed(f"Cannot download {url}: {error}. {way_out}") from error
    except ValueError:
        raise RunFailed(f"The download of {url} lacks the SHA-256 {sha256}. {way_out}") from None


def unpacked(url: str, folder: Path, sha256: str | None = None) -> Path:
    """A folder with the files of the tar or zip archive at `url`."""
    path = folder / f"{url.rpartition('/')[2]}.unpacked"
    if not path.exists():
        archive = download(url, folder, sha256)
        with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(dir=folder) as scratch:
            if not path.exists():  # Another run may have been quicker.
                whole, only_data = Path(scratch, "whole"), None if url.endswith(".zip") else "data"
                with discarding_damage(archive):
                    shutil.unpack_archive(archive, whole, filter=only_data)
                whole.replace(path)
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
