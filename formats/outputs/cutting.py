"""Taking paragraphs out of a page, with the marks and tags that only they needed."""

import re
from collections.abc import Collection

from ..passages import PassageDocument
from ..splicing import Edit, edited_text

_GAP, _KEPT = "\0", "\1"
_EMPTY_ELEMENT = re.compile(
    r"<(p|li|h[1-6]|d[dtl]|[ou]l|blockquote|figcaption)\b[^<>]*>[\s\0]*\0\s*</\1>", re.IGNORECASE
)
# A line without tags or prose goes whole. So does a heading's underline, or a table's.
_EMPTY_LINE = (
    r"^(?:\0\r?\n(?:=+|--+)|[> ]*[^<>\x01\n]*\0[^<>\x01\n]*(?:\n[-: ]*\|[-|: ]+)?)\r?(?:\n|\Z)"
)
_EMPTY_BLOCK = re.compile(
    rf"(?:\A|(?<=\n\n)|(?<=\n\r\n))(?:{_EMPTY_LINE})+\r?\n|^\r?\n(?:{_EMPTY_LINE})+\Z|{_EMPTY_LINE}",
    re.MULTILINE,
)


def without_segments(page: PassageDocument, places: Collection[int]) -> str:
    """The page's text, without each passage whose segments are all at these places."""
    edits, start = [], 0
    for passage in page.passages:
        own = range(start, start := start + len(list(passage.translatable())))
        if own and all(place in places for place in own):
            edits.append(Edit(passage.start, passage.end, _GAP))
        elif own:
            edits += (Edit(at, at, _KEPT) for at in (passage.start, passage.end))
    text, emptied = edited_text(page.text, edits), 1
    while emptied:
        text, emptied = _EMPTY_ELEMENT.subn(_GAP, text)
    return _EMPTY_BLOCK.sub("", text).replace(_GAP, "").replace(_KEPT, "")
