"""What every format has in common."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, NamedTuple, Self

from ..core.errors import InputError
from ..core.settings.files import FileSettings
from ..text.spans import Marked
from .language_tags import language_tag
from .source import Source

MAX_SEGMENT_CHARACTERS = 2_000_000
_EDITORS_OWN = re.compile(r"""[\s"'\ufeff]+""")


class Reviewed(str):
    """A translation that a person wrote or approved, so that no format marks it for review."""


class Slot(NamedTuple):
    """A place in a file that holds a segment. `render` gives a translation in the file's syntax."""

    line: int
    text: str
    render: Callable[[str], str]
    key: str | None = None
    """A name that outlasts edits elsewhere in the file, such as a JSON path. Else its line."""
    context: str = ""
    """What tells it from another message with the same text, such as gettext's `msgctxt`."""
    note: str = ""
    """What the file tells translators about it."""
    address: Hashable = None
    """In a catalog: the message that it is a sentence of."""


def written_together(slots: Sequence[Slot], join: Callable[[list[str]], str]) -> list[str | Slot]:
    """For text that can be written only when all its slots are translated, such as a plural.

    Each slot keeps what it renders and writes nothing, until the last writes `join` of them all.
    """
    kept = [""] * len(slots)

    def keep(index: int, translation: str) -> str:
        kept[index] = slots[index].render(translation)
        return join(kept) if index == len(slots) - 1 else ""

    keepers = (slot._replace(render=partial(keep, index)) for index, slot in enumerate(slots))
    return [*keepers] or [join([])]


def unchanged(translation: str) -> str:
    """Renders a translation as it is. `str` would turn a `Reviewed` one into a plain string."""
    return translation


class ReadBack(NamedTuple):
    translations: list[str]
    frame: str
    """If this differs between two versions of an output, more than translations was edited."""
    adopt: Callable[[str, int, str], str]
    """Given a translation, its place in the list and its source segment: the translation with
    its markup's tokens numbered as in that segment."""
    sources: list[str] | None = None
    """For a new output: the segment that each translation was made from, or "" if none was.
    None if there is simply one for each segment."""
    spare: Callable[[int, str], tuple[str, str] | None] = lambda place, segment: None
    """A second segment and its translation, which an edit of a plural form may need."""

    def pairs(self, translation: str, place: int, segment: str) -> Iterator[tuple[str, str]]:
        """What a memory learns from an edit: sources and translations, in the source's syntax."""
        own = segment, self.adopt(translation, place, segment)
        for source, edited in filter(None, [own, self.spare(place, segment)]):
            show = Marked.of(edited).show
            yield show(source).strip(), show(edited).strip()


class Document(ABC):
    """A checked file. Each format only divides it into slots and the text between them.

    `language` is its FLORES code. `target` is the one that it will be written in, or None if it is
    only read. `spelling` is how the user typed the target, which may name a region too.
    `only` limits a catalog to some of its messages: see `Catalog.wants`.
    """

    is_binary: ClassVar[bool] = False
    can_be_read_back: ClassVar[bool] = True
    encoding_declaration: ClassVar[re.Pattern[bytes] | None] = None
    """How a file of this format states its encoding. The first group is the name."""
    output_encoding = "utf-8"
    linked_anchors: frozenset[str] = frozenset()
    """The anchors in it that a folder's other pages link to. Set it before `write`."""

    def __init__(
        self,
        source: Source,
        settings: FileSettings,
        language: str | None = None,
        target: str | None = None,
        spelling: str = "",
        only: Mapping[Hashable, Any] | None = None,
    ) -> None:
        self.source = source
        self.settings = settings
        self.language = language
        self.target = target
        self.spelling = spelling
        self.only = only
        self.notes = list(source.notes)
        self.prepare()
        self.count = 0
        for slot in self.slots():
            self.count += 1
            if len(slot.text) > MAX_SEGMENT_CHARACTERS:
                raise source.error(
                    slot.line,
                    f"the text has {len(slot.text):,} characters, over the limit of "
                    f"{MAX_SEGMENT_CHARACTERS:,} for a line or cell. Break it into several.",
                )

    @classmethod
    def read(
        cls,
        path: Path | None,
        settings: FileSettings,
        language: str | None,
        target: str | None,
        spelling: str = "",
        only: Mapping[Hashable, Any] | None = None,
    ) -> Self:
        source = Source.read(path, settings.encoding, cls.encoding_declaration, cls.is_binary)
        return cls(source, settings, language, target, spelling, only)

    @property
    def target_tag(self) -> str:
        """The target as a file states it: `de`, `zh-Hant`, `pt-BR`. Empty if there is none."""
        return language_tag(self.target, self.spelling) if self.target else ""

    @property
    def settings_for_output(self) -> FileSettings:
        """`--encoding` describes the input, not what was written from it."""
        return self.settings.model_copy(update={"encoding": None})

    def prepare(self) -> None:  # noqa: B027
        """Work out the file's layout, before `parts` is first called."""

    @abstractmethod
    def parts(self) -> Iterator[str | Slot]:
        """The whole file in order: text to copy, and slots to translate."""

    def segments(self) -> Iterator[str]:
        return (slot.text for slot in self.slots())

    def keys(self) -> Iterator[str]:
        """Each segment's key. Segments on one line may share theirs."""
        return (str(slot.line) if slot.key is None else slot.key for slot in self.slots())

    def write(self, translations: Iterable[str], out: BinaryIO) -> None:
        """Write the file with one translation in each segment's place."""
        for text in self._filled(translations):
            out.write(text.encode(self.output_encoding))

    def for_target(self, target: str, spelling: str = "") -> Self:
        """The same file, to be written in another language. A pipe need not be read again."""
        if (target, spelling) == (self.target, self.spelling):
            return self
        return type(self)(self.source, self.settings, self.language, target, spelling)

    def read_back(self, output: Path) -> ReadBack | None:
        """A translation of this file, or of an earlier version, as someone may have edited it."""
        if (edited := self.reopen(output)) is None:
            return None
        return ReadBack(edited.translations(), edited.frame(), self._adopt)

    def reopen(self, output: Path) -> Self | None:
        """An output as a document. None if it can no longer be read in this format."""
        try:
            edited = self.read(output, self.settings_for_output, self.target, None)
        except InputError:
            return None
        # A wrong guess would put garbled text into the memory, and from there into the output.
        return None if edited.source.is_guessed else edited

    def translations(self) -> list[str]:
        """The translations that this document holds, if it is an output that was reopened."""
        return list(self.segments())

    def frame(self) -> str:
        """All of an output but its translations, without what editors change by themselves."""
        copied = "".join(part for part in self.parts() if isinstance(part, str))
        return without_editors_changes(copied)

    def _adopt(self, translation: str, place: int, segment: str) -> str:
        if not isinstance(translation, Marked) or not (sources := self._marked.get(segment)):
            return translation
        # Segments that differ only in their spans have the same text.
        spans = sorted(translation.identities.values())
        alike = (source for source in sources if sorted(source.identities.values()) == spans)
        return next(alike, sources[0]).adopt(translation)

    @cached_property
    def _marked(self) -> dict[str, list[Marked]]:
        by_text = defaultdict(list)
        for segment in self.segments():
            by_text[segment].append(Marked.of(segment))
        return by_text

    def _filled(self, translations: Iterable[str]) -> Iterator[str]:
        """The text of each part, with the translations rendered."""
        remaining = iter(translations)
        for part in self.parts():
            if isinstance(part, Slot):
                translation = next(remaining, None)
                if translation is None:
                    raise ValueError(f"Fewer translations than the {self.count} segments.")
                part = part.render(translation)
            yield part
        if next(remaining, None) is not None:
            raise ValueError(f"More translations than the {self.count} segments.")

    def slots(self) -> Iterator[Slot]:
        return (part for part in self.parts() if isinstance(part, Slot))


def without_editors_changes(text: str) -> str:
    """Without the spaces, quotes and byte-order marks that saving a file can add or drop."""
    return _EDITORS_OWN.sub("", text)
