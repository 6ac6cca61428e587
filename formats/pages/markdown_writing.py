"""Writing a translated passage as Markdown, so that text stays text and markup still works."""

import re
from collections.abc import Iterable
from itertools import accumulate, groupby
from typing import Literal, TypeAlias

from ...text.markdown_events import PARSER
from ...text.spans import with_gaps_outside
from ..passages import Fragment, Part
from .pairing import EMPHASIS, LINK
from .templates import Page, without_tags

# A `heading` is one that starts with `#`. Like a cell, it cannot start another kind of block.
Place: TypeAlias = Literal["paragraph", "heading", "cell"]

_SPACES = re.compile(r"[\0-\x20\x7f]+")
_EDGES = re.compile(r"(\s*)(.*?)(\s*)", re.DOTALL)
_AMPERSAND = r"&(?=\#?\w+;|\#?\w*\Z)"
# Only what could be read as syntax is escaped, so that the file stays pleasant to edit.
_SYNTAX = re.compile(
    rf"""
    (?P<harmless>(?<=[^\W_])_++(?=[^\W_]) | (?<=\ )\*(?=\ ))
    | \[(?P<bracketed>[^][^!@][^][]+)\](?![(\[:]|\Z)
    | [][*_`~$|] | \\(?![^\W_]|\ .) | <(?!\ ) | {_AMPERSAND}
    """,
    re.VERBOSE,
)
_REFERENCES = {"<": "&lt;", "&": "&amp;"}
_BLOCK_START = re.compile(
    r"\A(?:\d+(?=[.)](?:\s|\Z))|(?=#+(?:\s|\Z)|>|[-+:](?:\s|\Z)|[-=:| ]+\Z|\||:::|!!! |\?\?\?))"
)
_HTML_BLOCK_START = re.compile(r"<(?:[!?]|(?:script|pre|style|textarea)\b)", re.IGNORECASE)
_FORMULA = re.compile(r"\$\$|\$\S[^$]*(?<=\S)\$")
_EMPHASIS_STARTS = [{"Start": name} for name in ("Emphasis", "Strong", "Strikethrough")]
_LINE_END = re.compile(r"[ \t]*[\r\n][\s>]*")
_ROUNDS = 4


class MarkdownWriter:
    def __init__(self, page: Page, labels: Iterable[str]) -> None:
        self._page = page
        self._labels = set(map(_label, labels))

    def write(self, parts: list[Part], place: Place) -> str:
        parts = _tidied(parts)
        written = [
            part if isinstance(part, str) else part.written(self._page.text) for part in parts
        ]
        whole = "".join(written)
        harmless = (
            "~" * (whole.count("~") < 2)
            + "$" * (not _FORMULA.search(whole))
            + "|" * (place != "cell" and not whole.endswith("|"))
        )
        line_start, last = 0, len(parts) - 1
        has_text = False  # On this line.
        for index, part in enumerate(parts):
            before = written[index - 1] if index else ""
            after = written[index + 1] if index < last else ""
            starts_line = place == "paragraph" and index == line_start
            if isinstance(part, str):
                text = self._escape(part, harmless)
                written[index] = _between(before, text, after, starts_line, place)
                has_text = True
            elif part.name == "line end":
                is_typed = has_text or index > line_start + 1 or not written[index][0].isspace()
                if part.kind == "break" and (index == last or not is_typed):
                    written[index] = "<br>"  # Markdown's own break needs words on both sides.
                else:
                    line_start, has_text = index + 1, False
            elif starts_line and part.kind != "wall" and self._would_start_block(part):
                written[index] = "&#8203;" + written[index]
            elif before[-1:] + written[index][:1] in ("``", "$$", "][") and _is_whole(part):
                written[index] = " " + written[index]
        self._keep_labels(parts, written)
        _repair_emphasis(parts, written)
        return "".join(written)

    def write_title(self, parts: list[Part], quote: str) -> str:
        text = _SPACES.sub(" ", "".join(map(str, parts)))
        text = re.sub(_AMPERSAND, "&amp;", text)
        return without_tags(re.sub(rf"[\\|{'()' if quote == '(' else quote}]", r"\\\g<0>", text))

    def _escape(self, text: str, harmless: str) -> str:
        def escaped(found: re.Match[str]) -> str:
            if found["harmless"] or found[0] in harmless:
                return found[0]
            if not found["bracketed"]:
                return _REFERENCES.get(found[0], "\\" + found[0])
            inside = _SYNTAX.sub(escaped, found["bracketed"])
            return f"\\[{inside}\\]" if _label(inside) in self._labels else f"[{inside}]"

        return without_tags(_SYNTAX.sub(escaped, text)).translate(self._page.spellings)

    def _would_start_block(self, fragment: Fragment) -> bool:
        return bool(_HTML_BLOCK_START.match(self._page.text, fragment.start, fragment.end))

    def _keep_labels(self, parts: list[Part], written: list[str]) -> None:
        """A link whose text was its label must now name the label: `[new text][old text]`."""
        opened: list[int] = []
        for index, part in enumerate(parts):
            if isinstance(part, Fragment) and part.name == LINK and part.partner:
                if part.kind == "open":
                    opened.append(index)
                    continue
                text = "".join(written[opened.pop() + 1 : index])
                label = self._page.text[part.partner.end : part.start]
                is_followed = "".join(written[index + 1 : index + 2]).startswith("[")
                if written[index] in ("]", "][]") and (text != label or is_followed):
                    written[index] = f"][{_LINE_END.sub(' ', label)}]"


def _label(text: str) -> str:
    return " ".join(text.casefold().split())


def _is_whole(fragment: Fragment) -> bool:
    return fragment.kind in ("word", "open")


def _is_emphasis(part: Part, kind: str) -> bool:
    return isinstance(part, Fragment) and part.name == EMPHASIS and part.kind == kind


def _is_gap(part: Part) -> bool:
    return part.isspace() if isinstance(part, str) else part.name == "line end"


def _role(part: Part) -> str:
    if _is_gap(part):
        return "gap"
    return part.kind if isinstance(part, Fragment) and part.name == EMPHASIS else ""


def _edges_apart(part: Part) -> Iterable[Part]:
    edges = _EDGES.fullmatch(_SPACES.sub(" ", part)) if isinstance(part, str) else None
    return filter(None, edges.groups()) if edges else [part]


def _tidied(parts: list[Part]) -> list[Part]:
    """Emphasis holds something and has no gap just inside it, and no space touches a line's end."""
    tidy = with_gaps_outside((one for part in parts for one in _edges_apart(part)), _role)
    joined: list[Part] = []
    for is_text, group in groupby(tidy, lambda part: isinstance(part, str)):
        run = list(group)
        joined += [_SPACES.sub(" ", "".join(map(str, run)))] if is_text else run
    for index, part in enumerate(joined):
        if isinstance(part, str):
            if index == 0 or _is_gap(joined[index - 1]):
                part = part.lstrip(" ")
            is_last = index == len(joined) - 1 or _is_gap(joined[index + 1])
            joined[index] = part.rstrip(" ") if is_last else part
    return [part for part in joined if part]


def _between(before: str, text: str, after: str, starts_line: bool, place: Place) -> str:
    """Escape what is syntax only beside its neighbours, or at either end of a line."""
    if before.endswith("]") and text[0] in "([:":
        text = "\\" + text
    if after.startswith("[") and text.endswith("!"):
        text = text[:-1] + "\\!"
    if place == "heading" and not after:
        text = re.sub(r"(?<!\S)#+\Z", r"\\\g<0>", text)
    return _BLOCK_START.sub(r"\g<0>\\", text) if starts_line else text


def _repair_emphasis(parts: list[Part], written: list[str]) -> None:
    """Whether `*` and `_` work depends on their neighbours, so the parser is asked.

    A pair that fails gets the other sign, and if that fails too, HTML's tags.
    """
    places = {part: index for index, part in enumerate(parts) if isinstance(part, Fragment)}
    pairs = [
        (index, places[fragment.partner])
        for fragment, index in places.items()
        if fragment.partner and _is_emphasis(fragment, "open")
    ]
    for round_ in range(_ROUNDS):
        failed = pairs and (_failed(parts, written, pairs) if round_ < _ROUNDS - 1 else pairs)
        if not failed:
            return
        for pair in failed:
            for index in pair:
                fragment = parts[index]
                assert isinstance(fragment, Fragment)
                other = written[index].translate(str.maketrans("*_", "_*"))
                written[index] = fragment.value if round_ else other
        pairs = sorted(set(pairs) - set(failed)) if round_ else pairs


def _failed(
    parts: list[Part], written: list[str], pairs: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    probe = [b"x ", *(_stand_in(*both).encode() for both in zip(parts, written, strict=True))]
    ends = list(accumulate(map(len, probe)))
    events = PARSER.events_with_range(b"".join(probe).decode())
    found = {(span["start"], span["end"]) for event, span in events if event in _EMPHASIS_STARTS}
    return [
        (first, last)
        for first, last in pairs
        if (ends[first], ends[last + 1]) not in found
        or (written[first][0] == "~" and _is_glued(written, first, last))
    ]


def _is_glued(written: list[str], first: int, last: int) -> bool:
    """Tildes between a word and punctuation, which this parser takes and GitHub's does not."""
    padded = [" ", *written, " "]
    sides = (padded[first][-1], padded[first + 2][0]), (padded[last + 2][0], padded[last][-1])
    return any(outer.isalnum() and not inner.isalnum() for outer, inner in sides)


def _stand_in(part: Part, written: str) -> str:
    """What acts on emphasis as the part does, without the rest of the file."""
    if isinstance(part, str) or part.name == EMPHASIS:
        return written
    if part.name == LINK and part.partner:
        return "[" if part.kind == "open" else "]()"
    if part.name == "line end" and written != "<br>":
        return written[0].strip() * 2 + " "
    return "".join(sign if sign.isalnum() or sign == " " else "." for sign in written)
