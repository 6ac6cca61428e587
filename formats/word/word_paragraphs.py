"""A Word paragraph as a passage, and a translated passage as runs.

Word cuts text into runs wherever it likes, even inside a word. So runs that look alike are joined,
the plainest look is the paragraph's own, and each stretch with another look becomes a pair.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TypeAlias

from ..passages import Fragment, Kind, Part, Passage
from ..xml_tree import Element, escape_attribute, escape_text
from .word_xml import prefix_of, setting_of, word_name

_HOLDERS = ("hyperlink", "smartTag", "customXml", "ins", "moveTo", "dir", "bdo")
# Word's notes on the old text's spelling and page breaks. It makes them again.
_STALE = ("proofErr", "lastRenderedPageBreak", "softHyphen")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("br", "cr", "ptab"), "break"),
    **dict.fromkeys(("sym", "ruby", "object", "pgNum", "fldSimple", "sdt", "oMath"), "word"),
}
_CHARACTERS = {"tab": "\t", "noBreakHyphen": "\u2011"}
_CODE_STYLE = re.compile(r"(?i:source|html|inline)?-?(?:[cC]ode(?![a-z])|Verbatim|Preformatted)")
_COMPUTED = ("dataBinding", "date", "checkbox", "dropDownList", "citation")
_INVISIBLE = ("lang", "noProof")
_ALTERNATIVE_TEXT = re.compile(r'\s(descr|title)\s*=\s*"([^"]+)"')
_STYLE_IN_LOOK = re.compile(r"\b(b|i|u|strike)\[")
_RANGE_EDGE = re.compile(r"(.+)(Start|End) (.*)")
_LINE_ENDS = re.compile(r"[\r\n]+")


@dataclass(slots=True, eq=False)
class _Item(Fragment):
    """Something from a paragraph. If it stood in a run, `run` is that run's tag and properties."""

    run: str = ""
    look: tuple[str, ...] = ()
    is_in_run_at_end: bool = False


# A list is a whole pair with its content, such as a link.
_Node: TypeAlias = _Item | list[Fragment]


class WordReader:
    def __init__(self, text: str) -> None:
        self.text = text
        self._prefix = ""

    def passages(self, element: Element) -> Iterator[Passage]:
        """Those of its paragraphs, tables, text boxes and pictures, at any depth."""
        if word_name(element) == "p":
            yield from self._paragraph(element)
        elif element.name == "docPr":
            yield from self._descriptions(element)
        elif word_name(element) not in ("del", "moveFrom"):
            for child in element.elements():
                yield from self.passages(child)

    def _paragraph(self, paragraph: Element) -> Iterator[Passage]:
        children = [child for child in paragraph.elements() if child.name != "pPr"]
        if children and not _CODE_STYLE.match(setting_of(paragraph, "pPr", "pStyle")):
            self._prefix = prefix_of(paragraph)
            fragments, run = self._held(children)
            _add_labels(fragments)
            tabs = [one for one in fragments if one.name == "tab"]
            if any(fragment.kind == "text" or fragment.inner for fragment in fragments):
                write = partial(self._write, run=run, tabs=tabs)
                yield Passage(self.text, fragments, write, (children[0].start, children[-1].end))

    def _descriptions(self, picture: Element) -> Iterator[Passage]:
        for found in _ALTERNATIVE_TEXT.finditer(self.text, picture.start, picture.inner_start):
            fragment = Fragment(
                "text", *found.span(2), picture.attributes.get(found[1], "").strip()
            )
            yield Passage(
                self.text, [fragment], lambda parts: escape_attribute("".join(map(str, parts)))
            )

    def _held(self, children: list[Element]) -> tuple[list[Fragment], str]:
        """The content of a paragraph or a link, and the run that plain text there is written in."""
        return self._with_looks(
            self._with_fields([one for child in children for one in self._items(child)])
        )

    def _items(self, element: Element) -> Iterator[_Node]:
        name, content = word_name(element), element
        if name == "sdt" and not any(element.descendants(*_COMPUTED)):
            content = element.find("sdtContent") or element
        is_link = name == "fldSimple" and "HYPERLINK" in setting_of(element, attribute="instr")
        children = [child for child in content.elements() if not child.name.endswith("Pr")]
        if name == "r":
            yield from self._run(element, children)
        elif (name in _HOLDERS or is_link or content is not element) and _has_text(content):
            opener = _Item("open", element.start, children[0].start, name)
            yield _pair(
                opener, *self._held(children), _Item("close", children[-1].end, element.end)
            )
        elif name not in _STALE:
            yield self._atom(element)

    def _run(self, run: Element, children: list[Element]) -> Iterator[_Item]:
        properties = run.find("rPr")
        opening = self.text[run.start : properties.end if properties else run.inner_start]
        look = tuple(_visible_properties(properties)) if properties else ()
        is_code = _CODE_STYLE.match(setting_of(properties, "rStyle"))
        for child in children:
            name = word_name(child)
            if name in _STALE:
                continue
            if name == "t" or name in _CHARACTERS:
                value = _CHARACTERS.get(name) or _LINE_ENDS.sub(" ", child.text())
                kind = "word" if is_code else "text" if value.strip() else "space"
                if kind == "space" and len(value) > 1 and setting_of(properties, "u"):
                    kind = "break"  # A blank to fill in, made of underlined spaces.
                item = _Item(kind, child.start, child.end, value, "" if is_code else name)
                item.label = f"<code>{value}</code>" if is_code else ""
            else:
                item = self._atom(child)
            item.run, item.look, item.is_in_run_at_end = opening, look, True
            if item.value:
                yield from _with_edges_apart(item)

    def _atom(self, element: Element) -> _Item:
        kind = _KINDS.get(element.name, "word" if any(element.descendants("inline")) else "mark")
        value = element.name
        if element.name == "fldChar":
            value = setting_of(element, attribute="fldCharType")
        elif element.name.endswith(("Start", "End")):
            value += " " + setting_of(element, attribute="id")
        inner = list(self.passages(element))
        return _Item(kind, element.start, element.end, value, element.name, inner)

    def _with_fields(self, items: list[_Node]) -> list[_Node]:
        """A link's field becomes a pair, and any other field a word: Word fills in its text.

        A field that goes on in other paragraphs, as a table of contents does, stays as marks.
        """
        done: list[_Node] = []
        unended: list[list[int]] = []  # The places in `done` of each field's begin and separator.
        for item in items:
            done.append(item)
            edge = item.value if isinstance(item, _Item) and item.name == "fldChar" else ""
            if edge == "begin":
                unended.append([len(done) - 1])
            elif edge == "separate" and unended:
                unended[-1].append(len(done) - 1)
            elif edge == "end" and unended:
                begin, *separator = unended.pop()
                code = done[begin : separator[0] + 1] if separator else []
                shown = done[begin + len(code) : -1]
                if code and shown and "HYPERLINK" in re.sub("<[^>]*>", "", self._typed(code)):
                    opener, closer = _joined("open", code, "link"), _joined("close", done[-1:], "")
                    done[begin:] = [_pair(opener, *self._with_looks(shown), closer)]
                else:
                    done[begin:] = [_joined("word", done[begin:], "field")]
        return done

    def _typed(self, items: list[_Node]) -> str:
        whole = _joined("word", items, "")
        return self.text[whole.start : whole.end]

    def _with_looks(self, items: list[_Node]) -> tuple[list[Fragment], str]:
        """A pair around each stretch of text that is not plain, and the run of plain text."""
        if (plain := _plainest(items)) is None:
            return _flat(items), f"<{self._prefix}r>"
        fragments: list[Fragment] = []
        copied = 0
        for first, last, text in _stretches(items):
            if text.look != plain.look:
                opener = _Item("open", text.start, text.start, str(text.look))
                closer = _Item("close", text.start, text.start)
                fragments += _flat(items[copied:first])
                fragments += _pair(opener, _flat(items[first : last + 1]), text.run, closer)
                copied = last + 1
        return fragments + _flat(items[copied:]), plain.run

    def _write(self, parts: list[Part], run: str, tabs: list[Fragment]) -> str:
        """`tabs` are the paragraph's own, which keep their runs: an underlined one is a line."""
        runs, unused_tabs, written = [run], deque(tabs), list[str]()
        for part in _ranges_in_order(_with_spaces_as_text(parts)):
            if part == "\t" and unused_tabs:
                written.append(self._markup(unused_tabs.popleft()))
            elif isinstance(part, str):
                written.append(self._text(part, runs[-1]))
            else:
                if part.kind == "open":
                    runs.append(part.name)
                elif part.kind == "close":
                    runs.pop()
                written.append(self._markup(part))
        return "".join([*written, *map(self._markup, unused_tabs)])

    def _markup(self, fragment: Fragment) -> str:
        written = fragment.written(self.text)
        if isinstance(fragment, _Item):
            return fragment.run + written + f"</{self._prefix}r>" * fragment.is_in_run_at_end
        return written

    def _text(self, text: str, run: str) -> str:
        prefix, text = self._prefix, escape_text(_LINE_ENDS.sub(" ", text))
        return f'{run}<{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}r>'


def _add_labels(fragments: list[Fragment]) -> None:
    """Word's XML is not for people to read, so users are shown tags like those of HTML."""
    seen: Counter[str] = Counter()
    for one in fragments:
        if one.kind == "open":
            style = _STYLE_IN_LOOK.search(one.value)
            name = style[1] if style else "a" if one.value.endswith("link") else "span"
        elif one.kind in ("word", "mark", "break"):
            name = "br" if one.kind == "break" else one.name or one.value
        else:
            continue
        seen[name] += 1
        tag = name if seen[name] == 1 else f'{name} id="{seen[name]}"'
        if one.partner:
            one.label, one.partner.label = f"<{tag}>", f"</{name}>"
        else:
            one.label = one.label or f"<{tag}/>"


def _visible_properties(properties: Element) -> Iterator[str]:
    """Not the language or a font's hint, by which runs differ that look the same."""
    for one in properties.descendants():
        settings = sorted(pair for pair in one.attributes.items() if "hint" not in pair[0])
        if one.name not in _INVISIBLE and (settings or one.name != "rFonts"):
            yield f"{one.tag}{settings}"


def _has_text(element: Element) -> bool:
    return any(word_name(one) for one in element.descendants("t"))


def _flat(items: list[_Node]) -> list[Fragment]:
    return [fragment for item in items for fragment in (item if isinstance(item, list) else [item])]


def _pair(opener: _Item, content: list[Fragment], run: str, closer: _Item) -> list[Fragment]:
    """The opener's `name` holds the run that plain text inside the pair is written in."""
    opener.name, opener.partner, closer.partner = run, closer, opener
    return [opener, *content, closer]


def _joined(kind: Kind, items: list[_Node], value: str) -> _Item:
    """Neighbours as one fragment, with whatever stands between them in the file."""
    flat = _flat(items)
    first, last = flat[0], flat[-1]
    assert isinstance(first, _Item) and isinstance(last, _Item)
    return _Item(
        kind, first.start, last.end, value, run=first.run, is_in_run_at_end=last.is_in_run_at_end
    )


def _with_edges_apart(item: _Item) -> Iterator[_Item]:
    """The spaces around a text as items of their own, so that pairs and passages leave them out."""
    if item.kind != "text":
        yield item
        return
    before, core, after = item.value.partition(item.value.strip())
    kinds: list[tuple[Kind, str]] = [("space", before), ("text", core), ("space", after)]
    yield from (replace(item, kind=kind, value=value) for kind, value in kinds if value)


def _plainest(items: list[_Node]) -> _Item | None:
    """The text with the fewest properties. Of several looks, that with the most letters."""
    texts = [one for one in items if isinstance(one, _Item) and one.kind == "text"]
    letters: Counter[tuple[str, ...]] = Counter()
    for text in texts:
        letters[text.look] += sum(map(str.isalpha, text.value))
    rank = {look: (not count, len(look), -count) for look, count in letters.items()}
    return min(texts, key=lambda text: rank[text.look], default=None)


def _stretches(items: list[_Node]) -> Iterator[tuple[int, int, _Item]]:
    """Each series of texts that look alike: its first and last place, and its first text."""
    dividing = (
        (at, one) for at, one in enumerate(items) if isinstance(one, list) or one.kind == "text"
    )
    for _, group in groupby(dividing, lambda entry: getattr(entry[1], "look", None)):
        (first, text), *others = group
        if isinstance(text, _Item):
            yield first, others[-1][0] if others else first, text


def _with_spaces_as_text(parts: list[Part]) -> list[Part]:
    """Neighbouring text and spaces joined, but each tab on its own."""
    joined: list[Part] = []
    plain = (
        one.value if isinstance(one, Fragment) and one.kind == "space" else one for one in parts
    )
    for is_text, group in groupby(plain, lambda part: isinstance(part, str)):
        run = list(group)
        joined += filter(None, re.split("(\t)", "".join(map(str, run)))) if is_text else run
    return joined


def _ranges_in_order(parts: list[Part]) -> list[Part]:
    """Where a bookmark's or a comment's end was placed before its start, they change places."""
    parts, ends = list(parts), dict[tuple[str, str], int]()
    for index, part in enumerate(parts):
        if (
            isinstance(part, Fragment)
            and part.kind == "mark"
            and (edge := _RANGE_EDGE.match(part.value))
        ):
            if edge[2] == "End":
                ends[edge[1], edge[3]] = index
            elif (end := ends.get((edge[1], edge[3]))) is not None:
                parts[end], parts[index] = part, parts[end]
    return parts
