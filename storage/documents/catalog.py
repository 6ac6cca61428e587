"""What files of a program's messages have in common: PO, XLIFF, JSON, ARB and YAML."""

import re
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from ...core.errors import InputError
from ...core.languages import language_name, resolve_language
from .base import ReadBack, Reviewed, Slot
from .edited_messages import Held, read_messages
from .language_tags import language_tag
from .messages import SPARE, Languages, Message
from .plurals import has_rules
from .splicing import Edit, SplicedDocument, splice
from .variables import PLAIN, Syntax
from .wording import Pieces, has_masks


class Catalog(SplicedDocument):
    """Each message has an address, by which its translation is found again in an output."""

    unlabelled_sample = ""
    """Some translations that the file keeps, if it does not say which language they are in."""

    def prepare(self) -> None:
        self._messages: dict[Hashable, Message] = {}
        self._broken_lines: list[int] = []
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

    def read_back(self, output: Path) -> ReadBack | None:
        if (edited := self.reopen(output)) is None:
            return None
        return read_messages(edited.held(), edited.frame(), self._messages)

    def translate(
        self,
        span: tuple[int, int],
        pieces: Pieces,
        render: Callable[[Pieces], str],
        *,
        key: str,
        address: Hashable,
        syntax: Syntax = PLAIN,
        samples: tuple[int, ...] = (),
    ) -> Iterator[Edit]:
        """The edits that put the message's translation, as `render` types it, at `span`."""
        start, end = span
        if has_masks(pieces):
            yield Edit(start, end, render(pieces))
            return
        message = Message(pieces, Languages(self.source.language, self.target), syntax, samples)
        self._messages[address] = message
        if message.is_broken:
            self._broken_lines.append(self.line_at(start))
        *first, last = message.slots(self.line_at(start), key, render)
        yield from (Edit(start, start, slot) for slot in first)
        yield Edit(start, end, last)

    def marked(self, edits: list[Edit], marks: Callable[[bool], list[Edit]]) -> Iterator[Edit]:
        """The edits of one entry, and its `marks`, which are told whether it needs review.

        A mark can stand before the translations, so the last slot renders the whole entry.
        """
        places = sorted([*edits, *marks(True), *marks(False)], key=lambda edit: edit[:2])
        start, end = places[0].start, max(edit.end for edit in places)
        slots = [edit.new for edit in places if isinstance(edit.new, Slot)]
        translations = [""] * len(slots)

        def keep(index: int, translation: str) -> str:
            translations[index] = translation
            if index < len(slots) - 1:
                return ""
            needs_review = not all(
                isinstance(text, Reviewed) or (slot.key or "").endswith(SPARE)
                for slot, text in zip(slots, translations, strict=True)
            )
            all_edits = [*marks(needs_review), *edits]
            moved = [Edit(first - start, last - start, new) for first, last, new in all_edits]
            parts, remaining = splice(self.text[start:end], moved), iter(translations)
            return "".join(p if isinstance(p, str) else p.render(next(remaining)) for p in parts)

        if not slots:
            yield from [*marks(True), *edits]
        for index, slot in enumerate(slots):
            stop = end if index == len(slots) - 1 else start
            yield Edit(start, stop, slot._replace(render=partial(keep, index)))

    def note_missing_rules(self) -> None:
        """Call it for a file that has plurals."""
        if self.target and not has_rules(self.target):
            note = (
                f"{self.source.name}: no plural rules are known for {language_name(self.target)}, "
                "so those of English are used."
            )
            if note not in self.notes:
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


def is_language(tag: str, language: str | None) -> bool:
    """Whether a tag such as `pt-BR`, `cs_CZ.UTF-8` or `sr@latin` names this FLORES code."""
    if language is None:
        return False
    tag = re.sub(r"\.[\w-]+", "", tag.strip()).replace("_", "-")
    tag, _, modifier = tag.partition("@")
    if modifier.lower() in ("latin", "latn"):
        tag = f"{tag.partition('-')[0]}-Latn"
    try:
        return tag == language_tag(language) or resolve_language(tag) == language
    except InputError:
        return False
