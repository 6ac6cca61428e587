"""Markdown: a segment per paragraph, heading, cell, image description and link title."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise

from ...text.markdown_events import PARSER, Event, Offsets, read_events, skip_to_end
from ..passages import Fragment, Kind, Part, Passage, PassageDocument, Writer
from ..splicing import Edit, edited_text
from .admonitions import titles
from .anchors import anchor_tags, links_in
from .front_matter import FrontMatter
from .html_tags import HtmlReader
from .markdown_writing import MarkdownWriter, Place
from .pairing import EMPHASIS, LINK, passages_of
from .templates import PAINT, TAGS, Page

# Beside template tags, what site generators add to Markdown.
_TAGS = re.compile(
    rf"""{TAGS}
    | (?P<wall>
        \{{(?::|\ ?[#.][A-Za-z])[^{{}}\n]*\}}                      # {{#id}} and {{: .note}}
        | ^[ \t]*(?::::|!!!\ \w|\?\?\?\+?\ \w|\*\[[^]\n]+\]:)[^\n]*  # Admonitions, abbreviations
        | (?<=>\ )\[![\w-]+\][+-]?                                 # Alerts: > [!NOTE]
    )
    | (?<!\S)https?://[^\s<>_]*[/=]_[\w/.?=&%\#-]*[^\W_]           # An address with /__a__.py
    | \\\((?=[^\n()]*[_^=]|\ ?\\[a-z])[^\n]{{1,500}}?\\\) | ^\\\[$.{{1,4000}}?^\\\]$  # Formulas
    """,
    re.DOTALL | re.VERBOSE | re.MULTILINE,
)
# MkDocs' admonitions and tabs. Their bodies are indented, which CommonMark would take for code.
_BOX = re.compile(r"""(?m)(^[ \t\r]*+\n[ \t]*+|\A)((?:!!!|\?\?\?\+?|===(?= ")) [\w"][^\r\n]{2,})""")
# A link definition cannot follow a paragraph's line, which a painted tag looks like.
_ABOVE_DEFINITION = re.compile(rf"^{PAINT}+(?=\s*^\[[^]\n]+\]:)", re.MULTILINE)
_TITLE = re.compile(
    r"""\s(?:"((?:\\.|[^"\\])+)"|'((?:\\.|[^'\\])+)'|\(((?:\\.|[^()\\])+)\))\s*\Z""", re.DOTALL
)
_NO_PROSE_BLOCK = re.compile(r"\s*<(?:\?|!\[CDATA)")
_EMPHASES = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
_ATOMS: dict[str, Kind] = {
    "Code": "word", "InlineMath": "word", "DisplayMath": "wall", "FootnoteReference": "mark",
    "HardBreak": "break", "SoftBreak": "space",
}  # fmt: skip
_MAX_IMAGE_DEPTH = 50


class MarkdownDocument(PassageDocument):
    def changes(self) -> Iterator[Passage | Edit]:
        front = FrontMatter(self.text)
        yield from front.changes(self)
        reader = _Reader(self, front.end)
        passages = sorted(reader.passages(), key=lambda passage: passage.start)
        yield from passages
        starts = [passage.start for passage in passages]

        def is_taken(offset: int) -> bool:
            """Whether it lies in code or HTML, or in a passage that took the line for prose."""
            place = bisect_right(starts, offset)
            return bool(place and offset < passages[place - 1].end) or reader.is_code(offset)

        yield from titles(self.text, front.end, is_taken)
        self._headings = [words for words, _ in reader.headings]
        for index, (_, own) in enumerate(reader.headings):
            for last in [one for one in own if one.source][-1:]:
                last.writer = partial(self._with_anchors, last.writer, index)

    @cached_property
    def _anchor_tags(self) -> list[str]:
        own = (anchor for path, anchor in links_in(self.text) if not path)
        return anchor_tags(self._headings, [*own, *self.linked_anchors], self.text)

    def _with_anchors(self, write: Writer, heading: int, parts: list[Part]) -> str:
        return write(parts) + self._anchor_tags[heading]


class _Reader:
    def __init__(self, document: MarkdownDocument, start: int) -> None:
        self.document, self.text = document, document.text
        self.page = page = _painted_page(self.text, start)
        self.definitions = PARSER.reference_definitions(page.painted)
        self.writer = MarkdownWriter(page, self.definitions)
        self.html = HtmlReader(page, document)
        self.offsets = Offsets(page.painted)
        self.fragments: list[Fragment] = []
        self.openers: list[tuple[int, Event]] = []  # Each with its place in `fragments`.
        self.place: Place = "paragraph"
        self.position = 0  # Where the last fragment ended.
        self.headings: list[tuple[str, list[Passage]]] = []
        """Each heading's words, of which a site makes its anchor, and its passages."""
        self._words: list[str] = []  # Those of the current block.
        self._code: list[Event] = []

    def is_code(self, offset: int) -> bool:
        place = bisect_right(self._code, offset, key=lambda block: block.start)
        return bool(place) and offset < self._code[place - 1].end

    def passages(self) -> Iterator[Passage]:
        found = list(read_events(self.page.painted, self.offsets))
        self.page.painted = _without_quote_marks(self.page.painted, found)
        events = iter(found)
        for event in events:
            if event.edge == "Start" and event.name == "Link" and self.text[event.start] == "<":
                skip_to_end(events, "Link")
                self._add(
                    Fragment("word", event.start, event.end, self.text[event.start : event.end])
                )
            elif event.name in (*_EMPHASES, "Link", "Image"):
                (self._open if event.edge == "Start" else self._close)(event)
            elif not event.edge and event.name not in ("Rule", "TaskListMarker"):
                self._leaf(event)
            else:
                words, own = "".join(self._words), list(self._flush())
                if event[:2] == ("End", "Heading"):
                    self.headings.append((words, own))
                yield from own
                yield from self._block(event, events)
        for definition in self.definitions.values():
            start, end = (self.offsets[definition["span"][key]] for key in ("start", "end"))
            yield from self._title(start, end, definition["title"])

    def _block(self, event: Event, events: Iterator[Event]) -> Iterator[Passage]:
        self.place = "paragraph"
        if event.edge != "Start":
            return
        if event.name in ("CodeBlock", "HtmlBlock"):
            self._code.append(event)
            skip_to_end(events, event.name)
        if event.name == "HtmlBlock" and not _NO_PROSE_BLOCK.match(self.text, event.start):
            yield from self._html_block(event)
        elif event.name == "TableCell":
            self.place = "cell"
        elif event.name == "Heading" and re.match(r"#+\s", self.text[event.start : event.end]):
            self.place = "heading"

    def _html_block(self, block: Event) -> Iterator[Passage]:
        fragments = list(self.html.fragments(block.start, block.end))
        # The first tag decides that this is an HTML block, so it stays where it is.
        first = next((fragment for fragment in fragments if fragment.kind != "space"), None)
        if first and first.kind != "text":
            first.kind = "wall"
            yield from passages_of(self.text, fragments, self.html.write)

    def _flush(self) -> Iterator[Passage]:
        if self.fragments:
            write = partial(self.writer.write, place=self.place)
            yield from passages_of(self.text, self.fragments, write)
            self.fragments, self._words = [], []
            self.html.end_paragraph()

    def _add(self, *fragments: Fragment) -> None:
        for fragment in fragments:
            if self.fragments and self.fragments[-1].name == "line end":
                self.fragments[-1].end = fragment.start  # It takes in the next line's indentation.
            self.fragments.append(fragment)
            self.position = fragment.end

    def _leaf(self, event: Event) -> None:
        _, name, value, start, end = event
        typed = self.page.painted[start:end]
        if name in ("Text", "Code", "InlineMath"):
            self._words.append(value)
        if name == "InlineHtml" and typed[1] in "!?":
            self._add(Fragment("mark", start, end, self.text[start:end]))
        elif name == "InlineHtml":
            self._add(*self.html.fragments(start, end))
        elif kind := _ATOMS.get(name):
            is_line_end = name.endswith("Break")
            seen = {"space": " ", "break": "<br>"}.get(kind, self.text[start:end])
            name, label = ("line end", "<br>") if is_line_end else ("", "")
            self._add(Fragment(kind, start, end, seen, name, label=label))
        else:
            is_escaped = start > self.position and self.text[start - 1] == "\\"
            if self.html.is_kept:
                self._add(*self.html.text_fragments(start - is_escaped, end))
            elif is_escaped:
                self._add(Fragment("text", start - 1, start + 1, typed[0]))
                self._add(*self.page.fragments(start + 1, end))
            elif value == typed:
                self._add(*self.page.fragments(start, end))
            else:
                self._add(Fragment("text", start, end, re.sub(r"[ \t\r\n]", " ", value)))

    def _open(self, event: Event) -> None:
        if event.name in _EMPHASES:
            width = 1 + (event.name == "Strong" or self.text.startswith("~~", event.start))
            name, value = EMPHASIS, f"<{_EMPHASES[event.name]}>"
        else:
            width, name, value = 1 + (event.name == "Image"), LINK, event.details["dest_url"]
        self._add(Fragment("open", event.start, event.start + width, value, name))
        self.openers.append((len(self.fragments) - 1, event))
        if event.name == "Image" and len(self.openers) > _MAX_IMAGE_DEPTH:
            problem = f"images are nested deeper than the limit of {_MAX_IMAGE_DEPTH}."
            raise self.document.source.error(self.document.line_at(event.start), problem)

    def _close(self, event: Event) -> None:
        place, opening = self.openers.pop()
        opener, end = self.fragments[place], event.end
        if opener.name == EMPHASIS:
            start = end - (opener.end - opener.start)
            self._add(Fragment("close", start, end, f"</{opener.value[1:]}", EMPHASIS))
            return
        start, link_type = self.page.painted.index("]", self.position), opening.details["link_type"]
        end += 2 * (link_type == "Collapsed" and not self.text.endswith("][]", 0, end))
        has_title = link_type == "Inline" and not self.html.is_kept
        title = self._title(start, end - 1, opening.details["title"]) if has_title else []
        self._add(Fragment("close", start, end, "]", LINK, title))
        if event.name == "Image":
            write = partial(self.writer.write, place="cell" if self.place == "cell" else "heading")
            inner = list(passages_of(self.text, self.fragments[place:], write))
            self.fragments[place:] = [
                Fragment("word", opener.start, end, f"!{opener.value}", "", inner)
            ]

    def _title(self, start: int, end: int, title: str | None) -> list[Passage]:
        found = title and PAINT not in title and _TITLE.search(self.page.painted, start, end)
        if not title or not found:
            return []
        first, last = found.span(found.lastindex or 0)
        write = partial(self.writer.write_title, quote=self.text[first - 1])
        return [Passage(self.text, [Fragment("text", first, last, " ".join(title.split()))], write)]


def _painted_page(text: str, start: int) -> Page:
    """The page without its front matter, and with a line feed for each lone carriage return."""
    plain = " " * max(start - 1, 0) + "\n"[:start] + re.sub(r"\r(?!\n)", "\n", text[start:])
    # To the parser, a box is a list's item that starts with a rule, so its body holds prose.
    plain = _BOX.sub(lambda box: box[1] + "-   ".ljust(len(box[2]), "_"), plain)
    code: list[tuple[int, int]] = []
    if _TAGS.search(plain):
        events = read_events(plain, Offsets(plain))
        code = [one[3:] for one in events if one[:2] in (("", "Code"), ("Start", "CodeBlock"))]

    def code_end(offset: int) -> int:
        place = bisect_right(code, offset, key=lambda span: span[0])
        return code[place - 1][1] if place and offset < code[place - 1][1] else 0

    page = Page(plain, _TAGS, code_end)
    page.text = text
    page.painted = _ABOVE_DEFINITION.sub(lambda tag: " " * len(tag[0]), page.painted)
    return page


def _without_quote_marks(text: str, events: list[Event]) -> str:
    """For the HTML parser: spaces for the `>` of the quotes that HTML's lines stand in."""
    edits = [
        Edit(above.end, line.start, " " * (line.start - above.end))
        for above, line in pairwise(one for one in events if one.name in ("Html", "HtmlBlock"))
        if above.name == line.name == "Html"
    ]
    for tag in (one for one in events if one.name == "InlineHtml" and "\n" in one.details):
        lines = zip(text[tag.start : tag.end].split("\n"), tag.details.split("\n"), strict=False)
        typed = "\n".join(typed[-len(seen) :].rjust(len(typed)) for typed, seen in lines)
        edits.append(Edit(tag.start, tag.start + len(typed), typed))
    return edited_text(text, edits)
