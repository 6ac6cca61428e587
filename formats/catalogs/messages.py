"""A program's message as slots: one for each whole sentence that it can come out as."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple, TypeAlias

import regex

from ...text.prose import is_prose
from ...text.spans import Parts, Span, joined, spans_in
from ...text.strings import split_string
from ..base import Reviewed, Slot, unchanged, written_together
from . import bars, icu
from .icu import HASH, Body, Choice
from .plurals import TargetForm, cldr_forms, has_rules, match_forms
from .variables import PLAIN, Samples, Syntax, find_count, with_count
from .wording import Wording, mask, split_edges

SPARE = " (spare)"
"""Ends the key of a slot that is used only if a sample number is lost."""
# Choices side by side multiply. Beyond this many sentences, each choice is translated apart.
_MAX_SENTENCES = 64
_DIGITS = re.compile(r"\d+")
_WORD_OR_SIGN = regex.compile(r"\w+|.", regex.DOTALL)

Keys: TypeAlias = tuple[str, ...] | None
"""The branches that lead to a whole sentence. None for a part of one."""
_Reader: TypeAlias = Callable[[Parts], list[tuple[str, str]]]
_Writer: TypeAlias = Callable[[Sequence[str]], list[str | Span]]
"""Gives a part of the message from the translations of all its slots."""


class Languages(NamedTuple):
    source: str | None
    target: str | None


class _Segment(NamedTuple):
    label: str
    text: str


@dataclass(frozen=True)
class _Place:
    """Where a wording stands among a message's choices."""

    keys: tuple[str, ...] = ()
    counts: dict[Span, tuple[int, ...]] = field(default_factory=dict)
    inside: Choice | None = None
    is_whole: bool = True

    @property
    def in_plural(self) -> bool:
        return self.inside is not None and self.inside.is_plural

    @property
    def named_count(self) -> Span | None:
        """This place's `#`, spelt as `{n, number}`. With an offset, the two would differ."""
        if self.inside is None or not self.in_plural or self.inside.offset:
            return None
        return Span(f"{{{self.inside.variable}, number}}", is_placeholder=True)


class Message:
    """`samples` are numbers for the count, if the message is one form of a plural.

    Each `_prepare` method adds the segments for a part of the message, and returns the function
    that will write that part from their translations.
    """

    def __init__(
        self,
        parts: Parts,
        languages: Languages,
        syntax: Syntax = PLAIN,
        samples: tuple[int, ...] = (),
    ) -> None:
        self._typed, self._languages, self._syntax = joined(parts), languages, syntax
        self._segments: list[_Segment] = []
        self._readers: dict[Keys, tuple[str, _Reader]] = {}
        self.wordings: list[tuple[Keys, Parts]] = []
        self._has_new_forms = False
        self._doubles_apostrophes = "''" in mask(parts) or "'" in syntax.doubled
        self._before, stripped, self._after = split_edges(parts)
        self.is_icu = icu.has_choice(mask(stripped))
        body = self._parse(stripped)
        self.is_broken = body is None
        self.note = ""
        """What the user must know about its plural forms, if anything."""
        self._has_bars = not self.is_icu and bool(_bar_forms(stripped))
        if self._has_bars:
            self._writer = self._prepare_bars(_bar_forms(stripped), samples)
        elif body is not None:
            count = find_count(_without_choices(body)) if samples else None
            self._writer = self._prepare(body, _Place(counts={count: samples} if count else {}))

    def slots(self, line: int, key: str, render: Callable[[Parts], str]) -> list[str | Slot]:
        """`render` types the whole translated message in its file's syntax."""
        slots = [Slot(line, one.text, unchanged, key + one.label) for one in self._segments]
        return written_together(slots, lambda translations: render(self.write(translations)))

    def text_at(self, keys: Keys) -> str:
        """The text of the slot for the sentence that the keys lead to, if it has one."""
        return self._readers[keys][0] if keys in self._readers else ""

    def read(self, translation: Parts, keys: Keys) -> list[tuple[str, str]]:
        """The slots' texts, each with the translation that makes that sentence come out so."""
        if self._has_bars and keys:
            translation = [_bar_forms(translation)[int(keys[0])].text]
        body = self._parse(translation) or translation
        wording = _follow(body, keys or ()) or _without_choices(body)
        return self._readers[keys][1](self._with_inner_syntax(wording))

    def _with_inner_syntax(self, parts: Parts) -> Parts:
        """An ICU sentence with its Markdown and the like, unless that could hide an escape."""
        if not self.is_icu or re.search("[{}#]", mask(parts)):
            return parts
        return split_string(parts, self._syntax.string_format)

    def _parse(self, parts: Parts) -> Body | None:
        return icu.parse(parts) if self.is_icu else self._syntax.split(parts)

    def write(self, translations: Sequence[str]) -> Parts:
        """The whole message, from a translation for each of its slots."""
        if not self._has_new_forms and translations == [one.text for one in self._segments]:
            return self._typed
        return joined([self._before, *self._writer(translations), self._after])

    def _escape(self, parts: Parts, place: _Place) -> list[str | Span]:
        if not self.is_icu:
            return self._syntax.escape(parts)
        return icu.escape(parts, place.in_plural, self._doubles_apostrophes)

    def _prepare_bars(self, typed: list[bars.BarForm], samples: tuple[int, ...]) -> _Writer:
        source, target = self._languages
        forms = typed
        # In a file with its own plurals or variables, a bar is no library's syntax.
        if target and not samples and self._syntax == PLAIN:
            forms, self.note = bars.for_target(typed, source, target)
        self._has_new_forms = [form[:2] for form in forms] != [form[:2] for form in typed]
        writers = []
        for index, form in enumerate(forms):
            body = self._syntax.split([form.text])
            count = find_count(body) if form.samples or samples else None
            counts = {count: form.samples or samples} if count else {}
            keys = (str(index),) if len(forms) > 1 else ()
            writers.append(self._prepare(body, _Place(keys, counts)))
        return lambda translations: [
            part
            for form, write in zip(forms, writers, strict=True)
            for part in (form.before, *write(translations))
        ]

    def _prepare(self, body: Body, place: _Place) -> _Writer:
        choices = [part for part in body if isinstance(part, Choice)]
        if not choices:
            sentence = self._prepare_sentence(_without_choices(body), place)
            return lambda translations: self._escape(sentence(translations), place)
        # A `#` would show another number inside the next choice, so it needs a name to move there.
        must_stay_out = HASH in body and place.named_count is None
        if must_stay_out or (len(choices) > 1 and self._count_sentences(body) > _MAX_SENTENCES):
            return self._prepare_apart(body, place)
        return self._prepare_choice(choices[0], body, place)

    def _prepare_sentence(self, parts: Parts, place: _Place) -> _Writer:
        """A slot for the wording. With sample numbers, a spare one in case they do not survive."""
        keys = place.keys if place.is_whole else None
        self.wordings.append((keys, parts))
        plain = Wording(parts := self._with_inner_syntax(parts))
        if not is_prose(plain.text):
            return lambda _: list(parts)
        label, index = "".join(f"[{key}]" for key in place.keys), len(self._segments)
        if not place.counts or not (samples := Samples(parts, place.counts)).is_safe:
            self._add(label, plain.text, keys, lambda edited: [(plain.text, plain.read(edited))])
            return lambda translations: plain.write(translations[index])
        sampled = Wording(samples.parts)

        def read(edited: Parts) -> list[tuple[str, str]]:
            # Only the spare can bring back a person's wording that leaves the count out.
            spare = [] if samples.fits(edited) else [(plain.text, plain.read(edited))]
            return [(sampled.text, sampled.read(samples.put_in(edited))), *spare]

        self._add(label, sampled.text, keys, read)
        self._segments.append(_Segment(label + SPARE, plain.text))
        return lambda translations: (
            samples.take_out(sampled.write(translations[index]))
            or plain.write(translations[index + 1])
        )

    def _add(self, label: str, text: str, keys: Keys, read: _Reader) -> None:
        self._segments.append(_Segment(label, text))
        if keys is not None:
            self._readers[keys] = text, read

    def _prepare_choice(self, choice: Choice, body: Body, place: _Place) -> _Writer:
        """The text around the choice moves into each branch, so that each is a whole sentence."""
        if HASH in body and (count := place.named_count):
            body = [count if part == HASH else part for part in body]
            counts = {count if span == HASH else span: ns for span, ns in place.counts.items()}
            place = replace(place, counts=counts)
        wholes = {
            wanted: [one for part in body for one in _chosen(part, choice, wanted.source)]
            for wanted in self._target_forms(choice)
        }
        for wanted in wholes:
            if wanted.is_counted_singular:
                singular = [one for part in body for one in _chosen(part, choice, "one")]
                wholes[wanted] = _counted(singular, wholes[wanted], choice) or wholes[wanted]
        self._has_new_forms |= [(one.name, one.source) for one in wholes] != [
            (key, key) for key in choice.branches
        ]
        places = {wanted: _enter(place, choice, wanted, whole) for wanted, whole in wholes.items()}
        if any(isinstance(part, Choice) for whole in wholes.values() for part in whole):
            writers = {one.name: self._prepare(wholes[one], places[one]) for one in wholes}
            return lambda texts: _written(
                choice, {key: write(texts) for key, write in writers.items()}
            )
        sentences = {
            one.name: self._prepare_sentence(_without_choices(wholes[one]), places[one])
            for one in wholes
        }

        def write(translations: Sequence[str]) -> list[str | Span]:
            before, rests, after = _factor(
                [sentence(translations) for sentence in sentences.values()],
                at_start=body[0] is not choice,
                at_end=body[-1] is not choice,
            )
            escaped = (self._escape(rest, replace(place, inside=choice)) for rest in rests)
            middle = _written(choice, dict(zip(sentences, escaped, strict=True)))
            return [*self._escape(before, place), *middle, *self._escape(after, place)]

        return write

    def _prepare_apart(self, body: Body, place: _Place) -> _Writer:
        """Each choice is a variable in its sentence, and its branches are translated alone."""
        place = replace(place, is_whole=False)
        parts: list[str | Span] = []
        choices: dict[str | Span, _Writer] = {}
        for part in body:
            if isinstance(part, Choice):
                stand_in = Span(f"{{{len(choices)}, choice}}")
                choices[stand_in] = self._prepare_choice(part, [part], place)
                part = stand_in
            parts.append(part)
        around = self._prepare(parts, place)
        return lambda translations: [
            one
            for part in around(translations)
            for one in (choices[part](translations) if part in choices else [part])
        ]

    def _target_forms(self, choice: Choice) -> list[TargetForm]:
        """The translation's branches. They keep their order, and new ones go before `other`."""
        source, target = self._languages
        as_typed = [TargetForm(key, key) for key in choice.branches]
        if not (choice.is_plural and "other" in choice.branches and target and has_rules(target)):
            return as_typed
        ordinal = choice.kind == "selectordinal"
        exact = {int(key[1:]) - choice.offset for key in choice.branches if _is_exact(key)}
        shows_count = {
            key: _count_in(branch.body, choice) is not None
            for key, branch in choice.branches.items()
        }
        planned = match_forms(cldr_forms(target, ordinal), source, shows_count, exact, ordinal)
        needed = {wanted.name: wanted for wanted in planned}
        # A form that the source's language lacks is meant as an exact number, as Flutter's `zero`.
        own = {form.name for form in cldr_forms(source or target, ordinal)}
        target_forms = []
        for kept in as_typed:
            if kept.name == "other":
                target_forms += [wanted for wanted in planned if wanted.name not in choice.branches]
            if kept.name in needed or kept.name not in own:
                target_forms.append(needed.get(kept.name, kept))
        return target_forms

    def _count_sentences(self, body: Body) -> int:
        return math.prod(
            sum(self._count_sentences(one.branches[r.source].body) for r in self._target_forms(one))
            for one in body
            if isinstance(one, Choice)
        )


def is_reviewed(slots: Sequence[Slot], translations: Sequence[str]) -> bool:
    """Whether people wrote all that will be used. A spare is used where a sample number is lost."""
    for place, (slot, text) in enumerate(zip(slots, translations, strict=True)):
        is_used = True
        if (slot.key or "").endswith(SPARE):
            sampled = PLAIN.split([translations[place - 1]])
            samples = set(_DIGITS.findall(slots[place - 1].text)) - set(_DIGITS.findall(slot.text))
            is_kept = samples <= set(_DIGITS.findall(mask(sampled)))
            count = find_count(PLAIN.split([slot.text]))
            is_used = not is_kept and count not in sampled
        if is_used and not isinstance(text, Reviewed):
            return False
    return True


def _is_exact(key: str) -> bool:
    return re.fullmatch(r"=\d{1,9}", key) is not None


def _bar_forms(parts: Parts) -> list[bars.BarForm]:
    return [] if spans_in(parts) else bars.split_forms(mask(parts).strip())


def _counted(singular: Body, plural: Body, choice: Choice) -> list[str | Span | Choice] | None:
    if any(isinstance(part, Choice) for part in (*singular, *plural)):
        return None
    count = _count_in(plural, choice)
    return [*(with_count(_without_choices(singular), _without_choices(plural), count) or ())]


def _without_choices(body: Body) -> list[str | Span]:
    return joined([part for part in body if not isinstance(part, Choice)])


def _chosen(part: str | Span | Choice, choice: Choice, key: str) -> Body:
    """The part's branch `key` if it chooses just as `choice` does, or else the part itself."""
    if isinstance(part, Choice) and part.branches.keys() == choice.branches.keys():
        same = (part.variable, part.kind, part.offset)
        if same == (choice.variable, choice.kind, choice.offset):
            return part.branches[key].body
    return [part]


def _count_in(body: Body, choice: Choice) -> Span | None:
    """The span that shows the number by which a plural chooses."""
    name = re.compile(rf"\{{\s*{re.escape(choice.variable)}\s*[,}}]")
    for part in body:
        if isinstance(part, Choice):
            for branch in part.branches.values():
                count = _count_in(branch.body, choice)
                if count and not (count == HASH and part.is_plural):
                    return count
        elif isinstance(part, Span) and (
            part == HASH or (name.match(part.typed) and not choice.offset)
        ):
            return part
    # Angular names its variable by the choice's kind, and shows it with an element.
    shown = {span for span in spans_in(body) if span.element.startswith("x INTERPOLATION")}
    return shown.pop() if len(shown) == 1 else None


def _enter(place: _Place, choice: Choice, wanted: TargetForm, body: Body) -> _Place:
    counts = {span: ns for span, ns in place.counts.items() if span != HASH or not choice.is_plural}
    if wanted.samples and (count := _count_in(body, choice)):
        counts[count] = wanted.samples
    return replace(place, keys=(*place.keys, wanted.name), counts=counts, inside=choice)


def _follow(body: Body, keys: Sequence[str]) -> Parts | None:
    """The wording that the keys lead to, one for each choice on the way."""
    for key in keys:
        choice = next((part for part in body if isinstance(part, Choice)), None)
        if choice is None or key not in choice.branches:
            return None
        body = [one for part in body for one in _chosen(part, choice, key)]
    return None if any(isinstance(part, Choice) for part in body) else _without_choices(body)


def _written(choice: Choice, bodies: dict[str, list[str | Span]]) -> list[str | Span]:
    parts: list[str | Span] = [choice.head]
    for key, body in bodies.items():
        space, opening, _ = choice.branches.get(key) or choice.branches["other"]
        parts += [space or (" " if choice.offset else ""), key, opening, *body, "}"]
    return [*parts, choice.tail]


def _factor(
    sentences: list[list[str | Span]], at_start: bool, at_end: bool
) -> tuple[Parts, Sequence[Parts], Parts]:
    """What all sentences start with, the rest of each, and what all end with."""
    rows = [
        [one for p in joined(row) for one in (_WORD_OR_SIGN.findall(p) if type(p) is str else [p])]
        for row in sentences
    ]
    start = _shared_length(rows) if at_start else 0
    end = _shared_length([row[start:][::-1] for row in rows]) if at_end else 0
    rests = [row[start : len(row) - end] for row in rows]
    if not all(rest and _is_balanced(rest) for rest in rests):
        return [], sentences, []
    return rows[0][:start], rests, rows[0][len(rows[0]) - end :]


def _shared_length(rows: list[list[str | Span]]) -> int:
    columns = zip(*rows, strict=False)
    return len([*takewhile(lambda column: len(set(column)) == 1 and HASH not in column, columns)])


def _is_balanced(parts: Parts) -> bool:
    """Whether each tag closes where it opens, as a branch needs it to."""
    depth = 0
    for span in spans_in(parts):
        typed = span.typed
        if span.role == "close" or typed.startswith("</"):
            depth -= 1
        elif span.role == "open" or (not span.element and re.fullmatch("<.*[^/]>", typed)):
            depth += 1
        if depth < 0:
            return False
    return depth == 0
