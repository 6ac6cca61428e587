"""Hiding placeholders behind short markers that a model is likely to copy."""

import re
from dataclasses import dataclass
from itertools import count

from .placeholders import LINE_BREAK, match_placeholders

_MARKER = re.compile(r"( ?)(?<![A-Za-z])(X\d+)( ?)")
# `%s` and `{}` are filled in by position, so a translation must keep their order.
_POSITIONAL = re.compile(r"%(?!\d\$|\()[^%]*(?:\s|$)|\{(?:[:!][^{}]*)?\}")


@dataclass(frozen=True, slots=True)
class Span:
    """One placeholder, or several with only space between them."""

    start: int
    end: int
    text: str
    is_word: bool
    """Whether it takes part in the sentence's grammar, as tags and emoji do not."""
    has_tag: bool


def find_spans(text: str) -> list[Span]:
    spans: list[Span] = []
    for found in match_placeholders(text):
        start, is_word, has_tag = found.start(), found.lastgroup is None, found.lastgroup == "tag"
        if spans and spans[-1].is_word == is_word and not text[spans[-1].end : start].strip():
            previous = spans.pop()
            start, has_tag = previous.start, has_tag or previous.has_tag
        spans.append(Span(start, found.end(), text[start : found.end()], is_word, has_tag))
    return spans


def between(text: str, spans: list[Span]) -> list[str]:
    """The text before, between and after the spans."""
    starts = [0, *(span.end for span in spans)]
    ends = [*(span.start for span in spans), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


class Markers:
    """Replaces each span of a sentence with a marker, and restores them in its translation."""

    def __init__(self, text: str, spans: list[Span]) -> None:
        self._typed = text
        unused = (f"X{number}" for number in count(1) if f"X{number}" not in text)
        self._spans = {marker: span for span, marker in zip(spans, unused, strict=False)}
        first, *rest = between(text, spans)
        self.text = first
        for (marker, span), after in zip(self._spans.items(), rest, strict=True):
            left = " " if not span.is_word or self.text[-1:].isalnum() else ""
            right = " " if after[:1].isalnum() else ""
            self.text += f"{left}{marker}{right}{after}"

    def survived(self, translation: str) -> bool:
        """Whether each marker is there once, and in order where the order carries meaning."""
        found = [marker for _, marker, _ in _MARKER.findall(translation) if marker in self._spans]
        tags = [marker for marker, span in self._spans.items() if span.has_tag]
        positional = [m for m, span in self._spans.items() if _POSITIONAL.search(span.text)]
        return sorted(found) == sorted(self._spans) and all(
            [marker for marker in found if marker in ordered] == ordered
            for ordered in (tags, positional)
        )

    def restore(self, translation: str) -> str:
        return _MARKER.sub(self._restore_one, translation)

    def _restore_one(self, found: re.Match[str]) -> str:
        left, marker, right = found.groups()
        if (span := self._spans.get(marker)) is None:
            return found[0]
        if span.has_tag:
            spaced_left, spaced_right = self._spacing(span)
            left, right = left if spaced_left else "", right if spaced_right else ""
        return f"{left}{span.text}{right}"

    def _spacing(self, tag: Span) -> tuple[bool, bool]:
        """Whether a space may stand before and after a tag. None goes on its inner side."""
        spaced_left = self._typed[tag.start - 1 : tag.start].isspace()
        spaced_right = self._typed[tag.end : tag.end + 1].isspace()
        if not (spaced_left or spaced_right or LINE_BREAK.search(tag.text)):
            spaced_right = tag.text.startswith(("</", "[/"))
            spaced_left = not spaced_right
        return spaced_left, spaced_right
