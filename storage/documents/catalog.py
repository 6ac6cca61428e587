"""What files of a program's messages have in common: PO, XLIFF, JSON, ARB and YAML."""

import re
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path

from ...core.errors import InputError
from ...core.languages import language_name, resolve_language
from .language_tags import language_tag
from .messages import Languages, Message
from .plurals import has_rules
from .splicing import Edit, SplicedDocument
from .variables import PLAIN, Syntax
from .wording import MASKS, Pieces


class Catalog(SplicedDocument):
    """Each message has an address, by which its translation is found again in an output."""

    def prepare(self) -> None:
        self._messages: list[tuple[int, int, Hashable, Message]] = []
        self._broken_lines: list[int] = []
        super().prepare()
        self._messages.sort(key=lambda placed: placed[:2])
        if self._broken_lines:
            self.notes.append(
                f"{self.source.name}: {len(self._broken_lines)} ICU messages are kept as they are, "
                f"because their braces do not pair up (the first is at line "
                f"{min(self._broken_lines)})."
            )

    @abstractmethod
    def translations(self) -> dict[Hashable, Pieces]:
        """What this file, taken as a translation, holds at each address."""

    def translations_in(self, output: Path) -> list[str] | None:
        if (edited := self._reopen(output)) is None:
            return None
        found = edited.translations()
        return [
            text
            for _, _, address, message in self._messages
            for text in message.read(_usable(found.get(address)))
        ]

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
        if _usable(pieces) is None:
            yield Edit(start, end, render(pieces))
            return
        message = Message(pieces, Languages(self.source.language, self.target), syntax, samples)
        self._messages.append((start, end, address, message))
        if message.is_broken:
            self._broken_lines.append(self.line_at(start))
        *first, last = message.slots(self.line_at(start), key, render)
        yield from (Edit(start, start, slot) for slot in first)
        yield Edit(start, end, last)

    def note_missing_rules(self) -> None:
        """Call it for a file that has plurals."""
        if self.target and not has_rules(self.target):
            note = (
                f"{self.source.name}: no plural rules are known for {language_name(self.target)}, "
                "so those of English are used."
            )
            if note not in self.notes:
                self.notes.append(note)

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


def _usable(pieces: Pieces | None) -> Pieces | None:
    """None for a value with the control codes that stand for codes here. It is no prose."""
    texts = (piece for piece in pieces or () if isinstance(piece, str))
    return None if any(map(MASKS.search, texts)) else pieces
