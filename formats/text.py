"""Plain text: a segment per line, or per paragraph if it is hard-wrapped."""

from collections.abc import Iterator
from copy import copy
from functools import partial
from itertools import groupby, islice, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Self

import regex

from ..core.settings.files import FileSettings
from ..text.lists import item_mark_length
from ..text.spans import Marked
from ..text.strings import mark_string
from ..text.wrapping import is_unfinished, unwrap, wrap_to_width
from .base import Document, Slot, unchanged
from .source import Source

_FENCE = regex.compile(r"\s*+(`{3,}+)[^`]*")
_LONGEST_CODE = 2000  # In lines.
_LINES_LOOKED_AT = 200
_WIDTHS = range(35, 121)
# A line that is this much of the paragraph's widest was ended by the margin, not by its writer.
_FULL = 0.6
# A sentence ends inside the line.
_STOP = regex.compile(r"\w\w[.!?][\"”»)]? +\w|[。！？।؟] ?\w")


class TextDocument(Document):
    def prepare(self) -> None:
        start = list(islice(self.source.lines(), _LINES_LOOKED_AT))
        asked = self.settings.unwrap
        self._unwraps = _looks_wrapped(start) if asked is None else asked

    def reopen(self, output: Path) -> Self | None:
        # An output is divided as its source was, however its own lines look.
        decided = copy(self)
        decided.settings = self.settings.model_copy(update={"unwrap": self._unwraps})
        return super(TextDocument, decided).reopen(output)

    def parts(self) -> Iterator[str | Slot]:
        lines, number = self.source.lines(), 1
        has_fences = self.settings.string_syntax in ("auto", "markdown")
        told = _with_fences(lines) if has_fences else ((False, line) for line in lines)
        for is_code, group in groupby(told, itemgetter(0)):
            if self._unwraps and not is_code:
                for own in _paragraphs(line for _, line in group):
                    yield Slot(number, unwrap(own), partial(_as_paragraph, own))
                    number += len(own)
                continue
            for _, line in group:
                yield f"{line}\n" if is_code else Slot(number, line, _as_line)
                number += 1


class StringDocument(Document):
    """Text given directly, whose syntax reaches over lines. It is one segment, as a cell is."""

    def parts(self) -> Iterator[str | Slot]:
        yield Slot(1, "\n".join(self.source.lines()), unchanged)
        yield "\n"


def direct_text(text: str, settings: FileSettings) -> Document:
    """Text given directly. It is divided as a text file is, unless that would cut its syntax."""
    spans = Marked.of(mark_string(text, settings.string_syntax)).spans.values()
    is_whole = "\n" in text.strip() and any(
        span.role in ("stop", "break") or "\n" in span.typed for span in spans
    )
    return (StringDocument if is_whole else TextDocument)(Source.of_text(text), settings)


def _with_fences(lines: Iterator[str]) -> Iterator[tuple[bool, str]]:
    """Each line, and whether it belongs to a fenced block of code. Such a block must be closed."""
    for line in lines:
        block, is_closed = [line], False
        if opening := _FENCE.fullmatch(line):
            for following in islice(lines, _LONGEST_CODE):
                block.append(following)
                if is_closed := following.strip() == opening[1]:
                    break
        yield from ((is_closed, one) for one in block)


def _as_line(translation: str) -> str:
    return translation.replace("\r\n", " ").replace("\n", " ") + "\n"


def _as_paragraph(lines: list[str], translation: str) -> str:
    if len(lines) == 1:
        return _as_line(translation)
    if translation != unwrap(lines):
        indent = lines[1][: len(lines[1]) - len(lines[1].lstrip())]
        lines = wrap_to_width(_as_line(translation).rstrip(), max(map(len, lines)), indent)
    return "".join(f"{line}\n" for line in lines)


def _paragraphs(lines: Iterator[str]) -> Iterator[list[str]]:
    """A blank line, a list's item, a rule or a short line parts two paragraphs."""
    paragraph: list[str] = []
    width = 0
    for line in lines:
        if paragraph and not _runs_on(paragraph[-1], line, max(width, len(line))):
            yield paragraph
            paragraph, width = [], 0
        paragraph.append(line)
        width = max(width, len(line))
    if paragraph:
        yield paragraph


def _runs_on(line: str, following: str, width: int) -> bool:
    words = following.lstrip()
    if not any(map(str.isalpha, line)) or not any(map(str.isalpha, words)):
        return False
    if item_mark_length(words, "und"):
        return False
    is_full = len(line) >= _FULL * width or len(f"{line} {words.split()[0]}") > width
    return is_full or (is_unfinished(line) and words[0].islower())


def _looks_wrapped(lines: list[str]) -> bool:
    """Whether sentences plainly run over a common margin. A corpus must never pass for that."""
    lengths = sorted(len(line) for line in lines if line.strip())
    # A few lines, such as long links, may stick out.
    width = lengths[len(lengths) * 9 // 10] if lengths else 0
    if width not in _WIDTHS:
        return False
    paragraphs = [group for group in _paragraphs(iter(lines)) if len(group) > 1]
    breaks = [pair for group in paragraphs for pair in pairwise(group) if is_unfinished(pair[0])]
    at_margin = [
        after
        for line, after in breaks
        if max(0.7 * width, 0.88 * width - len(after.split()[0])) <= len(line) <= 1.15 * width
    ]
    # Captions and titles lack a stop too, but each starts with a capital and holds no stop.
    go_on = sum(not after.lstrip()[0].isupper() or bool(_STOP.search(after)) for after in at_margin)
    ended = sum(not is_unfinished(group[-1]) for group in paragraphs)
    stops = sum(len(_STOP.findall(line)) for group in paragraphs for line in group) + ended
    return (
        len(at_margin) >= max(2, len(lengths) / 4, 0.8 * len(breaks))
        and 2 * go_on >= len(at_margin)
        and ended > 0
        and 8 * stops >= len(at_margin)
    )
