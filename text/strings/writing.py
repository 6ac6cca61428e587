"""Making a string's syntax work where a translation has put it."""

import re

from ..spans import Parts, Span, joined, spans_in, typed_text, with_gaps_outside
from .findings import Pair

_EMPHASIS_SIGNS = "*_~"
_TABLES_RULE = re.compile(r"\| ?:?-+:? ?\||-:? ?\| ?:?-")


def with_working_syntax(parts: Parts) -> list[str | Span]:
    """No pair has a space just inside it, or a letter just outside where that would undo it.

    A bar in a table's prose is escaped.
    """
    own = [span for span in spans_in(parts) if span.is_in_string]
    if not own:
        return list(parts)
    if any(span.role == "stop" and _TABLES_RULE.search(span.typed) for span in own):
        parts = [_in_table(parts, index) for index in range(len(parts))]
    apart = (one for part in parts for one in _edges_apart(part))
    # A link's address stays even if its words were lost.
    tidy = with_gaps_outside(apart, _role, lambda end: typed_text([end])[0] in _EMPHASIS_SIGNS)
    spaced: list[str | Span] = []
    for before, part, after in zip(["", *tidy], tidy, [*tidy[1:], ""], strict=False):
        left, right = typed_text([before])[-1:], typed_text([after])[:1]
        if _role(part) == "open" and _is_undone(part, left, right):
            spaced.append(" ")
        spaced.append(part)
        if _role(part) == "close" and _is_undone(part, right, left):
            spaced.append(" ")
    return joined(spaced)


def _in_table(parts: Parts, index: int) -> str | Span:
    """A row's prose lies between two bars. Only there is a bar escaped."""
    part, before = parts[index], typed_text(parts[max(index - 9, 0) : index])
    if not isinstance(part, str) or "|" not in before.rpartition("\n")[2]:
        return part
    row, end, rest = part.partition("\n")
    return row.replace("|", "\\|") + end + rest


def _role(part: str | Span) -> str:
    if isinstance(part, str):
        return "" if part.strip(" ") else "gap"
    if isinstance(part.origin, Pair):
        return part.role
    return "gap" if part.role == "break" else ""


def _edges_apart(part: str | Span) -> list[str | Span]:
    if isinstance(part, Span) or not (body := part.strip(" ")):
        return [part]
    return [*filter(None, part.partition(body))]


def _is_undone(end: str | Span, outside: str, inside: str) -> bool:
    """Stars fail only between a letter outside and punctuation inside, as in `a**"b"**`."""
    assert isinstance(end, Span)
    is_emphasis = end.typed[0] in _EMPHASIS_SIGNS
    return outside.isalnum() and (end.origin.needs_room or (is_emphasis and not inside.isalnum()))
