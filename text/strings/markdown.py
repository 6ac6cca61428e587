"""Finding Markdown's emphasis, links and blocks in a string, with the parser that reads files."""

import re
from collections.abc import Iterator

from ...core.settings.files import StringFormat
from ..markdown_events import Event, Offsets, read_events, skip_to_end
from ..prose import is_prose
from ..wrapping import is_unfinished
from .code import LIKE_CODE
from .findings import OWN_SPAN, Findings

_PAIRS = ("Emphasis", "Strong", "Strikethrough", "Link", "Image")
# Each becomes a comma, which means nothing to the parser.
_SIGNS_IN_PLACEHOLDERS = str.maketrans(dict.fromkeys("*_~<>", ","))
_ADDRESS = re.compile(r"(?m)^ {0,3}\[[^]\n]+\]: *<?(?:\w+://|[./#])")
# The line ends around what parts two blocks stay in the prose, where they end its sentences.
_BETWEEN_BLOCKS = re.compile(r"\A[^\r\n]+|[^\r\n](?:.*[^\r\n])?", re.DOTALL)
_ASCII_WORD = re.compile(r"[A-Za-z\d]")
# In characters. A line this long was ended by a margin, not by its writer.
_FULL_LINE = 55


def find_markdown(findings: Findings, string_format: StringFormat) -> None:
    """Blocks count only in what is surely Markdown. Emphasis counts in reStructuredText too."""
    painted = _painted(findings)
    events = list(read_events(painted, Offsets(painted)))
    is_sure = string_format == "markdown" or (
        string_format == "auto" and _is_surely_markdown(findings, events)
    )
    # An admonition's body is indented, and so is many a line of a program's help.
    if string_format != "markdown" and (
        not is_sure or re.search(r"(?m)^(?:!!!|\?\?\?)", findings.text)
    ):
        for block in (one for one in events if one[:3] == ("Start", "CodeBlock", "Indented")):
            start, end = painted.rfind("\n", 0, block.start) + 1, block.end
            lines = re.sub(r"(?m)^[ \t]+", lambda gap: "," * len(gap[0]), painted[start:end])
            painted = painted[:start] + lines + painted[end:]
        events = list(read_events(painted, Offsets(painted)))
    _Reader(findings, painted, is_sure, string_format == "markdown").read(iter(events))


def _painted(findings: Findings) -> str:
    """A copy of equal length, in which the parser cannot misread what has been found already."""
    text = list(findings.text.replace("`", ",").replace("$", ",").replace(OWN_SPAN, "x"))
    for found in findings.placeholders:
        text[found.start() : found.end()] = "".join(text[slice(*found.span())]).translate(
            _SIGNS_IN_PLACEHOLDERS
        )
    for (start, end), span in findings.found.items():
        # To the parser, a fence is then a rule: a block of its own, without prose.
        is_block = span.role == "stop" and "\n" in span.typed and _starts_line(findings.text, start)
        text[start:end] = ("_" if is_block else "x" if span.role == "word" else ",") * (end - start)
    return re.sub(r"\r(?!\n)|[\0\ud800-\udfff]", ",", "".join(text))


def _starts_line(text: str, offset: int) -> bool:
    return not text[text.rfind("\n", 0, offset) + 1 : offset].strip(" \t>-*+.)0123456789")


def _is_surely_markdown(findings: Findings, events: list[Event]) -> bool:
    """`# of files` is no heading, and `3. Oktober` no list."""
    text = findings.text

    def is_evidence(event: Event) -> bool:
        if event[:3] == ("Start", "CodeBlock", "Indented"):
            # A program's help is often indented from its start.
            return event.start > 4 and bool(LIKE_CODE.search(text[event.start : event.end]))
        if event.name == "Heading":
            return "\n" in text.strip() and text[event.start] == "#"
        return event.name in ("Table", "Link", "Image", "TaskListMarker", "FootnoteDefinition")

    return bool(findings.fences or _ADDRESS.search(text)) or any(map(is_evidence, events))


class _Reader:
    def __init__(self, findings: Findings, painted: str, is_sure: bool, is_named: bool) -> None:
        self.findings, self.text, self.painted = findings, findings.text, painted
        self.is_sure, self.is_named = is_sure, is_named
        self.position = 0  # Where the last prose or inline markup ended.
        self.is_between_blocks = True
        self.openers: list[Event] = []

    def read(self, events: Iterator[Event]) -> None:
        for event in events:
            if event[:2] == ("Start", "CodeBlock"):
                skip_to_end(events, "CodeBlock")
            elif event.name in _PAIRS and event.edge == "Start":
                self._reach(event.start, event.start + self._width(event))
                self.openers.append(event)
            elif event.name in _PAIRS:
                self._close(self.openers.pop(), event.end)
            elif event.name == "SoftBreak" and self._runs_on(event):
                self._line_end(event)
            elif event.name == "HardBreak" and self.text[event.start] == "\\" and not self.is_sure:
                self.findings.keep(event.start, event.start + 1, "stop")
            elif event.edge or event.name in ("Rule", "TaskListMarker", "SoftBreak", "HardBreak"):
                self.is_between_blocks = True
            else:
                self._leaf(event)
        self.is_between_blocks = True
        self._reach(len(self.text.rstrip()), len(self.text))

    def _reach(self, start: int, end: int) -> None:
        """Go on to the next prose or markup, and keep the blocks' syntax that lies before it."""
        if self.is_between_blocks and self.is_sure:
            for found in _BETWEEN_BLOCKS.finditer(self.text[self.position : start]):
                if found[0].strip():
                    self.findings.keep(
                        self.position + found.start(), self.position + found.end(), "stop"
                    )
        self.position, self.is_between_blocks = end, False

    def _leaf(self, event: Event) -> None:
        start, typed = event.start, self.text[event.start : event.end]
        is_escaped = start > self.position and self.text[start - 1] == "\\"
        self._reach(start - is_escaped, start + len(typed.rstrip("\r\n")))
        if event.name == "FootnoteReference":
            self.findings.keep(start, event.end, "mark")
        self.is_between_blocks = event.name == "Html"

    def _runs_on(self, line_end: Event) -> bool:
        """Whether a sentence goes on in the next line."""
        line = self.text[self.text.rfind("\n", 0, line_end.start) + 1 : line_end.start]
        following = self.text[line_end.end : line_end.end + 80].lstrip(" \t>")
        is_wrapped = len(line) >= _FULL_LINE or following[:1].islower()
        return self.is_sure and is_wrapped and is_unfinished(line)

    def _line_end(self, event: Event) -> None:
        following = self.text[event.end : event.end + 80]
        end = event.end + len(following) - len(following.lstrip(" \t>"))
        self.findings.keep(self.position, end, "break")
        self.position = end

    def _width(self, event: Event) -> int:
        return 1 + (event.name in ("Strong", "Image") or self.painted.startswith("~~", event.start))

    def _close(self, opener: Event, end: int) -> None:
        start, width = opener.start, self._width(opener)
        if opener.name not in ("Link", "Image"):
            self._emphasis(start, end, width)
        elif self.painted[start] == "<":
            self.findings.keep(start, end)
        else:
            kind, closing = opener.details["link_type"], self.painted.index("]", self.position)
            end += 2 * (kind == "Collapsed" and not self.text.endswith("][]", 0, end))
            held = self.text[start + width : closing]
            # A link whose text is its label must name the label once its text is translated.
            label = f"][{' '.join(held.split())}]" if kind in ("Shortcut", "Collapsed") else ""
            if is_prose(held):
                self.findings.wrap((start, start + width), (closing, end), False, label)
            else:
                self.findings.keep(start, end)
        self.position = end

    def _emphasis(self, start: int, end: int, width: int) -> None:
        """Stars also multiply, stand for letters and match files' names, and `~` means about."""
        sign, held = self.text[start], self.text[start + width : end - width]
        touching = len(_ASCII_WORD.findall("".join(self.findings.beside(start, end))))
        is_doubtful = touching >= width or held[0] in "./" or (sign, width) == ("~", 1)
        if (sign, width) == ("_", 2) and held.islower() and held.isidentifier():  # `__init__`
            self.findings.keep(start, end)
        elif self.is_named or not is_doubtful:
            self.findings.wrap((start, start + width), (end - width, end), sign == "_")
