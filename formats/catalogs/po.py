"""gettext's PO and POT: each empty translation is filled, and its entry marked fuzzy."""

import re
from collections.abc import Hashable, Iterable, Iterator
from typing import BinaryIO

from ...core.errors import InputError
from ...core.languages import ENGLISH
from ...text.spans import typed_text
from ..language_tags import is_language
from ..splicing import Edit
from .catalog import STUB_PREFIX, Catalog
from .edited_messages import Held
from .plurals import TargetForm, gettext_forms, gettext_rule, match_forms
from .po_entries import PoEntry, quoted, read_entries, write_strings
from .variables import BRACES, JAVA, PLAIN, PRINTF, QT, Syntax, shows_count

_LANGUAGES_OF_SYNTAX = {
    PRINTF: "c objc python php javascript perl awk lua go java-printf",
    BRACES: "python-brace csharp rust c++",
    JAVA: "java",
    QT: "qt qt-plural kde",
}
_SYNTAX_OF_FLAG = {
    f"{language}-format": syntax
    for syntax, languages in _LANGUAGES_OF_SYNTAX.items()
    for language in languages.split()
}
_NO_CONTEXT = "(no context)"
_SOURCE_FIELDS = {"one": "msgid", "other": "msgid_plural"}


class PoDocument(Catalog):
    encoding_declaration = re.compile(rb'(?mi)^"Content-Type:[^"\r\n]*charset=\s*([\w.:-]+)')

    def write(self, translations: Iterable[str], out: BinaryIO) -> None:
        """gettext reads neither UTF-16, nor a byte-order mark, nor lines that end in CR alone."""
        line_end = self.line_end if "\n" in self.text else "\n"
        for text in self._filled(translations):
            out.write(text.removeprefix("\ufeff").replace(self.line_end, line_end).encode())

    def held(self) -> Iterator[Held]:
        for entry in self.entries:
            for name, field in entry.translations.items():
                yield Held(_address(entry, name), [field.text], "fuzzy" not in entry.flags)

    def frame(self) -> str:
        """Editors rewrap a file and update its header, so only messages and remarks count."""
        return repr(
            [
                (_address(entry, ""), [found["comment"].strip() for found in entry.comment("# ")])
                for entry in self.entries
            ]
        )

    def edits(self) -> Iterator[Edit]:
        entries = list(read_entries(self.text, self._syntax_error))
        self.header = next((entry for entry in entries if entry.is_header), None)
        self.entries = [entry for entry in entries if not entry.is_header]
        self._with_context = {entry.text("msgid") for entry in entries if entry.text("msgctxt")}
        if not entries:
            return
        # `msginit` fills a catalog for the source's own language with copies.
        self._existing = [
            field.text
            for entry in self.entries
            for field in entry.translations.values()
            if field.text.removeprefix(STUB_PREFIX)
            not in ("", entry.text("msgid"), entry.text("msgid_plural"))
        ]
        self._is_template = self._check_language()
        rule = self._stated("Plural-Forms")
        changes = self._header_changes()
        self._forms = gettext_forms(changes.get("Plural-Forms", rule)) or ()
        yield from self._header_edits(changes)
        for entry in self.entries:
            yield from self._entry_edits(entry)

    def _stated(self, name: str) -> str:
        header = self.header and self.header.text("msgstr")
        found = re.search(rf"(?mi)^{name}:(.*)", header or "")
        return found[1].strip() if found else ""

    def _check_language(self) -> bool:
        """Refuse a file in another language, and say whether this one is a template."""
        stated = self._stated("Language")
        if self.target is None or is_language(stated, self.target):
            return False
        is_unstated = stated.upper() in ("", "LANGUAGE", "LL", "LL_CC")
        is_source = is_language(stated, self.language) or is_language(stated, ENGLISH)
        if not is_unstated and (self._existing or not is_source):
            assert self.header
            raise self.wrong_language(self.line_at(self.header.fields["msgid"].start), stated)
        self.keep_unlabelled(self._existing)
        return not self._existing

    def _header_changes(self) -> dict[str, str]:
        changes = {}
        target = self.target or self.language or ENGLISH
        if self.target and not is_language(self._stated("Language"), target):
            changes["Language"] = self.target_tag.replace("-", "_")
        if not re.search(r"(?i)charset=\s*utf-8\b", self._stated("Content-Type")):
            changes["Content-Type"] = "text/plain; charset=UTF-8"
        stated = gettext_forms(self._stated("Plural-Forms"))
        needed = gettext_forms(gettext_rule(target)) or ()
        has_plurals = any("msgid_plural" in entry.fields for entry in self.entries)
        # A template's rule is that of its source language, and a copy of a template may keep it.
        is_too_short = len(stated or ()) < len(needed) and not self._existing
        is_wrong = stated is None or self._is_template or is_too_short
        if is_wrong and stated != needed and (has_plurals or self._stated("Plural-Forms")):
            changes["Plural-Forms"] = gettext_rule(target)
            self.note_missing_rules()
        return changes

    def _header_edits(self, changes: dict[str, str]) -> Iterator[Edit]:
        if self.header is None or "msgstr" not in self.header.fields:
            lines = "".join(f"{name}: {value}\n" for name, value in changes.items())
            header = ['msgid ""', f"msgstr {write_strings(lines, self.line_end)}", "", ""]
            yield Edit(0, 0, self.line_end.join(header))
            return
        field = self.header.fields["msgstr"]
        typed = self.text[slice(*field.span)]
        if field.text and not field.text.endswith("\n") and changes:
            typed = typed[:-1] + '\\n"'
        for name, value in changes.items():
            line = quoted(f"{name}: {value}\n")
            # A long value runs on over several strings, up to its `\n`.
            stated = re.search(rf'(?is)(?:(?<=")|(?<=\\n)){name}:.*?\\n', typed)
            if stated:
                typed = typed[: stated.start()] + line[1:-1] + typed[stated.end() :]
            else:
                typed += self.line_end + line
        yield Edit(*field.span, typed)

    def _entry_edits(self, entry: PoEntry) -> Iterator[Edit]:
        syntax = next(filter(None, map(_SYNTAX_OF_FLAG.get, entry.flags)), PLAIN)
        target_forms = self._target_forms(entry, syntax)
        fields = entry.translations
        empty = [
            wanted
            for wanted in target_forms
            if entry.text(_SOURCE_FIELDS[wanted.source])
            if self.wants(
                _address(entry, wanted.name), self._is_template or _is_missing(entry, wanted.name)
            )
        ]
        edits = [edit for wanted in empty for edit in self._fill(entry, wanted, syntax)]
        # A template has two forms, which is one too many for Japanese.
        for previous, (name, field) in zip(fields.values(), list(fields.items())[1:], strict=False):
            if int(name) >= len(target_forms) and (self._is_template or not field.text):
                edits.append(Edit(previous.span[1], field.span[1], ""))
        flag = [self._fuzzy_flag(entry)] if empty and "fuzzy" not in entry.flags else []
        if edits:
            yield from self.with_marks(edits, lambda needs_review: flag if needs_review else [])

    def _target_forms(self, entry: PoEntry, syntax: Syntax) -> list[TargetForm]:
        if "msgid_plural" not in entry.fields:
            return [TargetForm("msgstr", "one")]
        counted = {form: shows_count(text, syntax) for form, text in _sources(entry).items()}
        # Whatever the source's language, gettext takes `msgid` for 1 and the plural for the rest.
        return match_forms(self._forms, ENGLISH, counted)

    def _fill(self, entry: PoEntry, wanted: TargetForm, syntax: Syntax) -> Iterator[Edit]:
        if field := entry.fields.get(wanted.name):
            span, keyword = field.span, ""
        else:
            fields = entry.fields.items()
            end = max(
                one.span[1] for key, one in fields if not key.isdecimal() or key < wanted.name
            )
            span, keyword = (end, end), f"{self.line_end}msgstr[{wanted.name}] "
        yield from self.translate(
            span,
            [wanted.text_from(_sources(entry))],
            lambda parts: keyword + write_strings(typed_text(parts), self.line_end),
            key=self._key(entry) + (f"[{wanted.name}]" if wanted.name.isdecimal() else ""),
            address=_address(entry, wanted.name),
            syntax=syntax,
            samples=wanted.samples,
            context=self._context(entry),
            note=" ".join(found["comment"][2:].strip() for found in entry.comment("#.")),
        )

    def _context(self, entry: PoEntry) -> str:
        """A correction without a context applies in all, so a `msgid` that has others gets one."""
        has_others = entry.text("msgid") in self._with_context
        return entry.text("msgctxt") or (_NO_CONTEXT if has_others else "")

    def _key(self, entry: PoEntry) -> str:
        """The entry's context, or its first place in the program, or its line."""
        places = [place for found in entry.comment("#:") for place in found["comment"][2:].split()]
        line = str(self.line_at(entry.fields["msgid"].start))
        return entry.text("msgctxt") or next(iter(places), line)

    def _fuzzy_flag(self, entry: PoEntry) -> Edit:
        if flags := entry.comment("#,"):
            start = flags[-1].start("comment") + len("#,")
            return Edit(start, start, " fuzzy," if flags[-1]["comment"][2:].strip() else " fuzzy")
        previous = [found.start("comment") for found in entry.comment("#|")]
        start = min(previous + [field.start for field in entry.fields.values()])
        return Edit(start, start, f"#, fuzzy{self.line_end}")

    def _syntax_error(self, offset: int, problem: str) -> InputError:
        return self.source.error(self.line_at(offset), f"this is not valid PO: {problem}.")


def _sources(entry: PoEntry) -> dict[str, str]:
    return {form: entry.text(name) or "" for form, name in _SOURCE_FIELDS.items()}


def _is_missing(entry: PoEntry, name: str) -> bool:
    stubs = (STUB_PREFIX + text for text in _sources(entry).values() if text)
    return entry.text(name) in (None, "", *stubs)


def _address(entry: PoEntry, name: str) -> Hashable:
    return entry.text("msgctxt"), entry.text("msgid"), name
