"""XLIFF's inline elements as the spans of a message."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...text.spans import Parts, Span, joined
from ..xml_tree import Element, Text

_WRAPPERS = frozenset({"g", "pc", "mrk"})
_STARTS, _ENDS = frozenset({"bpt", "bx", "sc", "sm"}), frozenset({"ept", "ex", "ec", "em"})
_LINE_BREAK = re.compile(r"(?i)\blb\b|LINE_BREAK|<br\b")
_ONLY_TAGS = re.compile(r"(?s)(?:<!--.*?-->|</?[A-Za-z][^<>]*>)++")


def parts_of(element: Element, xml: str) -> Parts:
    """The content of a source or target. `xml` is the text of the file."""
    return joined(list(_parts(element, xml)))


def segments_of(element: Element) -> dict[str, Element]:
    """The segments that a `seg-source` or a target is parted into, by their `mid`."""
    marks = (mark for mark in element.descendants("mrk") if mark.attributes.get("mtype") == "seg")
    return {mark.attributes.get("mid", str(place)): mark for place, mark in enumerate(marks)}


def _parts(parent: Element, xml: str) -> Iterator[str | Span]:
    parts: list[str | Span] = []
    # Elements such as `bpt` and `ept` are a pair only if both are here, properly nested.
    unclosed: list[tuple[int, Span, str]] = []
    for child in _with_protected_spans(parent):
        if isinstance(child, Text):
            parts.append(child.value)
            continue
        name = f"{child.name} {_first(child, 'id', 'mid', 'startRef')}"
        if child.name in _WRAPPERS and not child.is_self_closing and not _is_protected(child):
            parts.append(Span(xml[child.start : child.inner_start], "open", element=name))
            parts += _parts(child, xml)
            parts.append(Span(xml[child.inner_end : child.end], "close", element=f"/{name}"))
            continue
        side, partner = _side(child)
        is_break = _LINE_BREAK.search(" ".join(child.attributes.values()) + child.text())
        role = "mark" if side else "break" if is_break and not _is_protected(child) else "word"
        span = Span(xml[child.start : child.end], role, element=name)
        if side == "open":
            unclosed.append((len(parts), span, partner))
        elif side == "close" and unclosed and unclosed[-1][2] == partner:
            index, opening, _ = unclosed.pop()
            parts[index], span = replace(opening, role="open"), replace(span, role="close")
        parts.append(span)
    return iter(parts)


def _with_protected_spans(parent: Element) -> Iterator[Element | Text]:
    """The children, with all from an `sm` that forbids translation to its `em` as one element."""
    ends = {end.attributes.get("startRef"): end.end for end in parent.elements("em")}
    skip_until = 0
    for child in parent.children:
        if child.start < skip_until:
            continue
        if isinstance(child, Element) and child.name == "sm" and _is_protected(child):
            skip_until = max(ends.get(child.attributes.get("id"), 0), child.end)
            child = replace(child, tag="ph", end=skip_until)
        yield child


def _side(element: Element) -> tuple[str, str]:
    """Whether the element opens or closes formatting, and what it shares with its partner."""
    if element.name in _STARTS | _ENDS:
        partner = _first(element, "rid", "startRef", "id")
        return "open" if element.name in _STARTS else "close", partner
    if element.name == "it":
        return "alone", ""
    # Angular and Lit write each tag as an empty element, and tell which by a name or a copy.
    if found := re.fullmatch(r"(START|CLOSE)_(\w+?)(?:_\d+)?", _first(element, "equiv", "id")):
        return "open" if found[1] == "START" else "close", found[2]
    native = _first(element, "equiv-text", "disp") or element.text()
    tag = re.match(r"<(/?)(?!br\b|img\b|input\b)([\w-]+)", native)
    if tag and _ONLY_TAGS.fullmatch(native) and not native.endswith("/>"):
        return "close" if tag[1] else "open", tag[2]
    return "", ""


def _is_protected(element: Element) -> bool:
    attributes = element.attributes
    return attributes.get("translate") == "no" or attributes.get("mtype") == "protected"


def _first(element: Element, *names: str) -> str:
    return next(filter(None, map(element.attributes.get, names)), "")
