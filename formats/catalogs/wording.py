"""One wording of a program's message: text and spans, as a slot's text and back."""

import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

import regex

from ...text.placeholders import match_placeholders
from ...text.spans import Marked, Parts, Span, hide, joined, spans_in, typed_text
from ...text.strings import with_working_syntax
from ...text.tags import defuse_tags
from ..base import Reviewed

# A masked text has one control character in the place of each span, so that patterns can search
# the whole wording. Spans that end a line or a sentence get the second.
MASK, _BREAK_MASK = "\0", "\1"
_MASK_OF_ROLE = {"break": _BREAK_MASK, "stop": _BREAK_MASK}
MASKS = re.compile("[\0\1]")
# A line that ends a sentence, or that has columns.
_CLOSED_LINE = re.compile("[.!?:;…。！？\1][\"'’”)\0]*$|\\S(?: {3}|\t)|[^\\s\1]\1[^\\s\1]")
_OPENS_BLOCK = re.compile("[-*•+#>|\1]|\\w{1,2}[.)] ")
# A menu's `&Quit`, `E&xit`, `_Open` or `E_xit`, but not `R&D`, `&amp;`, `_emphasis_` or `user_id`.
_ACCELERATOR = regex.compile(
    r"[^&_]{0,60}?((?<!\w)&(?=\p{L})|&(?=\p{Ll})|(?<!\S)_(?=\p{Lu})|(?<=\b\p{Lu}\p{Ll}*)_(?=\p{Ll}))"
    r"(?!\w+[;=])[^&_]{1,60}"
)


def has_masks(parts: Parts) -> bool:
    """Whether its text holds the control codes that stand for spans here, and so is no prose."""
    return any(isinstance(part, str) and MASKS.search(part) for part in parts)


def mask(parts: Parts) -> str:
    return "".join(
        part if isinstance(part, str) else _MASK_OF_ROLE.get(part.role, MASK) for part in parts
    )


def unmask(masked: str, spans: Iterable[Span]) -> list[str | Span]:
    first, *rest = MASKS.split(masked)
    parts = [first, *(part for pair in zip(spans, rest, strict=True) for part in pair)]
    return [part for part in parts if part]


def split_edges(parts: Parts) -> tuple[str, list[str | Span], str]:
    """The space before a wording, the wording, and the space after it."""
    masked = mask(parts)
    body = masked.strip()
    start = masked.find(body)
    return masked[:start], unmask(body, spans_in(parts)), masked[start + len(body) :]


class Wording:
    """`text` is for a slot: without outer space, wrapped lines or a menu's accelerator."""

    def __init__(self, parts: Parts) -> None:
        self._parts = joined(parts)
        self._before, body, self._after = split_edges(parts)
        self._spans = spans_in(body)
        wrapped = mask(body)
        # Markdown's lines are not wrapped anew, which would cut a heading or a table's row in two.
        has_blocks = any(one.is_in_string and one.role in _MASK_OF_ROLE for one in self._spans)
        masked, self._line_break = (wrapped, "") if has_blocks else _unwrap(wrapped)
        self._width = max(40, *map(len, wrapped.split("\n")))
        masked, self._accelerator = _take_accelerator(masked)
        self.text = hide(unmask(masked, self._spans))

    def write(self, translation: str) -> list[str | Span]:
        """The translation as this wording was typed."""
        if translation == self.text:
            return self._parts
        # A message with tags is shown as HTML or the like, where a model's `<word>` is one more.
        has_tags = any(span.typed.startswith("</") and not span.element for span in self._spans)
        is_reviewed = isinstance(translation, Reviewed)
        parts: list[str | Span] = []
        own = _new_variables(translation, self.text) if is_reviewed else []
        with_placeholders = _span_finder([*own, *(s for s in self._spans if s.is_placeholder)])
        # A person may write "one file" for "# file".
        placed = self.text.place(
            MASKS.sub("", translation), may_drop=lambda span: is_reviewed and not span.element
        )
        for part in with_working_syntax(placed):
            if isinstance(part, Span):
                parts.append(part)
            elif has_tags and not is_reviewed:
                parts += with_placeholders(defuse_tags(part, typed_text(self._parts)))
            else:
                parts += with_placeholders(part)
        masked = _put_accelerator(mask(parts).strip(), self._accelerator)
        if self._line_break:
            masked = "\n".join(
                self._line_break.join(wrap(line, self._width)) for line in masked.split("\n")
            )
        return unmask(self._before + masked + self._after, spans_in(parts))

    def read(self, parts: Parts) -> Marked:
        """The opposite of `write`, for a translation that a person may have edited."""
        masked = mask(parts).strip()
        if self._line_break:
            one_line = " ".join(map(str.strip, masked.split("\n")))
            masked = _unwrap(masked)[0] if "\n" in self.text else one_line
        if self._accelerator:
            sign = self._accelerator[0]
            masked = re.sub(rf"\({sign}\w\)|{sign}(?=\w)", "", masked, count=1)
        hidden = {span.typed for span in self._spans if not span.is_placeholder}
        spans = (
            replace(span, is_placeholder=not span.element and span.typed not in hidden)
            for span in spans_in(parts)
        )
        return self.text.adopt(hide(unmask(masked, spans)))


def _new_variables(translation: str, source: str) -> list[Span]:
    """A person may write `%2$s` for `%s`, or `%d file` for `One file`. Neither is to be escaped."""
    found = (one[0] for one in match_placeholders(translation) if one[0][0] in "%{")
    return [Span(typed, is_placeholder=True) for typed in found if typed not in f"{source} %%"]


def _span_finder(spans: Iterable[Span]) -> Callable[[str], Parts]:
    """A function that parts a text at each of the spans."""
    by_typed = {span.typed: span for span in spans}
    if not by_typed:
        return lambda text: [text]
    any_span = re.compile(f"({'|'.join(map(re.escape, sorted(by_typed, key=len, reverse=True)))})")
    return lambda text: [by_typed.get(part, part) for part in any_span.split(text)]


def wrap(line: str, width: int) -> list[str]:
    """The line broken at single spaces, so that joining the parts with a space restores it."""
    words = re.split(r"(?<=\S) (?=\S)", line)
    fillers = " ".join("x" * len(word) for word in words)
    lines, start = [], 0
    for filler in textwrap.wrap(fillers, width, break_long_words=False):
        lines.append(line[start : start + len(filler)])
        start += len(filler) + 1
    return lines or [line]


def _unwrap(masked: str) -> tuple[str, str]:
    """The text with lines joined where a sentence runs on, and the line break that was used."""
    lines = masked.split("\n")
    chunks, line_break = [lines[0]], ""
    for line, following in pairwise(lines):
        if _runs_on(line.strip(), start := following.lstrip()) and not line.endswith("\r"):
            line_break = line_break or "\n" + following.removesuffix(start)
            chunks[-1:] = [chunks[-1].rstrip(), " ", start]
        else:
            chunks += ["\n", following]
    return "".join(chunks), line_break


def _runs_on(line: str, following: str) -> bool:
    if not following or _OPENS_BLOCK.match(following) or _CLOSED_LINE.search(line[-200:]):
        return False
    return len(line) >= (25 if following[0].islower() else 55)


def has_accelerator(text: str) -> bool:
    return _ACCELERATOR.fullmatch(text) is not None


def _take_accelerator(masked: str) -> tuple[str, str]:
    """The text without its accelerator's sign, and that sign with its letter."""
    if not (found := _ACCELERATOR.fullmatch(masked)):
        return masked, ""
    at = found.start(1)
    return masked[:at] + masked[at + 1 :], masked[at : at + 2]


def _put_accelerator(masked: str, accelerator: str) -> str:
    """It goes on the same letter, or else on the first. A script without case gets `(&Q)`."""
    if not accelerator or not masked:
        return masked
    sign, letter = accelerator
    places = (rf"(?i)\b{letter}", f"(?i){letter}", r"\p{Cased}")
    found = next(filter(None, (regex.search(place, masked) for place in places)), None)
    if not found:
        return f"{masked}({accelerator.upper()})"
    return masked[: found.start()] + sign + masked[found.start() :]
