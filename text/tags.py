"""Lifting tags and emoji out of a text, so that it is translated as if it had none."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import regex

from .placeholders import LINE_BREAK, match_placeholders

_NAME = regex.compile(r"[<\[](/?)([\w:-]+)")
_BLOCKS = regex.compile(
    r"</?(?:p|div|h[1-6r]|[uod]l|li|d[dt]|t[rdh]|table|t(?:head|body|foot)|blockquote|pre|section"
    r"|article|header|footer|title|option|caption|figure|figcaption|details|summary|s\d+)(?![\w:-])",
    regex.IGNORECASE,
)
# With no partner, this is a word, as in `cp <file> <folder>`.
_ARGUMENT = regex.compile(r"<(?!(?:[biu]|w?br|em)>)[A-Za-z][\w-]*>", regex.IGNORECASE)
_NOTE_NUMBER = regex.compile(r"[\[(]?[\d*†‡,–-]{1,8}[\])]?")
_BEFORE_NOTE = regex.compile(r"(?r)\p{L}(?:\p{L}{2}|[.,;:!?)\"”»。]{1,2})")
_ENDS_WORD = regex.compile(r"[\s.,;:!?)\]。，]|$")
_ANY_TAG = regex.compile(r"<(/?([^\s<>/.]+)[^<>]*)>")
_DEEPEST = 50


@dataclass(slots=True, eq=False)
class Tag:
    """A pair around `start:end` of the untagged text, or a tag that stands alone at `start`."""

    opening: str
    start: int
    end: int
    closing: str = ""
    filler: str = ""
    """What parts the words in a break's place: a space, or a line feed, which ends a sentence."""
    children: list["Tag"] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Tagged:
    typed: str
    text: str
    """Without the tags."""
    tags: list[Tag]
    """The outermost ones, in order."""


def untagged(text: str) -> str:
    return lift_tags(text).text


def defuse_tags(translation: str, source: str, brackets: Sequence[str] = "‹›") -> str:
    """The translation with other `brackets` around what looks like a tag that the source lacks."""
    known = source.lower()
    names = {found[2] for found in _ANY_TAG.finditer(known)}

    def defused(found: regex.Match[str]) -> str:
        closes_own = found[1] == f"/{found[2]}" and found[2].lower() in names
        is_own = closes_own or found[0].lower() in known
        return found[0] if is_own else f"{brackets[0]}{found[1]}{brackets[1]}"

    return _ANY_TAG.sub(defused, translation)


def lift_tags(typed: str) -> Tagged:
    found = [match for match in match_placeholders(typed) if match.lastgroup]
    if not found:
        return Tagged(typed, typed, [])
    partners = _partners(found)
    closers = set(partners.values())
    text = _Text()
    stack = [Tag("", 0, 0)]
    position = 0
    for index, match in enumerate(found):
        if match.start() < position:
            continue
        text.add(typed[position : match.start()])
        position = match.end()
        if index in closers:
            pair = stack.pop()
            pair.closing, pair.end = match[0], text.length
        elif index not in partners and _ARGUMENT.fullmatch(match[0]) and not _is_block(match[0]):
            text.add(match[0])
        elif index not in partners or _is_note(found, index, partners[index], text):
            position = found[partners.get(index, index)].end()
            following = found[index + 1] if index + 1 < len(found) else None
            stack[-1].children.append(_lift_alone(match, position, following, text))
        else:
            stack.append(Tag(match[0], text.length, text.length))
            stack[-2].children.append(stack[-1])
        text.fence()
    text.add(typed[position:])
    return Tagged(typed, "".join(text.parts), stack[0].children)


class _Text:
    """The untagged text so far."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.length = 0
        self.tail = ""
        self._fence = 0

    def add(self, text: str) -> None:
        self.parts.append(text)
        self.length += len(text)
        self.tail = (self.tail + text)[-8:]

    def fence(self) -> None:
        """A tag stands here, so what came before can no longer be taken back."""
        self._fence = self.length

    def take_space(self) -> str:
        """Take back a single space after a word."""
        if self.length == self._fence or self.tail[-1] != " " or not self.tail[-2:].strip():
            return ""
        self.parts[-1], self.tail = self.parts[-1][:-1], self.tail[:-1]
        self.length -= 1
        return " "


def _is_block(tag: str) -> bool:
    return bool(_BLOCKS.match(tag))


def _partners(found: list[regex.Match[str]]) -> dict[int, int]:
    """For each opening tag that is properly closed, the index of its closing tag."""
    partners: dict[int, int] = {}
    stack: list[tuple[str, int]] = []
    for index, match in enumerate(found):
        named = _NAME.match(match[0])
        if not named or match[0].endswith("/>") or _is_block(match[0]):
            continue
        name = named[2].lower()
        if not named[1]:
            if len(stack) < _DEEPEST and not LINE_BREAK.match(match[0]):
                stack.append((name, index))
        elif any(name == other for other, _ in stack):
            while (opened := stack.pop())[0] != name:
                pass
            partners[opened[1]] = index
    return partners


def _is_note(found: list[regex.Match[str]], opening: int, closing: int, text: _Text) -> bool:
    """Whether a pair holds a footnote's number, which would otherwise spoil the word before it."""
    typed, start, end = found[opening].string, found[opening].start(), found[closing].end()
    if end - start > 500 or not _BEFORE_NOTE.match(text.tail) or typed[end : end + 1].isalnum():
        return False
    inner = range(opening, closing)
    held = "".join(typed[found[index].end() : found[index + 1].start()] for index in inner)
    # Without spaces between words, a number after a letter is nothing special.
    is_unspaced = text.tail[-1].isalpha() and text.tail[-1].upper() == text.tail[-1].lower()
    return bool(_NOTE_NUMBER.fullmatch(held)) and not (is_unspaced and held.isdecimal())


def _lift_alone(
    match: regex.Match[str], end: int, following: regex.Match[str] | None, text: _Text
) -> Tag:
    typed = match.string
    tag, after = typed[match.start() : end], typed[end : end + 1]
    is_break = bool(LINE_BREAK.match(tag))
    repeated = following and following.start() == end and LINE_BREAK.match(following[0])
    filler = ""
    if _is_block(tag) or (is_break and repeated and tag != r"\r"):
        filler = "\n"
    elif text.tail[-1:].strip() and not _ENDS_WORD.match(after):
        filler = " " if is_break or (match.lastgroup == "emoji" and after.isalnum()) else ""
    elif _ENDS_WORD.match(after):
        tag = text.take_space() + tag
    lifted = Tag(tag, text.length, text.length, filler=filler)
    text.add(filler)
    return lifted
