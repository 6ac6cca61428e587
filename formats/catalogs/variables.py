"""Finding a message's variables, and among them the count that a plural depends on."""

import re
from typing import NamedTuple

from ...text.placeholders import match_placeholders
from .icu import with_curly_elisions
from .wording import MASK, Code, Pieces, codes_in, has_accelerator, joined, mask, unmask

_HTML_CODE = re.compile(r"<(pre|script|style)\b[^<>]{0,500}>.{0,5000}?</\1>", re.DOTALL)
_RANGE = r"(?:\{[\d, ]+\}|[][][-\w*]{1,9}, ?[+\w*]{1,9}[][])"
# What parts sentences: the bar between the plural forms of vue-i18n, Laravel and Symfony, with
# the numbers that each form is for, and the gap between the columns of a program's help.
_STOP = re.compile(
    rf"\|++(?: ?{_RANGE}(?= ))?|\A{_RANGE}(?= [^|]*+\|{_RANGE})|(?<=\S)(?: {{3,}}+|\t++)(?=\S)"
)
_BLOCK_TAG = re.compile(r"</?(?:p|div|br|hr|li|[ou]l|d[ltd]|h[1-6]|t[rdh]|table|blockquote)\b")
# Such as `E_xit`, which looks like a name in a program.
_MENU_WORD = re.compile("[A-Z][a-z]*_[a-z]+")
_COUNT = re.compile(r"(?<![A-Za-z])(?:count(?:er)?|n|num|number)(?![A-Za-z])|[a-z]Count\b")
_INTEGER = re.compile(r"%(?!\{).*(?<![A-Za-z])[hlzjt]*[diu]")
# Such as `%s` and `{}`, which have neither a name nor a number.
_POSITIONAL = re.compile(r"%(?!\d+\$|[({<])|\{(?:[:!]|\})")
_NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*")


class Syntax(NamedTuple):
    """What a message's variables look like, where its file says so."""

    variables: re.Pattern[str] | None = None
    doubled: str = ""
    """The characters that are typed twice where they are only text."""

    def split(self, pieces: Pieces) -> list[str | Code]:
        """The pieces with every variable and tag as a code, and without escapes."""
        split = (self._split(piece) if isinstance(piece, str) else [piece] for piece in pieces)
        return joined([piece for parts in split for piece in parts])

    def escape(self, pieces: Pieces) -> list[str | Code]:
        if not self.doubled:
            return with_curly_elisions(pieces)
        doubling = str.maketrans({sign: sign * 2 for sign in self.doubled})
        return [piece.translate(doubling) if isinstance(piece, str) else piece for piece in pieces]

    def _split(self, text: str) -> list[str | Code]:
        pieces: list[str | Code] = []
        position = 0
        for (start, end), code in sorted(self._codes(text).items(), key=lambda item: item[0][0]):
            if start >= position:
                is_escape = code.typed[0] in self.doubled and code.typed == code.typed[0] * 2
                pieces += [text[position:start], code.typed[0] if is_escape else code]
                position = end
        return [*pieces, text[position:]]

    def _codes(self, text: str) -> dict[tuple[int, int], Code]:
        """By place. Of two that start together, the one that comes first here counts."""
        codes = {
            found.span(): Code(found[0])
            for pattern in filter(None, (self.variables, _HTML_CODE))
            for found in pattern.finditer(text)
        }
        for found in match_placeholders(text):
            typed, is_word = found[0], found.lastgroup is None
            role = "word" if is_word else "break" if _BLOCK_TAG.match(typed) else "mark"
            if not (_MENU_WORD.fullmatch(typed) and has_accelerator(text)):
                codes[found.span()] = Code(typed, role, is_shown=True)
        return codes | {found.span(): Code(found[0], "stop") for found in _STOP.finditer(text)}


PLAIN = Syntax()
PRINTF = Syntax(
    re.compile(
        r"%%|%(?:\d+\$|\([^()]*\))?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?"
        r"(?:<\w+>|[hlLqjzt]{0,2}[a-zA-Z@])"
    ),
    "%",
)
BRACES = Syntax(re.compile(r"\{\{|\}\}|\{(?:[^{}]|\{\w*\})*+\}"), "{}")
JAVA = Syntax(re.compile(r"''|\{[^{}]*+\}"), "'")
QT = Syntax(re.compile(r"%L?(?:\d\d?|n)"))


def find_count(pieces: Pieces) -> Code | None:
    """The variable that shows a plural's number, if that is clear.

    It is the one named like a count, else the only integer, else a lone variable before a word.
    """
    variables = {code for code in codes_in(pieces) if code.role == "word" and is_variable(code)}
    named = [code for code in variables if _COUNT.search(code.typed)]
    integers = [code for code in variables if _INTEGER.fullmatch(code.typed)]
    before_word = list(variables) if re.search(rf"{MASK} ?\w", mask(pieces)) else []
    found = named or integers or before_word
    # Two `%d` are two different numbers.
    if len(found) != 1 or (pieces.count(found[0]) > 1 and _POSITIONAL.match(found[0].typed)):
        return None
    return found[0]


def is_variable(code: Code) -> bool:
    return bool(code.element) or code.typed.startswith(("%", "{", "$", "#", ":"))


class Samples:
    """A wording with a number in the place of each count, such as `5 files` for `%d files`."""

    def __init__(self, pieces: Pieces, counts: dict[Code, tuple[int, ...]]) -> None:
        self._typed = joined(pieces)
        self._numbers: dict[Code, int] = {}
        taken = set(map(_value, _NUMBER.findall(mask(pieces))))
        for count, numbers in counts.items():
            number = next((number for number in numbers if number not in taken), None)
            if number is not None and count in pieces:
                self._numbers[count] = number
                taken.add(number)
        self.pieces = self.put_in(pieces)
        self.is_safe = bool(self._numbers) and self.take_out(self.pieces) == self._typed

    def put_in(self, pieces: Pieces) -> list[str | Code]:
        numbers = {code.typed: str(number) for code, number in self._numbers.items()}
        return joined([p if isinstance(p, str) else numbers.get(p.typed, p) for p in pieces])

    def take_out(self, pieces: Pieces) -> list[str | Code] | None:
        """The counts back in place. None if a number was spelt out, lost, repeated or moved."""
        counts = {number: code for code, number in self._numbers.items()}
        restored: list[str | Code] = []
        for piece in pieces:
            if isinstance(piece, Code):
                restored.append(piece)
                continue
            found = [counts.get(_value(number)) for number in _NUMBER.findall(piece)]
            masked = _NUMBER.sub(lambda one: MASK if _value(one[0]) in counts else one[0], piece)
            restored += unmask(masked, filter(None, found))
        return restored if self.fits(restored) else None

    def fits(self, pieces: Pieces) -> bool:
        """Whether they hold each count as often as the source, and any `%s` in its order."""
        same_counts = all(pieces.count(code) == self._typed.count(code) for code in self._numbers)
        return same_counts and _positional(pieces) == _positional(self._typed)


def _value(number: str) -> int:
    """A small whole number in any script's digits, or else -1."""
    return int(number) if number.isdecimal() and len(number) < 9 else -1


def _positional(pieces: Pieces) -> list[str]:
    return [code.typed for code in codes_in(pieces) if _POSITIONAL.match(code.typed)]
