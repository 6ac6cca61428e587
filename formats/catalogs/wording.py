"""One wording of a program's message: text and codes, as a slot's text and back."""

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Literal, TypeAlias

import regex

from ...text.inline import Inline, Role
from ...text.tags import defuse_tags
from ..base import Reviewed

# A masked text has one control character in the place of each code, so that patterns can search
# the whole wording. Codes that end a line or a sentence get the second.
MASK, _BREAK_MASK = "\0", "\1"
_MASK_OF_ROLE = {"break": _BREAK_MASK, "stop": _BREAK_MASK}
MASKS = re.compile("[\0\1]")
# A line that ends a sentence, or that has columns.
_CLOSED_LINE = re.compile("[.!?:;…。！？\1][\"'’”)\0]*$|\\S(?: {3}|\t)|[^\\s\1]\1[^\\s\1]")
_OPENS_BLOCK = re.compile("[-*•+#>|\1]|\\w{1,2}[.)] ")
# A menu's `&Quit`, `E&xit`, `_Open` or `E_xit`, but not `R&D`, `&amp;`, `_emphasis_` or `user_id`.
_ACCELERATOR = regex.compile(
    r"[^&_]{0,60}?((?<!\w)&(?=\p{L})|&(?=\p{Ll})|(?<!\S)_(?=\p{Lu})|(?<=\b\p{Lu}\p{Ll}*)_(?=\p{Ll}))"
    r"(?!\w+[;=])[^&_]{1,60}"
)


@dataclass(frozen=True, slots=True)
class Code:
    """A variable, a tag or anything else that a translation repeats as typed."""

    typed: str
    role: Role | Literal["open", "close"] = "word"
    is_shown: bool = False
    """Whether a slot's text holds it as typed, being a known placeholder. Else a token does."""
    element: str = ""
    """For an XML element, what identifies it. Its `typed` is XML, and needs no escaping."""


Pieces: TypeAlias = Sequence[str | Code]


def typed_text(pieces: Pieces) -> str:
    return "".join(piece if isinstance(piece, str) else piece.typed for piece in pieces)


def codes_in(pieces: Iterable[object]) -> list[Code]:
    return [piece for piece in pieces if isinstance(piece, Code)]


def has_masks(pieces: Pieces) -> bool:
    """Whether its text holds the control codes that stand for codes here, and so is no prose."""
    return any(isinstance(piece, str) and MASKS.search(piece) for piece in pieces)


def mask(pieces: Pieces) -> str:
    return "".join(
        piece if isinstance(piece, str) else _MASK_OF_ROLE.get(piece.role, MASK) for piece in pieces
    )


def unmask(masked: str, codes: Iterable[Code]) -> list[str | Code]:
    first, *rest = MASKS.split(masked)
    pieces = [first, *(piece for pair in zip(codes, rest, strict=True) for piece in pair)]
    return [piece for piece in pieces if piece]


def joined(pieces: Pieces) -> list[str | Code]:
    """The pieces with neighbouring texts as one, so that equal wordings compare equal."""
    runs = groupby(filter(None, pieces), key=lambda piece: isinstance(piece, str))
    return [one for is_text, run in runs for one in ([typed_text([*run])] if is_text else run)]


def split_edges(pieces: Pieces) -> tuple[str, list[str | Code], str]:
    """The space before a wording, the wording, and the space after it."""
    masked = mask(pieces)
    body = masked.strip()
    start = masked.find(body)
    return masked[:start], unmask(body, codes_in(pieces)), masked[start + len(body) :]


class Wording:
    """`text` is for a slot: without outer space, wrapped lines or a menu's accelerator."""

    def __init__(self, pieces: Pieces) -> None:
        self._pieces = joined(pieces)
        self._before, body, self._after = split_edges(pieces)
        self._codes = codes_in(body)
        wrapped = mask(body)
        masked, self._line_break = _unwrap(wrapped)
        self._width = max(40, *map(len, wrapped.split("\n")))
        masked, self._accelerator = _take_accelerator(masked)
        self._inline = _to_inline(unmask(masked, self._codes))
        self.text = self._inline.source

    def write(self, translation: str) -> list[str | Code]:
        """The translation as this wording was typed."""
        if translation == self.text:
            return self._pieces
        # A message with tags is shown as HTML or the like, where a model's `<word>` is one more.
        has_tags = any(code.typed.startswith("</") and not code.element for code in self._codes)
        is_risky = has_tags and not isinstance(translation, Reviewed)
        pieces: list[str | Code] = []
        with_shown_codes = _code_finder(code for code in self._codes if code.is_shown)
        # `read` appends the codes that the translation lacks. A mask shows where those begin.
        is_lost = False
        for part in self._inline.read(MASKS.sub("", translation) + MASK):
            if isinstance(part, str):
                text = defuse_tags(part, typed_text(self._pieces)) if is_risky else part
                pieces += with_shown_codes(text.replace(MASK, ""))
                is_lost = is_lost or MASK in part
            # A person may write "one file" for "# file".
            elif not (is_lost and isinstance(translation, Reviewed)) or part.payload.element:
                pieces.append(part.payload)
        masked = _put_accelerator(mask(pieces).strip(), self._accelerator)
        if self._line_break:
            masked = "\n".join(
                self._line_break.join(wrap(line, self._width)) for line in masked.split("\n")
            )
        return unmask(self._before + masked + self._after, codes_in(pieces))

    def read(self, pieces: Pieces) -> str:
        """The opposite of `write`, for a translation that a person may have edited."""
        masked = mask(pieces).strip()
        if self._line_break:
            one_line = " ".join(map(str.strip, masked.split("\n")))
            masked = _unwrap(masked)[0] if "\n" in self.text else one_line
        if self._accelerator:
            sign = self._accelerator[0]
            masked = re.sub(rf"\({sign}\w\)|{sign}(?=\w)", "", masked, count=1)
        hidden = {code.typed for code in self._codes if not code.is_shown}
        codes = (
            replace(code, is_shown=not code.element and code.typed not in hidden)
            for code in codes_in(pieces)
        )
        edited = _to_inline(unmask(masked, codes))
        return self._inline.adopt(edited, lambda code: code.element or code.typed)


def _code_finder(codes: Iterable[Code]) -> Callable[[str], Pieces]:
    """A function that parts a text at each of the codes."""
    by_typed = {code.typed: code for code in codes}
    if not by_typed:
        return lambda text: [text]
    any_code = re.compile(f"({'|'.join(map(re.escape, sorted(by_typed, key=len, reverse=True)))})")
    return lambda text: [by_typed.get(part, part) for part in any_code.split(text)]


def wrap(line: str, width: int) -> list[str]:
    """The line broken at single spaces, so that joining the parts with a space restores it."""
    words = re.split(r"(?<=\S) (?=\S)", line)
    fillers = " ".join("x" * len(word) for word in words)
    parts, start = [], 0
    for filler in textwrap.wrap(fillers, width, break_long_words=False):
        parts.append(line[start : start + len(filler)])
        start += len(filler) + 1
    return parts or [line]


def _to_inline(pieces: Pieces) -> Inline[Code]:
    inline: Inline[Code] = Inline()
    for piece in pieces:
        if isinstance(piece, str) or piece.is_shown:
            inline.text(typed_text([piece]))
        elif piece.role == "open":
            inline.open(piece)
        elif piece.role == "close":
            inline.close(piece)
        else:
            inline.atom(piece, piece.role)
    return inline


def _unwrap(masked: str) -> tuple[str, str]:
    """The text with lines joined where a sentence runs on, and the line break that was used."""
    lines = masked.split("\n")
    parts, line_break = [lines[0]], ""
    for line, following in pairwise(lines):
        if _runs_on(line.strip(), start := following.lstrip()) and not line.endswith("\r"):
            line_break = line_break or "\n" + following.removesuffix(start)
            parts[-1:] = [parts[-1].rstrip(), " ", start]
        else:
            parts += ["\n", following]
    return "".join(parts), line_break


def _runs_on(line: str, following: str) -> bool:
    if not following or _OPENS_BLOCK.match(following) or _CLOSED_LINE.search(line[-200:]):
        return False
    return len(line) >= (25 if following[0].islower() else 55)


def has_accelerator(text: str) -> bool:
    return _ACCELERATOR.fullmatch(text) is not None


def _take_accelerator(masked: str) -> tuple[str, str]:
    """The text without its accelerator's sign, and that sign with its letter."""
    if not (found := _ACCELERATOR.fullmatch(masked)):
        return masked, ""
    at = found.start(1)
    return masked[:at] + masked[at + 1 :], masked[at : at + 2]


def _put_accelerator(masked: str, accelerator: str) -> str:
    """It goes on the same letter, or else on the first. A script without case gets `(&Q)`."""
    if not accelerator or not masked:
        return masked
    sign, letter = accelerator
    places = (rf"(?i)\b{letter}", f"(?i){letter}", r"\p{Cased}")
    found = next(filter(None, (regex.search(place, masked) for place in places)), None)
    if not found:
        return f"{masked}({accelerator.upper()})"
    return masked[: found.start()] + sign + masked[found.start() :]
