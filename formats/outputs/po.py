"""A PO file that exists already. As with `msgmerge`, it gets its template's new entries."""

import re
from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from typing import Any

from ..catalogs.po import PoDocument
from ..catalogs.po_entries import PoEntry
from ..splicing import LINE_END, Edit
from .base import Changes, short_hash
from .bilingual import BilingualOutput

_LONGEST_KEY = 60
_FUZZY = re.compile(r"\s*\bfuzzy\b\s*,|,\s*\bfuzzy\b")


class PoOutput(BilingualOutput[PoDocument]):
    def keys_in(self, document: PoDocument) -> dict[Hashable, str]:
        return {address: _key(address) for address in document.places}

    def is_in_source(self, address: Any, key: str) -> bool:
        return address[:2] in self._in_source

    @cached_property
    def _in_source(self) -> dict[tuple[str | None, str | None], PoEntry]:
        return {_message(entry): entry for entry in self._source.entries}

    def new_sources(self, output: PoDocument) -> Iterator[Edit]:
        own, line_end = {_message(entry): entry for entry in output.entries}, output.line_end
        after = _end(output.header) if output.header else len(output.text.rstrip())
        for message, entry in self._in_source.items():
            if (old := own.get(message)) is None:
                typed = self._source.text[_start(entry) : entry.fields["msgid"].span[1]]
                new = LINE_END.sub(line_end, f"\n\n{typed}{self._plural(entry)}{_blank(entry)}")
                yield Edit(after, after, new)
                continue
            after = _end(old)
            if old.text("msgid_plural") != entry.text("msgid_plural"):
                new, end = self._plural(entry), after
                if new and "msgid_plural" in old.fields:
                    end = old.fields["msgid_plural"].span[1]
                else:
                    new += _blank(entry)
                yield Edit(old.fields["msgid"].span[1], end, LINE_END.sub(line_end, new))

    def clearing(
        self, base: PoDocument, changes: Changes, gone: Collection[Hashable]
    ) -> Iterator[Edit]:
        for entry in base.entries:
            addresses = [(*_message(entry), name) for name in entry.translations]
            keys = [_key(address) for address in addresses]
            if _message(entry) not in self._in_source:
                held = [a for a, key in zip(addresses, keys, strict=True) if key in self.found]
                if all(address in gone for address in held):
                    yield Edit(len(base.text[: _start(entry)].rstrip()), _end(entry), "")
                continue
            # The flag belongs to the whole entry. Filling sets it again if a new form needs it.
            staying = [key for key in keys if key not in changes.wanted]
            if staying != keys and all(key in changes.peoples for key in staying):
                yield from _without_fuzzy(base, entry)

    def _plural(self, entry: PoEntry) -> str:
        field = entry.fields.get("msgid_plural")
        return f"\n{self._source.text[field.start : field.span[1]]}" if field else ""


def _message(entry: PoEntry) -> tuple[str | None, str | None]:
    return entry.text("msgctxt"), entry.text("msgid")


def _key(address: Any) -> str:
    """As in `menu|Open` or `%d file[1]`."""
    context, message, name = address
    key = message if context is None else f"{context}|{message}"
    if len(key) > _LONGEST_KEY:
        key = f"{key[: _LONGEST_KEY - 13]}…{short_hash(key)}"
    return f"{key}[{name}]" if name.isdecimal() else key


def _blank(entry: PoEntry) -> str:
    return '\nmsgstr[0] ""' if "msgid_plural" in entry.fields else '\nmsgstr ""'


def _start(entry: PoEntry) -> int:
    own = (one.start("comment") for one in entry.comments if not one["comment"].startswith("#~"))
    return min([*own, *(field.start for field in entry.fields.values())])


def _end(entry: PoEntry) -> int:
    return max(field.span[1] for field in entry.fields.values())


def _without_fuzzy(document: PoDocument, entry: PoEntry) -> Iterator[Edit]:
    for line in entry.comment("#,"):
        start, end = line.span("comment")
        flags = line["comment"][2:]
        if flags.strip() == "fuzzy":
            yield Edit(start, end + len(document.line_end), "")
        else:
            yield Edit(start + 2, end, _FUZZY.sub("", flags, count=1))
