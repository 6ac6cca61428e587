"""A URL, an address, a tag or a format field that did not come through unchanged."""

import re
from collections import Counter

from .checked_text import CheckedText


def has_lost_placeholder(source: CheckedText, output: CheckedText) -> bool:
    """Each placeholder must occur as often as in the source, in any order."""
    if not source.placeholders:
        return False
    return any(
        _count(placeholder, output.text) < _count(placeholder, source.text)
        for placeholder in Counter(source.placeholders) - Counter(output.placeholders)
    )


def _count(placeholder: str, text: str) -> int:
    """Another script's suffix may touch a URL, but more Latin letters make it another URL."""
    if not any(character.isalnum() for character in placeholder):  # Emoji may be spaced out.
        return text.replace(" ", "").count(placeholder.replace(" ", ""))
    end = r"(?![\w/])" if placeholder[-1].isalnum() and len(placeholder) > 4 else ""
    return len(re.findall(re.escape(placeholder) + end, text, re.ASCII))
