"""Repetition that the source does not have."""

import re
from collections import Counter
from collections.abc import Iterator

from ..core.languages import uses_spaces
from .checked_text import CheckedText, size_of

_STUTTER = re.compile(r"([^\s\d]\S{0,11}? ?)\1{7,}|\d{24}")
_DRAWN_OUT = re.compile(r"([^\s\d]\S{0,11}? ?)\1{3,}|\d{12}")
_GAP = re.compile(r"\s{32}")
_MAX_PERIOD = 200
_MOST_ECHO = 0.2
# One repeated word may be an idiom: "little by little".
_LEAST_ECHOED_LETTERS = 11


def has_loop(source: CheckedText, output: CheckedText) -> bool:
    """A stutter, a phrase back to back, or an output that keeps returning to its own words."""
    if _may_stutter(output):
        if _STUTTER.search(output.prose) and not _DRAWN_OUT.search(source.prose):
            return True
        if _GAP.search(output.text) and not _GAP.search(source.text):
            return True
    is_echoing = echo(source, output) > _MOST_ECHO and _said_again(output) > _LEAST_ECHOED_LETTERS
    if is_echoing and not any(repeats > 2 for _, repeats in _repeats(source.words)):
        return True
    if len(output.words) - len(set(output.words)) < 3:
        return False
    repeats = max((n for phrase, n in _repeats(output.words) if _is_suspect(phrase, n)), default=0)
    if not repeats and output.size <= 1.3 * source.size:
        return False
    allowed = max((n for _, n in _repeats(source.words)), default=1)
    if repeats > allowed + allowed // 3:
        return True
    return allowed < 3 and _repeated_share(output) > _repeated_share(source) + 0.3


def echo(source: CheckedText, output: CheckedText) -> float:
    """How much more of the output than of the source is words said again, from 0 to 1."""
    # Without spaces there are no words to count.
    if not (uses_spaces(source.language) and (repeated := _said_again(output))):
        return 0.0
    return max(repeated / output.size - _said_again(source) / max(source.size, 1), 0.0)


def _said_again(checked: CheckedText) -> float:
    """The letters in the repeats of words that are too long to be articles or the like."""
    if len(set(checked.words)) == len(checked.words):
        return 0.0
    repeats = (word for word, count in Counter(checked.words).items() for _ in range(count - 1))
    sizes = (size_of(word) for word in repeats if not word.isdigit())
    return sum(size for size in sizes if size >= 4)


def _may_stutter(output: CheckedText) -> bool:
    """A loop inside a word, or of punctuation, shows as a long word or as many non-letters."""
    longest = max(map(len, output.words), default=0)
    return longest >= 16 or len(output.prose) - output.size > len(output.words) + 6


def _repeats(words: list[str]) -> Iterator[tuple[list[str], int]]:
    """Each phrase that stands back to back, and how often."""
    last_seen: dict[tuple[str, ...], int] = {}
    counted_to = 0
    for start, word in enumerate(words):
        # A repeated phrase starts where this word, or this pair of words, was last seen.
        for key in ((word,), tuple(words[start : start + 2])):
            previous, last_seen[key] = last_seen.get(key, start), start
            period = start - previous
            if not 0 < period <= _MAX_PERIOD or start < counted_to:
                continue
            phrase, end = words[previous:start], start
            while words[end : end + period] == phrase:
                end += period
            if end > start:
                yield phrase, (end - previous) // period
                counted_to = end - period


def _is_suspect(phrase: list[str], repeats: int) -> bool:
    """Doubling a word or short phrase is normal. Longer phrases are allowed fewer repeats."""
    letters = "".join(phrase)
    if not letters.strip("0"):  # The groups of 1 000 000 000 000.
        return False
    if len(phrase) >= 4 and size_of(letters) >= 16:
        return repeats >= 2
    return repeats >= (3 if len(phrase) > 1 else 4)


def _repeated_share(checked: CheckedText) -> float:
    """The share of short phrases seen before, which shows loops that vary a little on each turn."""
    length = 3 if uses_spaces(checked.language) else 8
    phrases = list(zip(*(checked.words[shift:] for shift in range(length)), strict=False))
    return 1 - len(set(phrases)) / len(phrases) if phrases else 0.0
