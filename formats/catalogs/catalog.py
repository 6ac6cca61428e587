"""What files of a program's messages have in common: PO, XLIFF, JSON, ARB and YAML."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from ...core.errors import InputError
from ...core.languages import language_name
from ...text.spans import Parts
from ..base import ReadBack, Reviewed, Slot, unchanged, written_together
from ..splicing import Edit, SplicedDocument, replacing, splice
from .edited_messages import Held, read_messages
from .messages import Languages, Message, is_reviewed
from .plurals import has_rules
from .variables import PLAIN, Syntax
from .wording import has_masks

STUB_PREFIX = "__"
"""Symfony's extractor writes this and the source where a translation is still missing."""


class Place(NamedTuple):
    """Where a message's translation belongs."""

    address: Hashable
    key: str
    parts: Parts
    message: Callable[[], Message]
    """Dividing a message is slow, and most are only compared."""
    context: str
    note: str


class Catalog(SplicedDocument):
    """Each message has an address, by which its translation is found again in an output."""

    unlabelled_sample = ""
    """Some translations that the file keeps, if it does not say which language they are in."""

    def prepare(self) -> None:
        self._messages: dict[Hashable, Message] = {}
        self._broken_lines: list[int] = []
        self.places: dict[Hashable, Place] = {}
        self.missing: set[Hashable] = set()
        """In a file that holds translations beside its sources: the addresses that lack one."""
        super().prepare()
        if self._broken_lines:
            self.notes.append(
                f"{self.source.name}: {len(self._broken_lines)} ICU messages are kept as they are, "
                f"because their braces do not pair up (the first is at line "
                f"{min(self._broken_lines)})."
            )

    @abstractmethod
    def held(self) -> Iterator[Held]:
        """Of an output: its translations."""

    def limited_to(self, only: Mapping[Hashable, Held | None] | None) -> Self:
        if only == self.only:
            return self
        languages = self.language, self.target, self.spelling
        return type(self)(self.source, self.settings, *languages, only=only)

    def wants(self, address: Hashable, is_missing: bool) -> bool:
        """Whether to call `translate` for a message that may have a translation already.

        Without `only`, the missing ones are translated. With it, those at its addresses are, or get
        the translation that it holds for them. If it is empty, all `places` are just listed.
        """
        if is_missing:
            self.missing.add(address)
        return is_missing if self.only is None else not self.only or address in self.only

    def read_back(self, output: Path) -> ReadBack | None:
        if (edited := self.reopen(output)) is None:
            return None
        return read_messages(edited.held(), edited.frame(), self._messages, has_bars=True)

    def translate(
        self,
        span: tuple[int, int],
        parts: Parts,
        render: Callable[[Parts], str],
        *,
        key: str,
        address: Hashable,
        syntax: Syntax = PLAIN,
        samples: tuple[int, ...] = (),
        context: str = "",
        note: str = "",
    ) -> Iterator[Edit]:
        """The edits that put the message's translation, as `render` types it, at `span`."""
        start, end = span
        if has_masks(parts):
            yield Edit(start, end, render(parts))
            return
        syntax = syntax._replace(string_format=self.settings.string_syntax)
        make = partial(Message, parts, Languages(self.language, self.target), syntax, samples)
        self.places[address] = Place(address, key, parts, make, context, note)
        if self.only is not None and address not in self.only:
            return
        if self.only and (held := self.only[address]):
            typed = render(held.value)
            yield Edit(start, end, Reviewed(typed) if held.is_approved else typed)
            return
        self._messages[address] = message = make()
        if message.note:
            self._note_once(message.note)
        if message.is_broken:
            self._broken_lines.append(self.line_at(start))
        described = (
            one._replace(context=context, note=note, address=address)
            if isinstance(one, Slot)
            else one
            for one in message.slots(self.line_at(start), key, render)
        )
        yield from replacing(start, end, described)

    def with_marks(self, edits: list[Edit], marks: Callable[[bool], list[Edit]]) -> list[Edit]:
        """An entry's `edits`, and its review marks. `marks` is told whether it needs review.

        That depends on the translations, and a mark can stand before them, so the whole entry is
        written at once.
        """
        if self.only == {}:
            return []
        places = sorted([*edits, *marks(True), *marks(False)], key=lambda edit: edit[:2])
        span = places[0].start, max(edit.end for edit in places)
        slots = [edit.new for edit in places if isinstance(edit.new, Slot)]
        has_approved = any(isinstance(edit.new, Reviewed) for edit in edits)

        def write(translations: list[str]) -> str:
            needs_review = not (is_reviewed(slots, translations) if slots else has_approved)
            parts = splice(self.text, [*marks(needs_review), *edits], span)
            remaining = iter(translations)
            return "".join(p if isinstance(p, str) else p.render(next(remaining)) for p in parts)

        waiting = [slot._replace(render=unchanged) for slot in slots]
        return replacing(*span, written_together(waiting, write))

    def note_missing_rules(self) -> None:
        """Call it for a file that has plurals."""
        if self.target and not has_rules(self.target):
            self._note_once(
                f"no plural rules are known for {language_name(self.target)}, "
                "so those of English are used."
            )

    def _note_once(self, remark: str) -> None:
        if (note := f"{self.source.name}: {remark}") not in self.notes:
            self.notes.append(note)

    def keep_unlabelled(self, translations: Iterable[str]) -> None:
        """Call it with the translations of a file that states no language for them."""
        self.unlabelled_sample = " ".join(islice(filter(str.strip, translations), 100))[:5000]
        if self.unlabelled_sample and self.target:
            self.notes.append(
                f"{self.source.name} states no language, so its translations are taken to be "
                f"{language_name(self.target)}, and are kept."
            )

    def wrong_language(self, line: int, stated: str) -> InputError:
        return self.source.error(
            line,
            f"its translations are in {stated!r}, not {language_name(self.target or '')}. "
            "Give that language with --to, or translate the file's template instead.",
        )
