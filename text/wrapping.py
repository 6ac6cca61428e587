"""Joining wrapped lines, and breaking text into lines again."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import regex

TAG = r"<[^<>]{0,500}>|\{\\[^{}]{0,500}\}"
_UNSPACED = r"\p{Han}\u3001-\u30ff\uff01-\uff60\u0e00-\u0eff\p{Myanmar}\p{Khmer}"
_IS_UNSPACED = regex.compile(f"[{_UNSPACED}]")
_FINISHED = regex.compile(
    rf"(?r)(?:[\p{{Sentence_Terminal}}…:;♪♫\])）]|፡፡|၊၊)(?:[\s\"'”“’»«」』]|{TAG})*"
)
# A line ends after a space, or between the letters of a script that has none. It never starts
# with a closing mark or a vowel sign, nor ends with an opening mark.
_BREAK = regex.compile(
    rf"(?:{TAG})(*SKIP)(*FAIL)|(?<=\S)[ \t]++(?=[^\s?!:;»])"
    rf"|(?<=[{_UNSPACED}])(?<![\p{{Ps}}\u0e40-\u0e44\u0ec0-\u0ec4\u17d2\u1039])(?=[\p{{L}}\p{{N}}\p{{Ps}}])"
    r"(?![\p{Lm}ぁぃぅぇぉっゃゅょァィゥェォッャュョ\u0e30\u0e32\u0e33\u0e46\u0eb0\u0eb2\u0eb3])"
)
_PAUSE = regex.compile(r"[,;:.!?，、。！？]")
# In characters: how far a cut is moved to come at a pause, or at a space.
_PAUSE_PULL = 6


def is_unfinished(line: str) -> bool:
    return not _FINISHED.match(line)


def needs_no_space(line: str, following: str) -> bool:
    """Whether the lines meet in a script that puts no spaces between words."""
    return bool(_IS_UNSPACED.match(line[-1:]) and _IS_UNSPACED.match(following))


def unwrap(lines: Sequence[str]) -> str:
    parts = [lines[0].rstrip() if len(lines) > 1 else lines[0]]
    for line in map(str.strip, lines[1:]):
        parts += [line] if needs_no_space(parts[-1], line) else [" ", line]
    return "".join(parts)


def visible_length(text: str) -> int:
    return len(regex.sub(TAG, "", text))


def wrap_to_width(text: str, width: int, indent: str = "") -> list[str]:
    """Lines as long as `width` allows. Those after the first are indented."""
    breaks = [*(found.end() for found in _BREAK.finditer(text)), len(text) + 1]
    lines: list[str] = []
    start = 0
    while start < len(text):
        prefix = indent if lines else ""
        reach = start + width - len(prefix) + text.startswith(" ", start + width - len(prefix))
        reach = len(text) + 1 if reach >= len(text) else reach
        end = breaks[max(bisect_right(breaks, reach) - 1, bisect_right(breaks, start))]
        lines.append(prefix + text[start:end].rstrip())
        start = end
    return lines or [""]


def divide(text: str, shares: Sequence[int]) -> list[str]:
    """Parts whose lengths are about as the `shares`; fewer, if the text has too few words."""
    breaks = [found.end() for found in _BREAK.finditer(text)]
    if len(breaks) < len(shares):
        return _cut(text, breaks)
    lengths = (visible_length(part) for part in _parts(text, breaks))
    *offsets, length = accumulate(lengths)
    *targets, total = accumulate(shares)
    has_spaces = not _IS_UNSPACED.search(text)

    def distance(index: int, ideal: float) -> float:
        before = text[max(breaks[index] - 2, 0) : breaks[index]]
        pauses = _PAUSE.match(before.rstrip()[-1:]) or (not has_spaces and before.endswith(" "))
        return abs(offsets[index] - before.endswith(" ") - ideal) - _PAUSE_PULL * bool(pauses)

    chosen = [-1]
    for done, target in enumerate(targets):
        ideal = length * target / max(total, 1)
        first, last = chosen[-1] + 1, len(breaks) - len(targets) + done
        nearest = min(max(bisect_left(offsets, ideal), first), last)
        near = range(max(nearest - _PAUSE_PULL, first), min(nearest + _PAUSE_PULL, last) + 1)
        chosen.append(min(near, key=lambda index: distance(index, ideal)))
    return _cut(text, [breaks[index] for index in chosen[1:]])


def _parts(text: str, cuts: list[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _cut(text: str, cuts: list[int]) -> list[str]:
    return [part.strip() for part in _parts(text, cuts)]
