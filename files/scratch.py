"""A temporary file that stays in memory while it is small."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.errors import RunFailed

_BYTES_IN_MEMORY = 1 << 20


class Scratch(tempfile.SpooledTemporaryFile[bytes]):
    """Its errors say that the folder for temporary files is full, and not some other disk."""

    def __init__(self) -> None:
        super().__init__(_BYTES_IN_MEMORY)

    def write(self, s: Any) -> int:
        with self._explained():
            return super().write(s)

    def flush(self) -> None:
        with self._explained():
            super().flush()

    @contextlib.contextmanager
    def as_file(self, name: str) -> Iterator[Path]:
        """A copy under this name, for a reader that needs a path."""
        with self._explained(), tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, name)).open("wb") as copy:
                self.seek(0)
                shutil.copyfileobj(self, copy)
            yield path

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with contextlib.suppress(OSError):
                self.close()
            raise RunFailed(
                f"Cannot write to the folder for temporary files: {error.strerror}. "
                "Free some space, or set TMPDIR to another folder, and run again."
            ) from None
