"""The syntax of ICU messages that choose their wording: `{n, plural, one {...} other {...}}`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import regex

from ...text.placeholders import find_placeholders
from ...text.spans import Parts, Span, joined, spans_in
from .wording import MASKS, mask

HASH = Span("#")
"""The count, inside a plural's branch."""
_MAX_DEPTH = 5
_HEAD = re.compile(
    r"\{\s*+([\w.-]++)\s*+,\s*+(plural|selectordinal|select)\s*+,(?:\s*+offset\s*+:\s*+(\d{1,9}))?"
)
_BRANCH = re.compile(r"(\s*+)([^\s{}\0\1]++)(\s*+\{)")
_TAIL = re.compile(r"\s*+\}")
_CODE = re.compile(
    r"</?\w(?:[^<>{}\0\1]|\{\w++\}){0,2000}+>|\{\{[^{}\0\1]*+\}\}|[$%]?\{[^{}\0\1]*+\}"
)
_PLAIN = re.compile(r"[^{}#'<$%\0\1]++|.", re.DOTALL)
_QUOTED = re.compile(r"'([{}#](?:[^'\0\1]|'')*+)'")
# What needs quoting, outside a plural and inside one: braces, `#`, and the apostrophe itself.
_SPECIAL = {
    is_plural: re.compile(rf"(?:\{{\w+\}}|[{signs}])(?:\{{\w+\}}|[{signs}'])*|'")
    for is_plural, signs in [(False, "{}"), (True, "{}#")]
}
_ELISION = regex.compile(r"(?<=\p{L})'\Z")


class Branch(NamedTuple):
    space: str
    opening: str
    """From the end of its key to its brace."""
    body: "Body"


@dataclass(frozen=True, eq=False)
class Choice:
    variable: str
    kind: str
    offset: int
    head: str
    """From its brace to its first branch, as typed."""
    branches: dict[str, Branch]
    tail: str

    @property
    def is_plural(self) -> bool:
        return self.kind != "select"


Body: TypeAlias = Sequence[str | Span | Choice]


def has_choice(text: str) -> bool:
    return _HEAD.search(text) is not None


def parse(parts: Parts) -> Body | None:
    """The message as text without escapes, spans and choices. None if its syntax is broken."""
    parser = _Parser(mask(parts), iter(spans_in(parts)))
    try:
        body = parser.body(0, in_plural=False, has_hash=False)
    except ValueError:
        return None
    return body if parser.position == len(parser.masked) else None


def escape(parts: Parts, in_plural: bool, always_double: bool) -> list[str | Span]:
    """Text that ICU will not take for syntax.

    Angular shows a doubled apostrophe as typed, and so does Flutter by default. So unless the
    source doubles its own, one that ICU would take for a quote becomes a curly one.
    """

    def escaped(found: re.Match[str]) -> str:
        if found[0] != "'":
            return "'" + found[0].replace("'", "''") + "'"
        if always_double:
            return "''"
        if found.string[found.end() : found.end() + 1] not in "{}#<|'":
            return "'"
        return "‘" if found.string[: found.start()].endswith(" ") else "’"

    special = _SPECIAL[in_plural]
    parts = with_curly_elisions(joined(parts))
    return [special.sub(escaped, part) if isinstance(part, str) else part for part in parts]


def with_curly_elisions(parts: Parts) -> list[str | Span]:
    """ICU takes the apostrophe of `l'{name}` for a quote. A curly one is right in any library."""
    changed = list(parts)
    for index, (part, following) in enumerate(pairwise(parts)):
        if isinstance(part, str) and isinstance(following, Span) and following.typed[0] in "{#<":
            changed[index] = _ELISION.sub("’", part)
    return changed


class _Parser:
    def __init__(self, masked: str, spans: Iterator[Span]) -> None:
        self.masked, self.spans, self.position = masked, spans, 0

    def body(self, depth: int, in_plural: bool, has_hash: bool) -> Body:
        """Read up to a closing brace. `has_hash` also holds in a `select` inside a plural."""
        body: list[str | Span | Choice] = []
        open_pairs = 0
        while self.masked[self.position : self.position + 1] not in ("", "}"):
            body.append(part := self._part(depth, in_plural, has_hash))
            if isinstance(part, Span):
                open_pairs += (part.role == "open") - (part.role == "close")
            if open_pairs < 0:
                break
        if open_pairs:
            raise ValueError("An element runs from one branch into another.")
        return body

    def _part(self, depth: int, in_plural: bool, has_hash: bool) -> str | Span | Choice:
        if head := self._take(_HEAD):
            return self._choice(head, depth + 1, has_hash)
        if span := self._take(_CODE):
            role = "mark" if span[0].startswith("<") else "word"
            return Span(span[0], role, is_placeholder=find_placeholders(span[0]) == [span[0]])
        if self._take(MASKS):
            return next(self.spans)
        if self.masked.startswith("''", self.position):
            self.position += 2
            return "'"
        may_quote = in_plural or not self.masked.startswith("'#", self.position)
        if may_quote and (quoted := self._take(_QUOTED)):
            return quoted[1].replace("''", "'")
        text = self._need(_PLAIN)[0]
        if text == "{":
            raise ValueError("A brace is never closed.")
        return HASH if text == "#" and has_hash else text

    def _choice(self, head: re.Match[str], depth: int, has_hash: bool) -> Choice:
        if depth > _MAX_DEPTH:
            raise ValueError("Choices are nested too deeply.")
        is_plural = head[2] != "select"
        branches = {}
        while start := self._take(_BRANCH):
            body = self.body(depth, is_plural, has_hash or is_plural)
            branches[start[2]] = Branch(start[1], start[3], body)
            self._need(_TAIL)
        if not branches:
            raise ValueError("A choice has no branch.")
        return Choice(head[1], head[2], int(head[3] or 0), head[0], branches, self._need(_TAIL)[0])

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.masked, self.position):
            self.position = found.end()
        return found

    def _need(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if found := self._take(pattern):
            return found
        raise ValueError("A brace is never closed.")
