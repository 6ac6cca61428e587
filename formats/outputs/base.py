"""What every kind of output has in common."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, ClassVar, NamedTuple

from ...text.spans import Marked
from ..base import Document, Slot

LAYOUT = "(layout)"
"""The key of all that is no segment, in a file that is written anew around its translations."""
WHOLE = "(whole file)"
CONTENTS = "(contents)"
"""The key of a page's record of which paragraphs it holds."""


def short_hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


class Unit(NamedTuple):
    """What is kept or translated as one: a message, a plural's form, a cell or a paragraph."""

    name: str
    """How users find it: its key, or its line."""
    source: str
    """In the file's own syntax. It is empty for a layout, or for a file that is taken whole."""
    hash: str
    note: str = ""


class Found(NamedTuple):
    """A translation in an output."""

    text: str
    hash: str
    """For a message with several branches, each branch's own hash follows after a dot."""
    needs_review: bool | None = None
    """None in a format that has no such mark."""
    made_for: str = ""
    """The hash of its source, if the output itself holds that."""
    is_placed: bool = True
    """False if it is only a guess which source it translates."""


class Known(NamedTuple):
    """A translation that the record knows, by its hash."""

    key: str
    hash: str
    is_past: bool
    is_machines: bool

    @property
    def is_deletion(self) -> bool:
        """A paragraph that someone deleted is recorded as a translation without text."""
        return self.hash == short_hash("")


class Wording(NamedTuple):
    """A whole sentence of a translation, as `read_back` gives it."""

    segment: str
    """The segment that it translates, or "" if it translates none."""
    translation: str
    pairs: Callable[[], Iterable[tuple[str, str]]]
    """Gives the sources and translations that a memory would hold."""


class Changes(NamedTuple):
    """What is to become of an output, by key. All else stays as it is."""

    wanted: Collection[str]
    moved: Mapping[str, str]
    """For a new key, the key whose translation it takes."""
    dropped: Collection[str]
    peoples: Collection[str]
    """The translations that stay or move, and that a person wrote or approved."""


class Filling(Document):
    """The segments that an output needs. Writing their translations gives the whole output."""

    def __init__(
        self,
        document: Document,
        slots: Iterable[tuple[str, Slot]],
        write: Callable[[Iterable[str], BinaryIO], None],
    ) -> None:
        """Each of the `slots` comes with its unit's key, or with "" if it belongs to none."""
        keyed = list(slots)
        self.unit_keys, self._own_slots = [key for key, _ in keyed], [slot for _, slot in keyed]
        self._write = write
        super().__init__(document.source, document.settings, document.language, document.target)
        self.notes = document.notes

    def parts(self) -> Iterator[Slot]:
        return iter(self._own_slots)

    def write(self, translations: Iterable[str], out: BinaryIO) -> None:
        self._write(translations, out)


class Output(ABC):
    """The source's `units`, and the translations `found` in the output, both by key."""

    has_keys: ClassVar[bool] = True
    """Without keys of the file's own, the order of the record is what finds a translation."""
    keeps_removed: ClassVar[bool] = True
    """Whether a translation can stay in the file once its source is gone."""
    document: Document
    units: dict[str, Unit]
    found: dict[str, Found]
    overruled: Sequence[tuple[str, Found]] = ()
    """The earlier translations of a key that stands twice, as after a git merge, with that key."""
    is_new = False
    """Whether there is no such file yet."""
    is_out_of_order = False
    """Whether the source's segments have changed places since the output was written."""
    deleted: Collection[str] = ()
    """The paragraphs that a person has taken out of a page. Each is `found`, with no text."""
    contents = ""
    """For a page: a hash of which paragraphs it holds."""
    is_earlier_version = False
    """Whether it lacks paragraphs in a way that a merge or a checkout explains."""

    @abstractmethod
    def slots(self, key: str) -> Sequence[Slot]:
        """A unit's segments. What is no prose may have none."""

    @abstractmethod
    def wordings(self, key: str, found_at: str) -> Sequence[Wording]:
        """The translation that is `found_at` a key, read as a translation of the unit `key`."""

    @abstractmethod
    def wordings_in(self, key: str, text: str) -> Sequence[Wording]:
        """The same for a translation that someone has typed, in the source's own syntax."""

    @abstractmethod
    def filling(self, changes: Changes) -> Filling: ...

    @abstractmethod
    def as_written(self, path: Path) -> "Output | None":
        """What a filling has just written to `path`. None if its segments cannot be found again."""

    def hashes(self) -> Iterable[str]:
        """Of all its translations, even those whose source cannot be told."""
        return (found.hash for found in self.found.values())

    def text_with(self, key: str, translations: Sequence[str]) -> str:
        """The unit in the source's own syntax, from a translation for each of its slots."""
        return Marked.of(self.slots(key)[0].text).show(translations[0])

    def text_to_check(self, key: str, found_at: str) -> str:
        """The translation as it is compared with its source, for placeholders and tags."""
        return self.found[found_at].text


def numbered(keys: Iterable[str]) -> Iterator[str]:
    """The keys, with a number after each that has occurred before."""
    seen: Counter[str] = Counter()
    for key in keys:
        seen[key] += 1
        yield key if seen[key] == 1 else f"{key}#{seen[key]}"
