"""Finding a source's words, and the gaps between them, in its translation."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import regex

from .placeholders import match_placeholders

_WORD = regex.compile(r"\w+(?:(?:-|(?<=\d)[.,:](?=\d)|['’](?=\w\w?\b))\w+)*")
_UNSPACED = regex.compile(r"[\p{Han}\u3040-\u30ff\u0e00-\u0fff\p{Myanmar}\p{Khmer}]")
_INSIDE_LETTER = regex.compile(r"[\p{M}\u0e30\u0e32\u0e33]|(?<=[\u0e40-\u0e44\u17d2\u1039])")
# A word belongs to a span if more than this share of its attention goes there.
_BELONGS = 0.5


class Link(NamedTuple):
    """The share of a translated token's attention that goes to a token of the source."""

    start: int
    end: int
    source_start: int
    source_end: int
    weight: float


Align: TypeAlias = Callable[[list[tuple[str, str]]], list[list[Link] | None]]
"""The links for each source and translation, or None where that failed."""
Range: TypeAlias = tuple[int, int]


def words_of(text: str, token_starts: Collection[int] = ()) -> list[Range]:
    """A placeholder is one word. In a script without spaces, the model's tokens stand in."""
    words: list[Range] = []
    position = 0
    for start, end in [*(found.span() for found in match_placeholders(text)), (len(text), None)]:
        for word in _WORD.finditer(text, position, start):
            cuts = []
            if _UNSPACED.search(word[0]):
                inner = range(word.start() + 1, word.end())
                cuts = [at for at in inner if at in token_starts and _may_cut(text, at)]
            words += pairwise([word.start(), *cuts, word.end()])
        if end is not None:
            words.append((start, position := end))
    return words


def _may_cut(text: str, at: int) -> bool:
    return bool(_UNSPACED.search(text, at - 1, at + 1)) and not _INSIDE_LETTER.match(text, at)


def moved(links: list[Link], old: tuple[str, str], new: tuple[str, str]) -> list[Link]:
    """The links of a source and translation, for a slightly different spelling of both."""
    source, target = (_mover(*texts) for texts in zip(old, new, strict=True))
    return [Link(*target(*link[:2]), *source(*link[2:4]), link.weight) for link in links]


def _mover(old: str, new: str) -> Callable[[int, int], Range]:
    if old == new:
        return lambda start, end: (start, end)
    folded = [[character.lower() for character in text] for text in (old, new)]
    places: list[Range] = []  # for each old character
    for kind, start, end, new_start, new_end in SequenceMatcher(None, *folded, False).get_opcodes():
        if kind == "equal":
            places += pairwise(range(new_start, new_end + 1))
        else:
            places += [(new_start, new_end)] * (end - start)
    return lambda start, end: (places[start][0], places[end - 1][1])


class Alignment:
    """Without links, it takes the words to be in the same order."""

    def __init__(self, source: str, target: str, links: Sequence[Link]) -> None:
        self.source, self.target = source, target
        self.source_words = words_of(source, {link.source_start for link in links})
        self.words = words_of(target, {link.start for link in links})
        self._looks: list[dict[Range, float]] = [defaultdict(float) for _ in self.words]
        """For each word of the translation, its attention to stretches of the source."""
        starts, ends = [start for start, _ in self.words], [end for _, end in self.words]
        for link in links:
            if link.source_start < link.source_end:
                for word in range(bisect_right(ends, link.start), bisect_left(starts, link.end)):
                    self._looks[word][link.source_start, link.source_end] += link.weight
        for word, looks in enumerate(self._looks):
            if not looks:
                start = len(source) * self.words[word][0] // len(target)
                looks[start, max(len(source) * self.words[word][1] // len(target), start + 1)] = 1
        self._pin_copies()

    def shares(self, start: int, end: int) -> list[float]:
        """For each word of the translation, the share of its attention within `start:end`."""
        return [
            sum(
                weight * max(min(end, last) - max(start, first), 0) / (last - first)
                for (first, last), weight in looks.items()
            )
            / sum(looks.values())
            for looks in self._looks
        ]

    def best_run(self, start: int, end: int, free: Collection[int]) -> range:
        """The run of `free` words that renders the source's `start:end`."""
        shares = self.shares(start, end)
        best, best_gain = range(0), -1.0
        first, gain = 0, 0.0
        for word, share in enumerate(shares):
            if word not in free:
                gain = 0.0
                continue
            if gain <= 0:
                first, gain = word, 0.0
            gain += share - _BELONGS
            if gain > best_gain:
                best, best_gain = range(first, word + 1), gain
        return best

    def best_gap(self, offset: int, gaps: range, bonus: Callable[[int], float]) -> int:
        """The gap that the fewest links cross, if the source is cut at `offset`. Gap 0 is first."""
        crossing, costs = 0.0, [0.0]
        for share in self.shares(0, offset):
            crossing += 1 - 2 * share
            costs.append(crossing)
        return min(gaps, key=lambda gap: costs[gap] - bonus(gap))

    def _pin_copies(self) -> None:
        """A placeholder or a number that was copied needs no guessing."""
        originals: dict[str, list[Range]] = defaultdict(list)
        copies: dict[str, list[int]] = defaultdict(list)
        for start, end in self.source_words:
            originals[self.source[start:end]].append((start, end))
        for word, (start, end) in enumerate(self.words):
            copies[self.target[start:end]].append(word)
        for text, places in originals.items():
            is_code = match_placeholders(text) or any(map(str.isdecimal, text))
            if is_code and len(copies[text]) == len(places):
                for word, place in zip(copies[text], places, strict=True):
                    self._looks[word] = {place: 1.0}
