"""Finding a message's variables, and among them the count that a plural depends on."""

import re
from typing import NamedTuple

from ...core.settings.files import StringFormat
from ...text.placeholders import match_placeholders
from ...text.spans import Parts, Span, joined, spans_in, split_at_spans, typed_text
from ...text.strings import split_string
from .icu import with_curly_elisions
from .wording import MASK, MASKS, has_accelerator, has_masks, mask, unmask

RANGE = r"(?:\{[\d, ]+\}|[][][-\w*]{1,9}, ?[+\w*]{1,9}[][])"
# What parts sentences: the bar between the plural forms of vue-i18n, Laravel and Symfony, with
# the numbers that each form is for, and the gap between the columns of a program's help.
_STOP = re.compile(
    rf"\|++(?: ?{RANGE}(?= ))?|\A{RANGE}(?= [^|]*+\|{RANGE})|(?<=\S)(?: {{3,}}+|\t++)(?=\S)"
)
_BLOCK_TAG = re.compile(r"</?(?:p|div|br|hr|li|[ou]l|d[ltd]|h[1-6]|t[rdh]|table|blockquote)\b")
# Such as `E_xit`, which looks like a name in a program.
_MENU_WORD = re.compile("[A-Z][a-z]*_[a-z]+")
_COUNT = re.compile(r"(?<![A-Za-z])(?:count(?:er)?|n|num|number)(?![A-Za-z])|[a-z]Count\b")
_INTEGER = re.compile(r"%(?!\{).*(?<![A-Za-z])[hlzjt]*[diu]")
# Such as `%s` and `{}`, which have neither a name nor a number.
_POSITIONAL = re.compile(r"%(?!\d+\$|[({<])|\{(?:[:!]|\})")
_ONE = re.compile(r"(?i)(?<![\w'’.,-])(?:one|an?|1)(?: single)?(?= \w)")
_NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*")


class Syntax(NamedTuple):
    """What a message's variables look like, where its file says so."""

    variables: re.Pattern[str] | None = None
    doubled: str = ""
    """The characters that are typed twice where they are only text."""
    string_format: StringFormat = "auto"

    def split(self, parts: Parts) -> list[str | Span]:
        """The parts with every variable and tag as a span, and without escapes."""
        found = split_string(parts, self.string_format)
        split = (self._split(part) if isinstance(part, str) else [part] for part in found)
        return joined([part for own in split for part in own])

    def escape(self, parts: Parts) -> list[str | Span]:
        if not self.doubled:
            return with_curly_elisions(parts)
        doubling = str.maketrans({sign: sign * 2 for sign in self.doubled})
        return [part.translate(doubling) if isinstance(part, str) else part for part in parts]

    def _split(self, text: str) -> list[str | Span]:
        escapes = {sign * 2: sign for sign in self.doubled}
        parts = split_at_spans(text, self._spans(text))
        return [part if isinstance(part, str) else escapes.get(part.typed, part) for part in parts]

    def _spans(self, text: str) -> dict[tuple[int, int], Span]:
        """Finds the variables, tags and bars of a message, by their start and end."""
        variables = self.variables.finditer(text) if self.variables else ()
        spans = {found.span(): Span(found[0]) for found in variables}
        for found in match_placeholders(text):
            typed, is_word = found[0], found.lastgroup is None
            role = "word" if is_word else "break" if _BLOCK_TAG.match(typed) else "mark"
            if not (_MENU_WORD.fullmatch(typed) and has_accelerator(text)):
                spans[found.span()] = Span(typed, role, is_placeholder=True)
        return spans | {found.span(): Span(found[0], "stop") for found in _STOP.finditer(text)}


PLAIN = Syntax()
PRINTF = Syntax(
    re.compile(
        r"%%|%(?:\d+\$|\([^()]*\))?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?"
        r"(?:<\w+>|[hlLqjzt]{0,2}[a-zA-Z@])"
        # A space is a flag too, as in `% d`. xgettext takes `50% off` for one, but that is prose.
        r"|(?<!\d)%(?:\d+\$|\([^()]*\))?[-+#0']* [-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?"
        r"[hlLqjzt]{0,2}[diueEfFgG](?![A-Za-z]{3})"
    ),
    "%",
)
BRACES = Syntax(re.compile(r"\{\{|\}\}|\{(?:[^{}]|\{\w*\})*+\}"), "{}")
JAVA = Syntax(re.compile(r"''|\{[^{}]*+\}"), "'")
DOUBLED_APOSTROPHES = Syntax(re.compile("''|'[{}][^']*+'"), "'")
QT = Syntax(re.compile(r"%L?(?:\d\d?|n)"))


def find_count(parts: Parts) -> Span | None:
    """The variable that shows a plural's number, if that is clear.

    It is the one named like a count, else the only integer, else a lone variable before a word.
    """
    variables = {span for span in spans_in(parts) if span.role == "word" and is_variable(span)}
    named = [span for span in variables if _COUNT.search(span.typed)]
    integers = [span for span in variables if _INTEGER.fullmatch(span.typed)]
    before_word = list(variables) if re.search(rf"{MASK} ?\w", mask(parts)) else []
    found = named or integers or before_word
    # Two `%d` are two different numbers.
    if len(found) != 1 or (parts.count(found[0]) > 1 and _POSITIONAL.match(found[0].typed)):
        return None
    return found[0]


def shows_count(text: str, syntax: Syntax = PLAIN) -> bool:
    return not has_masks([text]) and find_count(syntax.split([text])) is not None


def with_count(singular: Parts, plural: Parts, count: Span | None) -> list[str | Span] | None:
    """`# dog runs` for `One dog runs`, if it is clear which word stands for the plural's count."""
    if count is None or count not in plural:
        return None
    masked = mask(singular)
    following = mask(plural[plural.index(count) + 1 :]).lower()
    words_before = len(mask(plural[: plural.index(count)]).split())
    found = [
        one
        for one in _ONE.finditer(masked)
        if len(masked[: one.start()].split()) == words_before
        or following.startswith(masked[one.end() : one.end() + 4].lower())
    ]
    if len(found) != 1:
        return None
    before, after = masked[: found[0].start()], masked[found[0].end() :]
    spans = spans_in(singular)
    spans.insert(len(MASKS.findall(before)), count)
    return unmask(before + MASK + after, spans)


def counted_text(singular: str, plural: str) -> str | None:
    """`with_count` for messages as they are typed."""
    if has_masks([singular, plural]):
        return None
    parts = PLAIN.split([plural])
    counted = with_count(PLAIN.split([singular]), parts, find_count(parts))
    return typed_text(counted) if counted else None


def is_variable(span: Span) -> bool:
    return bool(span.element) or span.typed.startswith(("%", "{", "$", "#", ":"))


class Samples:
    """A wording with a number in the place of each count, such as `5 files` for `%d files`."""

    def __init__(self, parts: Parts, counts: dict[Span, tuple[int, ...]]) -> None:
        self._typed = joined(parts)
        self._numbers: dict[Span, int] = {}
        taken = set(map(_value, _NUMBER.findall(mask(parts))))
        for count, numbers in counts.items():
            number = next((number for number in numbers if number not in taken), None)
            if number is not None and count in parts:
                self._numbers[count] = number
                taken.add(number)
        self.parts = self.put_in(parts)
        self.is_safe = bool(self._numbers) and self.take_out(self.parts) == self._typed

    def put_in(self, parts: Parts) -> list[str | Span]:
        numbers = {span.typed: str(number) for span, number in self._numbers.items()}
        return joined([p if isinstance(p, str) else numbers.get(p.typed, p) for p in parts])

    def take_out(self, parts: Parts) -> list[str | Span] | None:
        """The counts back in place. None if a number was spelt out, lost, repeated or moved."""
        counts = {number: span for span, number in self._numbers.items()}
        restored: list[str | Span] = []
        for part in parts:
            if isinstance(part, Span):
                restored.append(part)
                continue
            found = [counts.get(_value(number)) for number in _NUMBER.findall(part)]
            masked = _NUMBER.sub(lambda one: MASK if _value(one[0]) in counts else one[0], part)
            restored += unmask(masked, filter(None, found))
        return restored if self.fits(restored) else None

    def fits(self, parts: Parts) -> bool:
        """Whether they hold each count as often as the source, and any `%s` in its order."""
        same_counts = all(parts.count(span) == self._typed.count(span) for span in self._numbers)
        return same_counts and _positional(parts) == _positional(self._typed)


def _value(number: str) -> int:
    """A small whole number in any script's digits, or else -1."""
    return int(number) if number.isdecimal() and len(number) < 9 else -1


def _positional(parts: Parts) -> list[str]:
    return [span.typed for span in spans_in(parts) if _POSITIONAL.match(span.typed)]
