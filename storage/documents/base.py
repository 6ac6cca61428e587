"""What every format has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple

from ...core.settings.files import FileSettings
from .source import Source

MAX_SEGMENT_CHARACTERS = 2_000_000


class Slot(NamedTuple):
    """A place in a file that holds a segment. `render` gives a translation in the file's syntax."""

    line: int
    text: str
    render: Callable[[str], str]


class Document(ABC):
    """A checked file. Each format only divides it into slots and the text between them."""

    def __init__(self, source: Source, settings: FileSettings) -> None:
        self.source = source
        self.settings = settings
        self.notes = source.notes
        self.prepare()
        self.count = 0
        for slot in self._slots():
            self.count += 1
            if len(slot.text) > MAX_SEGMENT_CHARACTERS:
                raise source.error(
                    slot.line,
                    f"the text has {len(slot.text):,} characters, over the limit of "
                    f"{MAX_SEGMENT_CHARACTERS:,} for a line or cell. Break it into several.",
                )

    def prepare(self) -> None:  # noqa: B027
        """Work out the file's layout, before `parts` is first called."""

    @abstractmethod
    def parts(self) -> Iterator[str | Slot]:
        """The whole file in order: text to copy, and slots to translate."""

    def segments(self) -> Iterator[str]:
        return (slot.text for slot in self._slots())

    def write(self, translations: Iterable[str], out: BinaryIO) -> None:
        """Write the file as UTF-8, with one translation in each segment's place."""
        remaining = iter(translations)
        for part in self.parts():
            if isinstance(part, Slot):
                translation = next(remaining, None)
                if translation is None:
                    raise ValueError(f"Fewer translations than the {self.count} segments.")
                part = part.render(translation)
            out.write(part.encode())
        if next(remaining, None) is not None:
            raise ValueError(f"More translations than the {self.count} segments.")

    def _slots(self) -> Iterator[Slot]:
        return (part for part in self.parts() if isinstance(part, Slot))
