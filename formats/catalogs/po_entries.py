"""The syntax of gettext's PO files, read with each field's place in the text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_STRING = r'"(?:[^"\\\r\n]|\\.)*+"'
_ITEM = re.compile(
    rf"""[\s\ufeff\x1a]*+(?:(?P<comment>\#[^\r\n]*+)
    |(?P<name>msgctxt|msgid_plural|msgid|domain|msgstr(?:\s*\[\s*(?P<index>\d{{1,3}})\s*\])?)
     \s*+(?P<strings>{_STRING}(?:\s*+{_STRING})*+)|(?P<end>\Z)|(?P<unknown>))""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))")
_LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_ESCAPED = str.maketrans(
    {chr(code): f"\\{code:03o}" for code in range(32)}
    | {character: f"\\{letter}" for letter, character in _LETTERS.items()}
    | {'"': '\\"', "\\": "\\\\", "\x04": ""}  # gettext parts context from message by \x04.
)


class Field(NamedTuple):
    start: int
    """Where its keyword starts."""
    span: tuple[int, int]
    """Where its quoted strings are."""
    text: str


@dataclass(slots=True)
class PoEntry:
    comments: list[re.Match[str]] = field(default_factory=list)
    fields: dict[str, Field] = field(default_factory=dict)
    """By keyword. A plural's translations are under `0`, `1` and so on."""

    def text(self, name: str) -> str | None:
        return self.fields[name].text if name in self.fields else None

    def comment(self, start: str) -> list[re.Match[str]]:
        return [found for found in self.comments if found["comment"].startswith(start)]

    @property
    def flags(self) -> list[str]:
        lines = (found["comment"][2:] for found in self.comment("#,"))
        return [flag.strip() for line in lines for flag in line.split(",")]

    @property
    def translations(self) -> dict[str, Field]:
        return {key: one for key, one in self.fields.items() if key == "msgstr" or key.isdecimal()}

    @property
    def is_header(self) -> bool:
        return self.text("msgid") == "" and "msgctxt" not in self.fields


def read_entries(text: str, error: Callable[[int, str], Exception]) -> Iterator[PoEntry]:
    """The entries that are not obsolete. `error` is given an offset and the problem."""
    entry, position = PoEntry(), 0
    while (item := _ITEM.match(text, position)) and item["unknown"] is None:
        position, name = item.end(), item["name"] or ""
        if entry.translations and not name.startswith("msgstr"):
            yield entry
            entry = PoEntry()
        if item["end"] is not None and not entry.fields:
            return
        if item["comment"]:
            if item["comment"].startswith("#~"):
                entry.comments.clear()  # The comments above an obsolete entry are its own.
            entry.comments.append(item)
        elif name != "domain":
            name = str(int(item["index"])) if item["index"] else name
            if not _may_follow(name, entry):
                where = item.start("name") if name else position
                raise error(where, "an entry needs one msgid, and then its msgstr")
            value = _value(item["strings"])
            entry.fields[name] = Field(item.start("name"), item.span("strings"), value)
    raise error(item.end() if item else position, "this is no comment, keyword or closed string")


def write_strings(text: str, line_end: str) -> str:
    """The text in quotes. If it has several lines, each gets a string, as gettext's tools do it."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    return line_end.join(map(quoted, lines if len(lines) == 1 else ["", *lines]))


def quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPED)}"'


def _may_follow(name: str, entry: PoEntry) -> bool:
    if not name or name in entry.fields:
        return False
    if name in ("msgctxt", "msgid"):
        return "msgid" not in entry.fields
    return "msgid" in entry.fields and name.isdecimal() == ("msgid_plural" in entry.fields)


def _value(strings: str) -> str:
    typed = "".join(string[1:-1] for string in re.findall(_STRING, strings))
    # Numeric escapes are bytes, so one letter can take several.
    return _ESCAPE.sub(_unescaped, typed.encode()).decode(errors="replace")


def _unescaped(found: re.Match[bytes]) -> bytes:
    if found[3]:
        return _LETTERS[letter].encode() if (letter := chr(found[3][0])) in _LETTERS else found[3]
    return bytes([int(found[1], 8) % 256 if found[1] else int(found[2], 16)])
