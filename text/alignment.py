"""Finding a source's words, and the gaps between them, in its translation."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np
import regex
from numpy.typing import NDArray

from .placeholders import match_placeholders

_WORD = regex.compile(r"\w+(?:(?:-|(?<=\d)[.,:](?=\d)|['’](?=\w\w?\b))\w+)*")
_UNSPACED = regex.compile(r"[\p{Han}\u3040-\u30ff\u0e00-\u0fff\p{Myanmar}\p{Khmer}]")
_INSIDE_LETTER = regex.compile(r"[\p{M}\u0e30\u0e32\u0e33]|(?<=[\u0e40-\u0e44\u17d2\u1039])")
# A translated word goes inside a pair of tags if this share of it comes from the words there.
_BELONGS = 0.5
# It needs this much more if the pair would then hold more words than its source suggests.
_EXTRA_WORD = 0.25
# Keeps a link that only one direction sees.
_FLOOR = 0.01


class Link(NamedTuple):
    """The share of a translated token's attention that goes to a token of the source."""

    start: int
    end: int
    source_start: int
    source_end: int
    weight: float
    is_reverse: bool = False
    """Whether it is the source's token that attends, forced under the translation."""


Align: TypeAlias = Callable[[list[tuple[str, str]]], list[list[Link] | None]]
"""The links for each source and translation, or None where that failed."""
Range: TypeAlias = tuple[int, int]
Matrix: TypeAlias = NDArray[np.float64]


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
    return [Link(*target(*link[:2]), *source(*link[2:4]), *link[4:]) for link in links]


def _mover(old: str, new: str) -> Callable[[int, int], Range]:
    if old == new:
        return lambda start, end: (start, end)
    before, after = ([character.lower() for character in text] for text in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    places: list[Range] = []  # for each old character
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            places += pairwise(range(new_start, new_end + 1))
        else:
            places += [(new_start, new_end)] * (end - start)
    return lambda start, end: (places[start][0], places[end - 1][1])


class Alignment:
    """How much each word of a translation owes to each word of its source.

    Attention in one direction ties an article to its noun as firmly as the noun's own translation.
    The product of both directions tells them apart.
    """

    def __init__(self, source: str, target: str, links: Sequence[Link]) -> None:
        self.source, self.target = source, target
        self.source_words = words_of(source, {link.source_start for link in links})
        self.words = words_of(target, {link.start for link in links})
        self._links = [link for link in links if not link.is_reverse]
        reverse = [link for link in links if link.is_reverse]
        forward = _normalised(self._summed(self._links) if links else self._diagonal(), axis=1)
        backward = _normalised(self._summed(reverse), axis=0) if reverse else forward
        both = (forward + _FLOOR) * (backward + _FLOOR)
        self._shares = (_normalised(both, axis=1) + np.sqrt(both)) / 2  # [words, source words]
        self._pin_copies()

    def shares(self, start: int, end: int) -> list[float]:
        """For each word of the translation, how far it renders the source's `start:end`."""
        shares = np.zeros(len(self.words))
        for column in _touched(self.source_words, start, end):
            first, last = self.source_words[column]
            held = (max(first, start), min(last, end))
            part = 1.0 if held == (first, last) else self._part_of_word(column, *held)
            shares += self._shares[:, column] * part
        return shares.tolist()

    def best_run(self, start: int, end: int, free: Collection[int]) -> range:
        """The run of `free` words that renders the source's `start:end`."""
        shares = self.shares(start, end)
        count = len(_touched(self.source_words, start, end))
        expected = max(count, count * len(self.words) // max(len(self.source_words), 1))
        best, best_gain = range(0), -math.inf
        for first in range(len(shares)):
            gain = 0.0
            for word in range(first, min(first + 2 * expected + 3, len(shares))):
                if word not in free:
                    break
                gain += shares[word] - _BELONGS - _EXTRA_WORD * (word - first >= expected)
                if gain > best_gain:
                    best, best_gain = range(first, word + 1), gain
        return best

    def best_gap(self, offset: int, gaps: range, bonus: Callable[[int], float]) -> int:
        """The gap that the fewest links cross, if the source is cut at `offset`. Gap 0 is first."""
        sides = zip(self.shares(0, offset), self.shares(offset, len(self.source)), strict=True)
        costs = [0.0, *accumulate(after - before for before, after in sides)]
        return min(gaps, key=lambda gap: costs[gap] - bonus(gap))

    def _summed(self, links: list[Link]) -> Matrix:
        weights = np.zeros((len(self.words), len(self.source_words)))
        for link in links:
            rows = _touched(self.words, link.start, link.end)
            columns = _touched(self.source_words, link.source_start, link.source_end)
            weights[rows.start : rows.stop, columns.start : columns.stop] += link.weight
        return weights

    def _diagonal(self) -> Matrix:
        """Without links, the words are taken to be in the same order."""
        rows, columns = (np.linspace(0, 1, len(words)) for words in (self.words, self.source_words))
        return np.exp(-(((rows[:, None] - columns) * len(columns)) ** 2) * 2)

    def _part_of_word(self, column: int, start: int, end: int) -> Matrix:
        """Of each word's attention to a source word, the share that goes to a part of it."""
        held = [link for link in self._links if start < link.source_end and link.source_start < end]
        part, whole = (self._summed(links)[:, column] for links in (held, self._links))
        return (part + _FLOOR) / (whole + _FLOOR)

    def _pin_copies(self) -> None:
        """A placeholder or a number that was copied needs no guessing."""
        originals: dict[str, list[int]] = defaultdict(list)
        copies: dict[str, list[int]] = defaultdict(list)
        for column, (start, end) in enumerate(self.source_words):
            originals[self.source[start:end]].append(column)
        for word, (start, end) in enumerate(self.words):
            copies[self.target[start:end]].append(word)
        for text, columns in originals.items():
            is_code = match_placeholders(text) or any(map(str.isdecimal, text))
            if is_code and len(copies[text]) == len(columns):
                self._shares[copies[text]] = self._shares[:, columns] = 0
                self._shares[copies[text], columns] = 1


def _touched(words: list[Range], start: int, end: int) -> range:
    first = bisect_right(words, start, key=itemgetter(1))
    return range(first, bisect_left(words, end, key=itemgetter(0)) if start < end else first)


def _normalised(weights: Matrix, axis: int) -> Matrix:
    return weights / weights.sum(axis, keepdims=True).clip(1e-9)
