"""Guards: signs, read from the texts alone, that a translation cannot be trusted."""

from collections.abc import Callable
from functools import lru_cache

from ..core.records import Flag
from .answer import is_answer
from .changed_unit import has_changed_unit
from .checked_text import CheckedText
from .copy import is_copy
from .length import is_too_long, is_truncated
from .loop import has_loop
from .lost_number import has_lost_number
from .lost_placeholder import has_lost_placeholder
from .unknown_characters import has_unknown_characters
from .wrong_language import is_wrong_language

GUARDS: dict[Flag, Callable[[CheckedText, CheckedText], bool]] = {
    "copy": is_copy,
    "wrong_language": is_wrong_language,
    "loop": has_loop,
    "lost_number": has_lost_number,
    "changed_unit": has_changed_unit,
    "lost_placeholder": has_lost_placeholder,
    "truncated": is_truncated,
    "too_long": is_too_long,
    "unknown_characters": has_unknown_characters,
    "unfaithful": is_answer,  # Others take a model to find: pipeline/stages/meaning.py.
}

# Cached: one source is checked against many outputs, and paths often give the same text.
checked_source = lru_cache(maxsize=2048)(CheckedText)


def check(source: str, source_language: str, text: str, language: str) -> list[Flag]:
    """The flags for `text`, a pivot translation or a candidate, checked against `source`."""
    return list(_flags(source, source_language, text, language))


# `auto` comes back to a window's pairs, of which there are about six for each of 1,024 sentences.
@lru_cache(maxsize=8192)
def _flags(source: str, source_language: str, text: str, language: str) -> tuple[Flag, ...]:
    original, output = checked_source(source, source_language), CheckedText(text, language)
    return tuple(flag for flag, guard in GUARDS.items() if guard(original, output))
