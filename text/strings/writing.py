"""Making a string's pairs work where a translation has put them."""

from ..spans import Parts, Span, joined
from .findings import Pair

_EMPHASIS_SIGNS = "*_~"


def with_working_pairs(parts: Parts) -> list[str | Span]:
    """No pair has a space just inside it, or a letter just outside where that would undo it."""
    tidy = _with_spaces_outside(parts)
    spaced: list[str | Span] = []
    for before, part, after in zip(["", *tidy], tidy, [*tidy[1:], ""], strict=False):
        left, right = _typed(before)[-1:], _typed(after)[:1]
        if _is_end(part, "open") and _is_undone(part, left, right):
            spaced.append(" ")
        spaced.append(part)
        if _is_end(part, "close") and _is_undone(part, right, left):
            spaced.append(" ")
    return joined(spaced)


def _with_spaces_outside(parts: Parts) -> list[str | Span]:
    """Emphasis around nothing is dropped, since it would show as stars."""
    tidy: list[str | Span] = []
    for part in joined(parts):
        for one in _with_edges_apart(part):
            place = len(tidy)
            while place and (
                _is_end(tidy[place - 1], "open")
                if _is_gap(one)
                else _is_end(one, "close") and _is_gap(tidy[place - 1])
            ):
                place -= 1
            is_empty = place and _is_end(one, "close") and _is_end(tidy[place - 1], "open")
            if is_empty and _typed(one)[0] in _EMPHASIS_SIGNS:
                del tidy[place - 1]
            else:
                tidy.insert(place, one)
    return tidy


def _with_edges_apart(part: str | Span) -> list[str | Span]:
    if isinstance(part, Span) or not (body := part.strip(" ")):
        return [part]
    return [*filter(None, part.partition(body))]


def _is_undone(end: str | Span, outside: str, inside: str) -> bool:
    """Stars fail only between a letter outside and punctuation inside, as in `a**"b"**`."""
    assert isinstance(end, Span)
    is_emphasis = end.typed[0] in _EMPHASIS_SIGNS
    return outside.isalnum() and (end.origin.needs_room or (is_emphasis and not inside.isalnum()))


def _is_end(part: str | Span, role: str) -> bool:
    return isinstance(part, Span) and part.role == role and isinstance(part.origin, Pair)


def _is_gap(part: str | Span) -> bool:
    return not part.strip(" ") if isinstance(part, str) else part.role == "break"


def _typed(part: str | Span) -> str:
    return part if isinstance(part, str) else part.typed
