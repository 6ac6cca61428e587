"""Putting translated parts together, with spaces as the target's script wants them."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import regex

from ..core.languages import script_of
from .placeholders import LINE_BREAK

# A part is translated text, a placeholder that stands for a word, or anything else that is copied.
Kind: TypeAlias = Literal["translated", "word", "copied"]

# Thai and its neighbours have no spaces between words, but do have them between sentences.
_TIGHT_SCRIPTS = ("Hans", "Hant", "Jpan")
_TIGHT = regex.compile(r"[\p{Han}\u3001-\u30ff\uff01-\uff60]")
_SPACE = regex.compile(r"\s")
_CLOSING = regex.compile(r"</|\[/|[\p{Pe}\p{Pf}\p{Po}]")


def spaced(parts: Sequence[tuple[str, Kind]], target: str) -> list[str]:
    """The parts' texts, ready to join: one may gain a space at its end, and a space may go."""
    filled = [part for part in parts if part[0]]
    texts = [text for text, _ in filled]
    if len(filled) > 1:
        (_drop_spaces if script_of(target) in _TIGHT_SCRIPTS else _add_spaces)(filled, texts)
    remaining = iter(texts)
    return [text and next(remaining) for text, _ in parts]


def _drop_spaces(parts: list[tuple[str, Kind]], texts: list[str]) -> None:
    for index in range(1, len(parts) - 1):
        (left, left_kind), (gap, _), (right, right_kind) = parts[index - 1 : index + 2]
        translated = left_kind == right_kind == "translated"
        if gap == " " and translated and _TIGHT.search(left[-2:] + right[0]):
            texts[index] = ""


def _add_spaces(parts: list[tuple[str, Kind]], texts: list[str]) -> None:
    """Add the spaces between words that an unspaced source lacks, outside any tags."""
    previous = None
    for index, (text, kind) in enumerate(parts):
        if kind == "copied":
            continue
        if previous is not None and "translated" in (kind, parts[previous][1]):
            glue = [copied for copied, _ in parts[previous + 1 : index]]
            around = "".join([parts[previous][0][-1], *glue, text[0]])
            parted = _SPACE.search(around) or LINE_BREAK.search(around)
            if not parted and "-" not in glue:
                closers = next((n for n, g in enumerate(glue) if not _CLOSING.match(g)), len(glue))
                texts[previous + closers] += " "
        previous = index
