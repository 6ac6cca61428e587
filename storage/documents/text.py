"""Plain text: a segment per line, or per paragraph with `--unwrap`."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise

from ...text.lists import item_mark_length
from ...text.wrapping import is_unfinished, unwrap, wrap_to_width
from .base import Document, Slot

_LINES_LOOKED_AT = 200
_WIDTHS = range(35, 121)
# A line that is this much of the paragraph's widest was ended by the margin, not by its writer.
_FULL = 0.6


class TextDocument(Document):
    def prepare(self) -> None:
        start = list(islice(self.source.lines(), _LINES_LOOKED_AT))
        if not self.settings.unwrap and _looks_wrapped(start):
            self.notes = [
                *self.notes,
                f"{self.source.name} seems to be wrapped in mid-sentence, and each line is "
                "translated by itself. Give --unwrap to translate whole paragraphs.",
            ]

    def parts(self) -> Iterator[str | Slot]:
        if not self.settings.unwrap:
            for number, line in enumerate(self.source.lines(), 1):
                yield Slot(number, line, _as_line)
            return
        number = 1
        for lines in _paragraphs(self.source.lines()):
            yield Slot(number, unwrap(lines), partial(_as_paragraph, lines))
            number += len(lines)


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
    """Whether many lines reach a common margin in mid-sentence, in a text that has stops."""
    filled = [line for line in lines if line.strip()]
    width = max(map(len, filled), default=0)
    broken = sum(
        len(line) >= 0.75 * width and is_unfinished(line) and _runs_on(line, following, width)
        for line, following in pairwise(lines)
    )
    return width in _WIDTHS and 3 * broken >= len(filled) and not all(map(is_unfinished, filled))
