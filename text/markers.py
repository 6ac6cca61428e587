"""Hiding placeholders behind short markers that a model is likely to copy."""

import re
from dataclasses import dataclass
from itertools import count

from .alignment import Alignment, Link
from .placeholders import LINE_BREAK, is_ordered, match_placeholders

_MARKER = re.compile(r"( ?)(?<![A-Za-z])(X\d+)( ?)")
_TOUCHES = re.compile(r"[A-Za-z\d]")
# Models garble a marker into `x1`, `X 1` or `xylophone`, or spell it in their own script.
_LIKE_MARKER = re.compile(r"[xX]|\d")
_PART_OF_MARKER = re.compile(r"[xXХΧ]|\d{1,2}")
# These stay with the variable that they touch, as in `{width}x{height}px`.
_UNIT = re.compile(r"(?:x|px|pt|ms|[kKMGT]i?B)(?![\w.@:/-]*[^\W_]|_)")
_LEAST_SHARE = 0.2
_SPELLINGS = str.maketrans("xХхΧχ", "XXXXX", " ")


@dataclass(frozen=True, slots=True)
class Placeholder:
    """A placeholder at its place in a sentence. Several with only space between count as one."""

    start: int
    end: int
    typed: str
    is_word: bool
    """Whether it takes part in the sentence's grammar, as tags and emoji do not."""
    has_tag: bool
    is_ordered: bool
    """Whether it must not change places with another such placeholder."""


def group_placeholders(text: str) -> list[Placeholder]:
    placeholders: list[Placeholder] = []
    for found in match_placeholders(text):
        start, end = found.span()
        is_word, has_tag = found.lastgroup is None, found.lastgroup == "tag"
        if found[0][0] in "{%" and is_word and (unit := _UNIT.match(text, end)):
            end = unit.end()
        ordered = has_tag or is_ordered(found[0])
        if (
            placeholders
            and placeholders[-1].is_word == is_word
            and not text[placeholders[-1].end : start].strip()
        ):
            previous = placeholders.pop()
            start, has_tag = previous.start, has_tag or previous.has_tag
            ordered = ordered or previous.is_ordered
        placeholders.append(Placeholder(start, end, text[start:end], is_word, has_tag, ordered))
    return placeholders


def between(text: str, placeholders: list[Placeholder]) -> list[str]:
    """The text before, between and after the placeholders."""
    starts = [0, *(placeholder.end for placeholder in placeholders)]
    ends = [*(placeholder.start for placeholder in placeholders), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def differ_in_spelling_only(translation: str, mended: str) -> bool:
    """Whether a model kept every marker in its place, and only wrote `x1` or `X 1` for `X1`."""
    return translation.translate(_SPELLINGS) == mended.translate(_SPELLINGS)


class Markers:
    """Replaces a sentence's placeholders with markers, and restores them in its translation."""

    def __init__(self, text: str, placeholders: list[Placeholder]) -> None:
        self._typed = text
        unused = (f"X{number}" for number in count(1) if f"X{number}" not in text)
        self._hidden = dict(zip(unused, placeholders, strict=False))
        first, *rest = between(text, placeholders)
        self.text = first
        for (marker, placeholder), after in zip(self._hidden.items(), rest, strict=True):
            left = " " if not placeholder.is_word or _may_touch(self.text[-1:]) else ""
            right = " " if _may_touch(after[:1]) else ""
            self.text += f"{left}{marker}{right}{after}"

    @property
    def has_other_digits(self) -> bool:
        """Whether the sentence has a digit outside its placeholders."""
        words = between(self._typed, list(self._hidden.values()))
        return any(map(str.isdecimal, "".join(words)))

    def survived(self, translation: str) -> bool:
        """Whether each marker is there once, and in order where the order carries meaning."""
        return self.are_all_in(translation) and self.in_order(translation) == translation

    def are_all_in(self, translation: str) -> bool:
        found = [marker for _, marker, _ in _MARKER.findall(translation) if marker in self._hidden]
        return sorted(found) == sorted(self._hidden)

    def in_order(self, translation: str) -> str:
        """Undo any exchange of markers that must keep their order."""
        ordered = [marker for marker, hidden in self._hidden.items() if hidden.is_ordered]
        remaining = iter(ordered)
        return _MARKER.sub(
            lambda found: (
                f"{found[1]}{next(remaining, found[2])}{found[3]}"
                if found[2] in ordered
                else found[0]
            ),
            translation,
        )

    def put_back(self, sent: str, translation: str, links: list[Link]) -> str:
        """The translation with each marker once, where the links say that it belongs."""
        alignment = Alignment(sent, translation, links)
        words = alignment.words
        copies = [found for found in _MARKER.finditer(translation) if found[2] in self._hidden]
        free = {
            word
            for word, (start, end) in enumerate(words)
            if not any(start < copy.end(2) and copy.start(2) < end for copy in copies)
        }
        edits: list[tuple[int, int, str]] = []
        for original in _MARKER.finditer(sent):
            if (marker := original[2]) not in self._hidden:
                continue
            if own := [copy for copy in copies if copy[2] == marker]:
                edits += [(copy.start(), copy.end(2), "") for copy in own[1:]]
                continue
            if run := _garbled(alignment, original, free):
                free -= set(run)
                edits.append((words[run[0]][0], words[run[-1]][1], marker))
                continue
            gap = alignment.best_gap(original.start(2), range(len(words) + 1), lambda _: 0.0)
            at = words[gap - 1][1] if gap else 0
            edits.append((at, at, f" {marker}" if gap else f"{marker} "))
        text, position = "", 0
        for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
            text += translation[position:start]
            position = max(position, end)
            left = " " if _TOUCHES.match(text[-1:]) and new[:1] == "X" else ""
            right = " " if _TOUCHES.match(translation, position) and new[-1:].isdigit() else ""
            text += left + new + right
        return (text + translation[position:]).strip()

    def adopt(self, other: "Markers", text: str) -> str | None:
        """Replace `other`'s markers in a text with ours. None if the placeholders differ."""
        ours, theirs = (
            sorted((placeholder.typed, marker) for marker, placeholder in one._hidden.items())
            for one in (self, other)
        )
        if [placeholder for placeholder, _ in ours] != [placeholder for placeholder, _ in theirs]:
            return None
        names = {old: new for (_, old), (_, new) in zip(theirs, ours, strict=True)}
        return _MARKER.sub(lambda found: found[1] + names.get(found[2], found[2]) + found[3], text)

    def restore(self, translation: str) -> str:
        return _MARKER.sub(self._restore_one, translation)

    def _restore_one(self, found: re.Match[str]) -> str:
        left, marker, right = found.groups()
        if (placeholder := self._hidden.get(marker)) is None:
            return found[0]
        if placeholder.has_tag:
            spaced_left, spaced_right = self._spacing(placeholder)
            left, right = left if spaced_left else "", right if spaced_right else ""
        return f"{left}{placeholder.typed}{right}"

    def _spacing(self, tag: Placeholder) -> tuple[bool, bool]:
        """Whether a space may stand before and after a tag. None goes on its inner side."""
        spaced_left = self._typed[tag.start - 1 : tag.start].isspace()
        spaced_right = self._typed[tag.end : tag.end + 1].isspace()
        if not (spaced_left or spaced_right or LINE_BREAK.search(tag.typed)):
            spaced_right = tag.typed.startswith(("</", "[/"))
            spaced_left = not spaced_right
        return spaced_left, spaced_right


def _may_touch(character: str) -> bool:
    """Whether it could run into a marker. An invisible one is dropped, and its neighbour could."""
    return character.isalnum() or not (character.isprintable() or character.isspace())


def _garbled(alignment: Alignment, marker: re.Match[str], free: set[int]) -> range:
    """The words that a lost marker became. No other word is ever replaced."""
    texts = [alignment.target[start:end] for start, end in alignment.words]
    copied = {alignment.source[start:end] for start, end in alignment.source_words}
    free = {word for word in free if texts[word] not in copied}
    shares = alignment.shares(*marker.span(2))
    alike = [word for word in sorted(free) if _LIKE_MARKER.search(texts[word])]
    best = max(alike, key=lambda word: shares[word], default=None)
    if best is None or shares[best] < max(_LEAST_SHARE, max(shares) / 2):
        return range(0)
    before, after = (
        w in free and bool(_PART_OF_MARKER.fullmatch(texts[w])) for w in (best - 1, best + 1)
    )
    return range(best - before, best + 1 + after)
