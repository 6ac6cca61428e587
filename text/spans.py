"""The one model of markup: a segment is prose with spans, each kept as typed or wrapping prose.

A format reads its syntax into a list of prose and spans. `hide` turns that list into a `Marked`
text, in which a numbered token stands for each span, and `Marked.place` turns a translation of that
text into such a list again. Users never see the tokens: `Marked.show` gives the source's syntax.
Syntax inside a string needs only a finder, which says where its spans are: see strings/.

    <g1>bold</g1>  `open` and `close` wrap prose, and may reach over several sentences
    <x2/>          a `word` takes part in the sentence: code, a variable, an image, a field
    <m3/>          a `mark` takes no room, even inside a word: a bookmark, a footnote's number
    <n4/>          a `break` parts words as a space does
    <s5/>          a `stop` ends a sentence, like the bar in `one car | {n} cars`
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, TypeAlias, TypeVar

from ..core.records import wording

Role: TypeAlias = Literal["open", "close", "word", "mark", "break", "stop"]
Part = TypeVar("Part")

_LETTERS = {"open": "g", "word": "x", "mark": "m", "break": "n", "stop": "s"}
# People and LLMs retype tokens, so spaces and capitals are allowed.
_TOKEN = re.compile(r"< ?(/?) ?([gxmns])([0-9]{1,9}) ?/? ?>", re.IGNORECASE)
_TOUCHING_TOKENS = re.compile(r"(?:<g\d+>){2,}|(?:</g\d+>){2,}")
# An HTML tag, or a Markdown link or image from its text or its address on.
_TAG_OR_ADDRESS = r"<[^<>]*>|(?:!?\[[^][]*)?\]\([^()]*\)"


@dataclass(frozen=True, slots=True)
class Span:
    """Syntax that a translation repeats as typed. A pair is an `open` span and a `close` span."""

    typed: str
    role: Role = "word"
    is_placeholder: bool = False
    """Whether it needs no token, because placeholders.py recognises it in any text, like `%s`."""
    element: str = ""
    """For an element of the file's own syntax: what identifies it, even after it is retyped."""
    origin: Any = field(default=None, compare=False, repr=False)
    """Whatever else the format needs in order to write it."""
    is_in_string: bool = False
    """Whether a finder saw it in a string, whose prose is written as typed, with no escapes."""


Parts: TypeAlias = Sequence[str | Span]
"""Prose as a reader sees it, without the format's escapes, and spans. Pairs are well nested."""


def split_at_spans(text: str, found: Mapping[tuple[int, int], Span]) -> list[str | Span]:
    """A string as prose and spans, given the spans that finders saw in it, by start and end.

    Where two overlap, the one that starts first counts, and else the one that was found first.
    """
    parts: list[str | Span] = []
    position = 0
    for (start, end), span in sorted(found.items(), key=lambda item: item[0][0]):
        if start >= position:
            parts += [text[position:start], span]
            position = end
    return joined([*parts, text[position:]])


def hide(parts: Parts) -> "Marked":
    """The text that is translated, with a token in the place of each span."""
    spans: dict[str, Span] = {}
    written: list[str] = []
    unclosed: list[str] = []
    count = 0

    def token(span: Span) -> str:
        nonlocal count
        if span.role == "close":
            name = f"/{unclosed.pop()}"
        else:
            name = f"{_LETTERS[span.role]}{(count := count + 1)}"
        if span.role == "open":
            unclosed.append(name)
        spans[name] = span
        return _token(name)

    for part in joined([_as_prose(part) for part in _with_whole_pairs(parts)]):
        if isinstance(part, Span):
            written.append(token(part))
        else:  # Prose that looks like a token is hidden too, and comes back as prose.
            written.append(_TOKEN.sub(lambda like: token(Span(like[0], is_placeholder=True)), part))
    return Marked.with_spans("".join(written), spans)


class Marked(str):
    """A text with tokens, which knows the span that each token stands for."""

    spans: Mapping[str, Span] = {}
    """By the name of the token: `g1`, `/g1`, `x2`."""

    @classmethod
    def of(cls, text: str) -> "Marked":
        """The text itself if a format has marked it. Any other text has no spans."""
        return text if isinstance(text, cls) else cls(text)

    @classmethod
    def with_spans(cls, text: str, spans: Mapping[str, Span]) -> "Marked":
        marked = cls(text)
        marked.spans = spans
        return marked

    def place(
        self, translation: str, may_drop: Callable[[Span], bool] = lambda _: False
    ) -> list[str | Span]:
        """A translation as prose, which the format must escape, and spans.

        However damaged the translation is, each span comes once, and a pair lies only inside pairs
        that held it in the source. Lost spans come last, pairs as empty ones, unless `may_drop`.
        """
        parts: list[str | Span] = []
        unused = {name: span for name, span in self.spans.items() if span.role != "close"}
        unclosed: list[str] = []

        def close_all_but(kept: Iterable[str]) -> None:
            while unclosed and unclosed[-1] not in kept:
                parts.append(self.spans[f"/{unclosed.pop()}"])

        position = 0
        for token in _TOKEN.finditer(translation):
            parts.append(translation[position : token.start()])
            position, name = token.end(), _name(token).lstrip("/")
            if name in unused and name[0] != "g":
                parts.append(unused.pop(name))
            elif name in unused and not token[1]:
                close_all_but(self._around(name))
                parts.append(unused.pop(name))
                unclosed.append(name)
            elif name in unclosed and token[1]:
                close_all_but(self._around(name))
        parts.append(translation[position:])
        close_all_but(())
        for name in sorted(unused, key=lambda name: name[0] == "g"):
            if not may_drop(unused[name]):
                parts += filter(None, [unused[name], self.spans.get(f"/{name}")])
        return joined([_as_prose(part) for part in parts])

    def show(self, text: str) -> str:
        """This text or its translation in the source's own syntax, as users see it.

        Prose that could be taken for a span gets a backslash before it, except in a string.
        """
        if not self.spans:
            return str(text)
        escaped = r"\1\\\2" if self._has_escapes else r"\2"
        prose = (self._syntax.sub(escaped, part) for part in _TOKEN.split(text)[::4])
        spans = (self.spans.get(_name(token)) for token in _TOKEN.finditer(text))
        typed = [*(span.typed if span else "" for span in spans), ""]
        return "".join(words + span for words, span in zip(prose, typed, strict=True))

    def with_tokens(self, typed: str) -> str:
        """The opposite of `show`, for a translation that a person wrote or corrected."""
        if not self.spans:
            return typed
        unused: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, span in self.spans.items():
            if span.role != "close":
                unused[tuple(one.typed for one in self._both_ends(name))].append(name)
        openings = {span.typed for span in self.spans.values() if span.role == "open"}
        parts = self._syntax.split(typed)  # Prose, a backslash or none, a span's syntax, and so on.
        unclosed: list[int] = []
        for index in range(2, len(parts), 3):
            syntax, is_escaped, parts[index - 1] = parts[index], parts[index - 1], ""
            if is_escaped:
                continue
            # Two links both open with `[`, so a pair is known only by its two ends together.
            if opening := next((at for at in unclosed[::-1] if unused[parts[at], syntax]), None):
                names, depth = unused[parts[opening], syntax], unclosed.index(opening)
                name = min(names, key=lambda name: len(self._around(name)) != depth)
                parts[opening], parts[index] = _token(name), _token(f"/{name}")
                names.remove(name)
                unclosed.remove(opening)
            elif unused[syntax,]:
                parts[index] = _token(unused[syntax,].pop(0))
            elif syntax in openings:
                unclosed.append(index)
        return _TOUCHING_TOKENS.sub(_nested_as_in_source, "".join(parts))

    def adopt(self, other: "Marked") -> "Marked":
        """`other`, a translation that was read from a file, with this text's tokens and spans.

        Spans are matched by what identifies them, and the rest in their order.
        """
        names: dict[str, str] = {}
        for is_exact in (True, False):
            free: dict[Hashable, list[str]] = defaultdict(list)
            taken = set(names.values())
            for name, identity in reversed(self.identities.items()):
                if name not in taken:
                    free[name[0], is_exact and identity].append(name)
            for name, identity in other.identities.items():
                if name not in names and (matches := free[name[0], is_exact and identity]):
                    names[name] = matches.pop()

        def renumbered(token: re.Match[str]) -> str:
            name = token[2] + token[3]
            return token[0].replace(name, names[name]) if name in names else ""

        return Marked.with_spans(_TOKEN.sub(renumbered, other), self.spans)

    def part(self, sentence: str) -> "Marked":
        """One of its sentences, with that sentence's spans. It has none if a pair is cut in two."""
        names = [name for name in map(_name, _TOKEN.finditer(sentence)) if name in self.spans]
        opened = {f"/{name}" for name in names if name[0] == "g"}
        is_whole = opened == {name for name in names if name[0] == "/"}
        return Marked.with_spans(sentence, {name: self.spans[name] for name in names if is_whole})

    def as_spelled_in(self, typed: str) -> "Marked | None":
        """This text with the spans of `typed`, if the two differ only in tags and addresses."""
        text = wording(self)
        names = [_name(token) for token in _TOKEN.finditer(text)]
        prose = [re.escape(self.show(words)) for words in _TOKEN.split(text)[::4]]
        slots = [f"({re.escape(self.spans[name].typed)}|{_TAG_OR_ADDRESS})" for name in names]
        pattern = "".join(words + slot for words, slot in zip(prose, [*slots, ""], strict=True))
        if not (found := re.fullmatch(pattern, wording(typed))):
            return None
        pairs = zip(names, found.groups(), strict=True)
        return Marked.with_spans(self, {n: replace(self.spans[n], typed=new) for n, new in pairs})

    @cached_property
    def identities(self) -> dict[str, tuple[str, ...]]:
        """For each lone span and each pair, what tells it from the others in any translation."""
        return {
            name: tuple(one.element or one.typed for one in self._both_ends(name))
            for name, span in self.spans.items()
            if span.role != "close"
        }

    def _both_ends(self, name: str) -> list[Span]:
        return [self.spans[one] for one in (name, f"/{name}") if one in self.spans]

    @cached_property
    def _syntax(self) -> re.Pattern[str]:
        typed = sorted({span.typed for span in self.spans.values()}, key=len, reverse=True)
        backslash = r"\\?" if self._has_escapes else ""
        return re.compile(f"({backslash})({'|'.join(map(re.escape, typed))})")

    @cached_property
    def _has_escapes(self) -> bool:
        return not any(span.is_in_string for span in self.spans.values())

    def _around(self, name: str) -> set[str]:
        """The pairs that hold a pair in the source."""
        around = set()
        while name := self._parents[name]:
            around.add(name)
        return around

    @cached_property
    def _parents(self) -> dict[str, str]:
        parents, unclosed = {}, [""]
        for name, span in self.spans.items():
            if span.role == "open":
                parents[name] = unclosed[-1]
                unclosed.append(name)
            elif span.role == "close":
                unclosed.pop()
        return parents


def has_tokens(text: str) -> bool:
    return bool(_TOKEN.search(text))


def without_tokens(text: str) -> str:
    return _TOKEN.sub(lambda token: " " if token[2].lower() in "ns" else "", text)


def typed_text(parts: Parts) -> str:
    return "".join(part if isinstance(part, str) else part.typed for part in parts)


def spans_in(parts: Iterable[object]) -> list[Span]:
    return [part for part in parts if isinstance(part, Span)]


def joined(parts: Parts) -> list[str | Span]:
    """The parts with neighbouring prose as one string, so that equal wordings compare equal."""
    runs = groupby(filter(None, parts), key=lambda part: isinstance(part, str))
    return [one for is_prose, run in runs for one in ([typed_text([*run])] if is_prose else run)]


def with_gaps_outside(
    parts: Iterable[Part], role_of: Callable[[Part], str], may_drop: Callable[[Part], bool] = bool
) -> list[Part]:
    """No `gap` lies just inside an `open` or a `close`, and an empty pair may be dropped."""
    tidy: list[Part] = []
    for part in parts:
        role, place = role_of(part), len(tidy)
        passes = {"gap": "open", "close": "gap"}.get(role)
        while place and role_of(tidy[place - 1]) == passes:
            place -= 1
        if place and role == "close" and role_of(tidy[place - 1]) == "open" and may_drop(part):
            del tidy[place - 1]
        else:
            tidy.insert(place, part)
    return tidy


def _with_whole_pairs(parts: Parts) -> list[str | Span]:
    """If one end of a pair needs no token, the other gets none either."""
    whole, unclosed = list(parts), []
    for index, part in enumerate(parts):
        if isinstance(part, Span) and part.role == "open":
            unclosed.append((index, part))
        elif isinstance(part, Span) and part.role == "close" and unclosed:
            start, opening = unclosed.pop()
            if opening.is_placeholder or part.is_placeholder:
                whole[start], whole[index] = opening.typed, part.typed
    return whole


def _as_prose(part: str | Span) -> str | Span:
    return part.typed if isinstance(part, Span) and part.is_placeholder else part


def _token(name: str) -> str:
    return f"<{name}>" if "g" in name else f"<{name}/>"


def _name(token: re.Match[str]) -> str:
    return token[1] + token[2].lower() + token[3]


def _nested_as_in_source(tokens: re.Match[str]) -> str:
    """`***` may be `*` and then `**`, or the other way round. An outer pair has a lower number."""
    numbers = sorted(map(int, re.findall(r"\d+", tokens[0])))
    if tokens[0].startswith("</"):
        return "".join(f"</g{number}>" for number in reversed(numbers))
    return "".join(f"<g{number}>" for number in numbers)
