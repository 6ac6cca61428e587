"""A Python caller's list: a segment per item, whatever it holds."""

from collections.abc import Iterator
from typing import Self

from ..core.settings.files import FileSettings
from .base import Document, Slot
from .source import Source


class ItemsDocument(Document):
    """Written out, it has a line per item."""

    can_be_read_back = False  # The lines have lost the items' own line breaks.

    def __init__(self, items: list[str]) -> None:
        self._items = items
        source = Source.of_text("")
        source.name = "the list"
        super().__init__(source, FileSettings())

    def parts(self) -> Iterator[str | Slot]:
        for number, item in enumerate(self._items, 1):
            yield Slot(number, item, lambda text: " ".join(text.splitlines()) + "\n")

    def for_target(self, target: str, spelling: str | None = None) -> Self:
        return self
