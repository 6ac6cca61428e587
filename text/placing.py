"""Putting the tags that were lifted out of a text into its translation."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from .alignment import Alignment, Link, Range, words_of
from .tags import Tag, Tagged

_PUNCTUATION_AFTER = regex.compile(r"[^\w\s]*")
_PUNCTUATION_BEFORE = regex.compile(r"(?r)[^\w\s]*")
# In words' worth of attention: how much a gap gains by matching the source's.
_SAME_PAUSE = 0.5
_SAME_NEIGHBOUR = 2.0


@dataclass
class Stretch:
    """A part of the untagged text, and what it became. Tags come in offsets of the whole."""

    source: str
    target: str
    as_translated: tuple[str, str] | None = None
    """What the model read and wrote, unless the text was copied."""
    source_start: int = 0
    target_start: int = 0
    links: list[Link] | None = None

    @cached_property
    def alignment(self) -> Alignment:
        return Alignment(self.source, self.target, self.links or [])

    @cached_property
    def owners(self) -> list[Tag | None]:
        """For each word of the translation, the innermost pair placed around it so far."""
        return [None] * len(self.alignment.words)

    @cached_property
    def inside(self) -> range:
        """The offsets in `source` that have words on both sides."""
        words = words_of(self.source) if self.as_translated else []
        return range(words[0][0] + 1, words[-1][1]) if words else range(0)


class Placing:
    def __init__(self, tagged: Tagged, stretches: list[Stretch]) -> None:
        self._tagged = tagged
        source_start = target_start = 0
        for stretch in stretches:
            stretch.source_start, stretch.target_start = source_start, target_start
            source_start += len(stretch.source)
            target_start += len(stretch.target)
        self._text = "".join(stretch.target for stretch in stretches)
        self._stretches = [stretch for stretch in stretches if stretch.source]
        self._starts = [stretch.source_start for stretch in self._stretches]

    def needing_links(self) -> list[Stretch]:
        """The translated stretches that have a tag between their words."""
        needing: dict[int, Stretch] = {}
        pending = list(self._tagged.tags) if self._stretches else []
        while pending:
            pending += (tag := pending.pop()).children
            for offset in (tag.start, tag.end):
                stretch = self._stretches[index := self._index(offset, forward=True)]
                if offset - stretch.source_start in stretch.inside:
                    needing[index] = stretch
        return [needing[index] for index in sorted(needing)]

    def translation(self) -> str:
        if self._text == self._tagged.text:
            return self._tagged.typed
        return "".join(self._written(self._tagged.tags, None, 0, len(self._text)))

    def _written(self, tags: list[Tag], parent: Tag | None, start: int, end: int) -> Iterator[str]:
        """The translation's `start:end`, with each tag in it once and well nested."""
        places = self._places(tags, parent)
        for tag in sorted(tags, key=lambda tag: places[tag][0]):
            first, last = (min(max(offset, start), end) for offset in places[tag])
            yield self._text[start:first] + tag.opening
            yield from self._written(tag.children, tag, first, last := max(first, last))
            yield tag.closing
            start = last + len(tag.filler) * self._text.startswith(tag.filler, last, end)
        yield self._text[start:end]

    def _places(self, tags: list[Tag], parent: Tag | None) -> dict[Tag, Range]:
        places: dict[Tag, Range] = {}
        pairs = [tag for tag in tags if tag.closing]
        # A pair over several sentences has no choice of words, and a short one has little.
        for tag in sorted(pairs, key=lambda tag: (bool(self._home(tag)), tag.end - tag.start)):
            home = self._home(tag)
            places[tag] = self._span(tag, parent, home) if home else self._between_points(tag)
        previous = 0
        for tag in tags:
            if not tag.closing:  # These may be the two ends of something, so they keep their order.
                leans_forward = not self._tagged.text[max(tag.start - 1, 0) : tag.start].strip()
                point = self._point(tag.start, leans_forward, is_break=bool(tag.filler))
                previous = max(previous, point)
                places[tag] = (previous, previous)
        return places

    def _index(self, offset: int, forward: bool) -> int:
        return max((bisect_right if forward else bisect_left)(self._starts, offset) - 1, 0)

    def _trimmed(self, tag: Tag) -> Range:
        held = self._tagged.text[tag.start : tag.end]
        return tag.end - len(held.lstrip()), tag.start + len(held.rstrip())

    def _home(self, tag: Tag) -> Stretch | None:
        """The stretch that holds the whole pair, if the pair holds some but not all its words."""
        start, end = self._trimmed(tag)
        stretch = self._stretches[self._index(start, forward=True)]
        start, end = start - stretch.source_start, end - stretch.source_start
        inside = stretch.inside
        is_partial = start < end <= len(stretch.source) and (start in inside or end in inside)
        has_word = is_partial and any(
            a < end and start < b for a, b in stretch.alignment.source_words
        )
        return stretch if has_word else None

    def _between_points(self, tag: Tag) -> Range:
        """The place of a pair whose ends are found one by one."""
        end = self._point(tag.end, forward=False)
        start = self._point(tag.start, forward=True)
        if not self._tagged.text[tag.start : tag.end].strip():
            return min(start, end), end
        for index in range(self._index(tag.start, True), self._index(tag.end, False) + 1):
            stretch = self._stretches[index]
            if stretch.links is not None:
                for word, (first, _) in enumerate(stretch.alignment.words):
                    if start <= stretch.target_start + first < end:
                        stretch.owners[word] = tag
        return start, end

    def _span(self, tag: Tag, parent: Tag | None, stretch: Stretch) -> Range:
        alignment, text, shift = stretch.alignment, stretch.target, stretch.target_start
        start, end = (offset - stretch.source_start for offset in self._trimmed(tag))
        touched = [(a, b) for a, b in alignment.source_words if a < end and start < b]
        has_whole_word = any(start <= a and b <= end for a, b in touched)
        copy = None if has_whole_word else _copy_of(alignment, touched[0][0], touched[-1][1])
        if copy is not None:  # As in H<sub>2</sub>O.
            return shift + copy + start, shift + copy + end
        free = {word for word, owner in enumerate(stretch.owners) if owner is parent}
        run = alignment.best_run(start, end, free)
        if not has_whole_word:  # Its word's translation may have gone to the word's other part.
            ideal = alignment.best_run(start, end, range(len(stretch.owners)))
            run = run if set(run) & set(ideal) else range(0)
        if not run:
            point = self._point(tag.end, forward=False)
            return point, point
        stretch.owners[run.start : run.stop] = [tag] * len(run)
        first, last = alignment.words[run[0]][0], alignment.words[run[-1]][1]
        before, after = _gap(alignment, run.start), _gap(alignment, run.stop)
        if start < touched[0][0]:
            first -= len(_reach(_PUNCTUATION_BEFORE, text[slice(*before)])[start - touched[0][0] :])
        if end > touched[-1][1]:
            last += len(_reach(_PUNCTUATION_AFTER, text[slice(*after)])[: end - touched[-1][1]])
        return shift + first, shift + last

    def _point(self, offset: int, forward: bool, is_break: bool = False) -> int:
        """A place of the source, in the translation. If `forward`, it goes with what follows."""
        stretch = self._stretches[self._index(offset, forward or is_break)]
        offset -= stretch.source_start
        if not stretch.as_translated:
            point = min(offset, len(stretch.target))
        elif offset in stretch.inside:
            point = _inner_point(stretch.alignment, offset, forward, is_break)
        else:
            point = _edge_point(stretch, offset)
        return stretch.target_start + point


def _edge_point(stretch: Stretch, offset: int) -> int:
    """Before the first word or after the last, on the same side of the punctuation."""
    source, target = stretch.source, stretch.target
    words = words_of(target) or [(0, len(target))]
    if offset < stretch.inside.start:
        return offset if target.startswith(source[:offset]) else words[0][0]
    tail = source[offset:]
    return len(target) - len(tail) if target.endswith(tail) else words[-1][1]


def _inner_point(alignment: Alignment, offset: int, forward: bool, is_break: bool) -> int:
    words, source, count = alignment.source_words, alignment.source, len(alignment.words)
    following = bisect_left(words, (offset, 0))
    left = words[following - 1]
    if offset < left[1]:
        if (copy := _copy_of(alignment, *left)) is not None:
            return copy + offset
        offset = left[1]
    right = words[following] if following < len(words) else (len(source), len(source))
    has_pause = bool(source[left[1] : right[0]].strip())
    neighbour = [0.0, *alignment.shares(*(right if forward else left)), 0.0]

    def bonus(gap: int) -> float:
        pauses = has_pause and bool(alignment.target[slice(*_gap(alignment, gap))].strip())
        return _SAME_PAUSE * pauses + _SAME_NEIGHBOUR * (not is_break) * neighbour[gap + forward]

    gaps = range(1, count) if is_break and count > 1 else range(count + 1)
    start, end = _gap(alignment, alignment.best_gap(offset, gaps, bonus))
    between = alignment.target[start:end]
    if forward:
        return end - len(_reach(_PUNCTUATION_BEFORE, between)) * (offset < right[0])
    return start + len(_reach(_PUNCTUATION_AFTER, between)) * (is_break or offset > left[1])


def _copy_of(alignment: Alignment, start: int, end: int) -> int | None:
    """How far a stretch of the source has moved, if the translation has it once, unchanged."""
    text = alignment.source[start:end]
    copies = [first for first, last in alignment.words if alignment.target[first:last] == text]
    return copies[0] - start if len(copies) == 1 else None


def _gap(alignment: Alignment, gap: int) -> Range:
    """What lies before the translation's word number `gap`."""
    words = alignment.words
    start = words[gap - 1][1] if gap else 0
    end = words[gap][0] if gap < len(words) else len(alignment.target)
    return start, end


def _reach(pattern: regex.Pattern[str], text: str) -> str:
    found = pattern.match(text)
    return found[0] if found else ""
