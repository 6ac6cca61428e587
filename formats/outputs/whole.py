"""An output whose parts cannot be matched to its source's. It is kept or replaced as one."""

import hashlib
from pathlib import Path

from ..base import Document, Slot
from .base import WHOLE, Changes, Filling, Found, Output, Unit, Wording, short_hash
from .ordered import OrderedOutput


class WholeOutput(Output):
    keeps_removed = False

    def __init__(self, document: Document, path: Path) -> None:
        self.document = document
        self.units = {WHOLE: Unit(WHOLE, "", hash_of_source(document))}
        self.found = {WHOLE: Found("", _hash_of(path))}

    def slots(self, key: str) -> list[Slot]:
        return []

    def wordings(self, key: str, found_at: str) -> list[Wording]:
        return []

    def wordings_in(self, key: str, text: str) -> list[Wording]:
        return []

    def filling(self, changes: Changes) -> Filling:
        new = OrderedOutput(self.document)
        return new.filling(Changes(new.units, {}, (), ()))

    def as_written(self, path: Path) -> Output | None:
        return OrderedOutput(self.document).as_written(path)


def hash_of_source(document: Document) -> str:
    return short_hash("\n".join([document.frame(), *document.segments()]))


def _hash_of(path: Path) -> str:
    """Git may change the line ends of each checkout."""
    return hashlib.blake2b(path.read_bytes().replace(b"\r\n", b"\n"), digest_size=6).hexdigest()
