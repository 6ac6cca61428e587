"""Reading HTML as fragments: which elements hold prose, and which of their attributes do."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from html.parser import HTMLParser
from typing import NamedTuple

from ..base import Document
from ..language_tags import direction_of, may_be_language
from ..passages import Fragment, Kind, Part, Passage
from ..splicing import Edit
from .pairing import passages_of
from .templates import PAINT, Page, without_tags


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BLOCKS = _names("""address article aside audio base basefont blockquote body canvas caption center
    col colgroup datalist dd details dialog dir div dl dt fieldset figcaption figure footer form
    frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html iframe legend li link main map menu
    meta nav noembed noframes noscript object ol optgroup option p param pre script search section
    select style summary table tbody td template textarea tfoot th thead title tr ul video xmp""")
_VOID = _names(
    "area base basefont br col embed frame hr img input link meta param source track wbr"
)
_VOID_KINDS: dict[str, Kind] = {"br": "break", "wbr": "mark", "source": "mark"}
_CODE = _names("code iframe kbd math pre rp rt samp script style svg tt var xmp")
_PROSE_ATTRIBUTES = _names("""abbr alt aria-description aria-label aria-placeholder
    aria-roledescription aria-valuetext label placeholder title""")
_BUTTONS = ("button", "reset", "submit")
# An icon font draws a word such as `home` as a picture.
# Mastodon marks its links to tags and accounts as `hashtag` and `mention`.
_KEPT_CLASS = re.compile(r"notranslate|hashtag|mention|material-(?:icons|symbols)[\w-]*")
_PROSE_META = re.compile(r"(?:og:|twitter:)?(?:description|title|image:alt)|keywords")
# HTML lets some end tags be left out. Each of these elements ends at the start of the others.
_ENDED_BY = {
    "p": _BLOCKS - _names("audio canvas iframe map noscript object script select textarea video"),
    "li": {"li"}, "dt": {"dt", "dd"}, "dd": {"dt", "dd"}, "option": {"option", "optgroup"},
    "td": {"td", "th", "tr", "tbody", "tfoot"}, "th": {"td", "th", "tr", "tbody", "tfoot"},
    "tr": {"tr", "tbody", "tfoot"}, "thead": {"tbody", "tfoot"}, "head": {"body"},
}  # fmt: skip
_ATTRIBUTE = re.compile(r"""([^\s/>=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?""")
_ODD_COMMENT = re.compile(r"<!\[|<!---?(?=>)|</(?=>)")
_TAG_NAME = re.compile(r"<[^\s/>]*")
_CHARSET = re.compile(r"(?:\A|charset\s*=\s*)(?!\s*utf)([\w.:-]+)\s*\Z", re.IGNORECASE)
_UNWRITABLE = re.compile(r"[\0-\x20\x7f]+")


class _Attribute(NamedTuple):
    start: int
    end: int
    value: str
    quote: str


class _Open(NamedTuple):
    name: str
    block: int
    """Where the nearest block that holds it, or itself, stands among the open elements."""
    is_code: bool = False
    is_forbidden: bool = False
    is_foreign: bool = False
    is_drawing: bool = False


class _Tokenizer(HTMLParser):
    """Each token's offset, with `start`, `empty` or `end` and a name, or `text` or `remark`."""

    CDATA_CONTENT_ELEMENTS = ("script", "style", "textarea", "title", "xmp", "iframe")  # pyright: ignore

    def __init__(self, text: str) -> None:
        super().__init__()
        self.tokens: list[tuple[int, str, str]] = []
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", text))]
        # After the last `>` no tag can end, and the parser would search anew from each `<`.
        tagged = text.rfind(">") + 1
        text = text[:tagged] + text[tagged:].replace("<", " ")
        # Browsers read these as comments. Some versions of the parser fail on them, or skip them.
        self.feed(_ODD_COMMENT.sub(lambda found: "<!".ljust(len(found[0]), "_"), text))
        self.close()

    def _add(self, kind: str, name: str = "") -> None:
        line, column = self.getpos()
        if kind != "text" or not self.tokens or self.tokens[-1][1] != "text":
            self.tokens.append((self._line_starts[line - 1] + column, kind, name))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._add("start", tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._add("empty", tag)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("remark")

    def handle_decl(self, decl: str) -> None:
        self._add("remark")

    def handle_pi(self, data: str) -> None:
        self._add("remark")


class HtmlReader:
    """Follows the open elements through a page, which may be read a stretch at a time."""

    def __init__(self, page: Page, document: Document) -> None:
        self.page, self.source = page, document.language
        self.target, self.tag = document.target, document.target_tag
        self.states_encoding = False
        self._notes, self._name = document.notes, document.source.name
        self._foreign: set[str] = set()
        self._page_language = ""
        self._open = [_Open("", 0)]
        self._open_names: Counter[str] = Counter()

    @property
    def is_kept(self) -> bool:
        """Whether text at this point is not to be translated."""
        inside = self._open[-1]
        return inside.is_code or inside.is_forbidden or inside.is_foreign

    def fragments(self, start: int, end: int) -> Iterator[Fragment]:
        tokens = _Tokenizer(self.page.painted[start:end]).tokens
        ends = [start + offset for offset, _, _ in tokens[1:]]
        for (offset, kind, name), last in zip(tokens, [*ends, end], strict=False):
            first = start + offset
            if kind == "text":
                yield from self.text_fragments(first, last)
            elif kind == "remark":
                yield Fragment("mark", first, last, self.page.text[first:last])
            elif kind == "end":
                yield self._end_tag(first, last, name)
            else:
                yield self._start_tag(first, last, name, kind == "empty" or name in _VOID)

    def text_fragments(self, start: int, end: int) -> Iterator[Fragment]:
        if not self.is_kept:
            yield from self.page.fragments(start, end, html.unescape)
        elif (typed := self.page.text[start:end]).strip():
            yield Fragment("word", start, end, typed)
        else:
            yield Fragment("space", start, end, " ")

    def end_paragraph(self) -> None:
        """Markdown's paragraphs end whatever was left open in them, as in `the <code> element`."""
        self._close_from(self._open[-1].block + 1)

    def write(self, parts: list[Part], quote: str | None = None) -> str:
        """As an element's content, or as an attribute's value that was typed inside `quote`."""
        written = "".join(
            self._escape(part, quote) if isinstance(part, str) else part.written(self.page.text)
            for part in parts
        )
        return f'"{written}"' if quote == "" else written

    def _escape(self, text: str, quote: str | None) -> str:
        text = without_tags(html.escape(_UNWRITABLE.sub(" ", text), quote=False))
        if quote is not None:
            # A bar would end the cell of a Markdown table.
            text = text.replace(quote or '"', html.escape(quote or '"')).replace("|", "&#124;")
        return text.translate(self.page.spellings)

    def _is_block(self, name: str) -> bool:
        return name in _BLOCKS and not self._open[-1].is_drawing

    def _end_tag(self, start: int, end: int, name: str) -> Fragment:
        is_block = self._is_block(name)
        if self._open_names[name]:
            places = reversed(range(len(self._open)))
            self._close_from(next(place for place in places if self._open[place].name == name))
        return Fragment("wall" if is_block else "close", start, end, f"</{name}>", name)

    def _close_from(self, place: int) -> None:
        while len(self._open) > place:
            self._open_names[self._open.pop().name] -= 1

    def _start_tag(self, start: int, end: int, name: str, is_empty: bool) -> Fragment:
        is_block = self._is_block(name)
        while is_block and name in _ENDED_BY.get(self._open[self._open[-1].block].name, ()):
            self._close_from(self._open[-1].block)
        attributes, attributes_end = self._attributes(start, end)
        element = self._element(name, attributes, is_block)
        inner: list[Passage | Edit] = []
        if not element.is_forbidden and not element.is_foreign:
            inner += self._prose(name, attributes)
        if self.target and (name in ("html", "body") or not element.is_forbidden):
            inner += self._languages(element, attributes, attributes_end, self.target)
        if not is_empty:
            self._open.append(element)
            self._open_names[name] += 1
        kind = "wall" if is_block else _VOID_KINDS.get(name, "word") if is_empty else "open"
        # Without the values that change, a translation's tag is known for the same as its source's.
        fixed = (
            f"{key}={one.value}" for key, one in attributes.items() if key not in _PROSE_ATTRIBUTES
        )
        return Fragment(kind, start, end, f"<{' '.join([name, *fixed])}>", name, inner)

    def _attributes(self, start: int, end: int) -> tuple[dict[str, _Attribute], int]:
        attributes: dict[str, _Attribute] = {}
        painted = self.page.painted
        position = name.end() if (name := _TAG_NAME.match(painted, start)) else end
        for found in _ATTRIBUTE.finditer(painted, position, end):
            if ">" in painted[position : found.start()]:
                break
            group, position = found.lastindex or 1, found.end()
            if group > 1:
                attribute = _Attribute(*found.span(group), found[group], ('"', "'", "")[group - 2])
                attributes.setdefault(found[1].lower(), attribute)
        return attributes, position

    def _element(self, name: str, attributes: dict[str, _Attribute], is_block: bool) -> _Open:
        parent, value = self._open[-1], partial(_value, attributes)
        stated = {"no": True, "yes": False}.get(value("translate"), parent.is_forbidden)
        is_foreign = parent.is_foreign
        if language := (value("lang") or value("xml:lang")).partition("-")[0]:
            # Editors put `lang="en"` on every new page, so the page's own tag is never foreign.
            if name in ("html", "body"):
                self._page_language = language
            is_own = language == self._page_language or may_be_language(language, self.source)
            is_foreign = not is_own and PAINT not in language
            if is_foreign and language not in self._foreign:
                self._foreign.add(language)
                self._notes.append(f"{self._name}: text marked lang={language!r} is kept as it is.")
        return _Open(
            name,
            len(self._open) if is_block else parent.block,
            (parent.is_code or name in _CODE) and value("translate") != "yes",
            stated or any(map(_KEPT_CLASS.fullmatch, value("class").split())),
            is_foreign,
            parent.is_drawing or name in ("svg", "math"),
        )

    def _prose(self, name: str, attributes: dict[str, _Attribute]) -> Iterator[Passage]:
        keys, value = set(_PROSE_ATTRIBUTES), partial(_value, attributes)
        if name in ("link", "style"):
            keys.clear()
        elif name == "meta" and _PROSE_META.fullmatch(_meta_name(attributes)):
            keys.add("content")
        elif name == "input" and value("type") in _BUTTONS and not value("name"):
            keys.add("value")  # With a name, the server would get the translation.
        for key, attribute in attributes.items():
            if key in keys and (attribute.quote or PAINT not in attribute.value):
                fragments = list(self.page.fragments(attribute.start, attribute.end, html.unescape))
                write = partial(self.write, quote=attribute.quote)
                yield from passages_of(self.page.text, fragments, write)

    def _languages(
        self, element: _Open, attributes: dict[str, _Attribute], end: int, target: str
    ) -> Iterator[Edit]:
        """Restate the language, the direction and the encoding, which may be UTF-8 by now."""
        value, direction = partial(_value, attributes), direction_of(target)
        new = {} if element.is_foreign else {"lang": self.tag, "xml:lang": self.tag}
        is_whole = element.name in ("html", "body") or bool(new.keys() & attributes.keys())
        # Inside a page, `dir="ltr"` marks what runs that way in any language, such as a number.
        is_old = value("dir") == "rtl" and direction_of(self.source or target) == "rtl"
        if value("dir") in ("ltr", "rtl") and (is_whole or (is_old and element.name != "bdo")):
            new["dir"] = direction
        if element.name == "html" and "dir" not in attributes and direction == "rtl":
            yield Edit(end, end, ' dir="rtl"')
        if element.name == "meta":
            if value("http-equiv") == "content-language":
                new["content"] = self.tag
            elif _meta_name(attributes) == "og:locale":
                new["content"] = self.tag.replace("-", "_")
            key = "content" if value("http-equiv") == "content-type" else "charset"
            self.states_encoding |= key in attributes
            if key in attributes and (stale := _CHARSET.search(attributes[key].value)):
                new[key] = stale.string[: stale.start(1)] + "utf-8"
        for key in new.keys() & attributes.keys():
            if PAINT not in attributes[key].value:
                yield Edit(attributes[key].start, attributes[key].end, new[key])


def _value(attributes: dict[str, _Attribute], key: str) -> str:
    return attributes[key].value.strip().lower() if key in attributes else ""


def _meta_name(attributes: dict[str, _Attribute]) -> str:
    names = (_value(attributes, key) for key in ("name", "property", "itemprop"))
    return next(filter(None, names), "")
