"""What is written among the words of a page, and is not for readers: template tags and addresses.

Site generators fill in Liquid, Jinja and Hugo tags before a page is parsed. So the parser gets a
copy of equal length in which each tag is painted over, and cannot misread its quotes or stars.
"""

import html
import re
from collections.abc import Callable, Iterator

from ..passages import Fragment, Kind

PAINT = "\ufdd0"  # Unicode reserves this for a program's own use.
_CODE = "highlight|comment|mermaid|katex|math|code|codeblock|javascript|stylesheet|schema"


def inside_tag(opener: str) -> str:
    """A pattern for a tag's content. It stops at the next opener, so unclosed ones cost little."""
    return rf"(?:(?!{opener}|</script|</style|\n[ \t\r]*\n).){{0,4000}}?"


_SHORTCODE, _STATEMENT, _OUTPUT, _REMARK = r"\{\{[<%]", r"\{%", r"\{\{", r"\{\#"
_BLOCK = rf"(?:{_STATEMENT}|{_SHORTCODE})-?\s*"
TAGS = rf"""
    (?P<code>{_BLOCK}(?P<block>{_CODE})\b(?![^{{}}]*/[>%]\}})(?:(?!{_BLOCK}(?P=block)).)*?
        {_BLOCK}(?:end|/\s*)(?P=block)\s*-?[%>]\}}\}}?)
    | {_SHORTCODE}\s*(?P<slash>/?)\s*(?P<shortcode>[\w./-]*+){inside_tag(_SHORTCODE)}[>%]\}}\}}
    | {_STATEMENT}[-+]?\s*+(?P<statement>\w*+){inside_tag(_STATEMENT)}%\}}
    | {_OUTPUT}-?\s*+(?P<action>[#/^]|(?:if|else|end|range|with|define|block)\b)?
        {inside_tag(_OUTPUT)}\}}\}}\}}?
    | (?P<remark>{_REMARK}\s{inside_tag(_REMARK)}\#\}})
"""
# The words on either side of these are shown on different occasions, so they make no sentence.
_CONTROL = re.compile(r"end\w*|if|els\w*|elif|unless|for|case|when|capture|raw|block\w*|with")
_LINE_REST = re.compile(r"[ \t]*(?:[\r\n]|\Z)")
_SPECIAL = re.compile(
    rf"""
    (?P<space>(?<![ \t])[ \t]*+(?:[\r\n\f][ \t\r\n\f]*|(?<=[ \t])(?={PAINT}|\Z))
        | (?:\A|(?<={PAINT}))[ \t]+)
    | (?P<paint>{PAINT}+)
    | (?<![\w/])(?:https?://|www\.)(?:[!#-')+-;=?-Z^_a-z~\xc0-\u052f](?<!\))|\([!#-'+-;=?-Z_a-z~]*\))+
        (?<![.,;:!?'_~])
    | (?<![\w:]):[a-z][a-z\d_+-]+:(?![\w:])                         # An emoji's name.
    | (?<!\[)\[\[[^][{PAINT}]+\]\](?!\]) | \[(?:\^[\w-]+|-?@[^][{PAINT}]+|TOC)\]  # Wikis, notes.
    """,
    re.VERBOSE,
)
_REFERENCE = re.compile(r"&(?:\w+|#\w+);")


class Page:
    """A file's `text`, and the `painted` copy for its parser."""

    def __init__(
        self, text: str, tags: re.Pattern[str], code_end: Callable[[int], int] = lambda _: 0
    ) -> None:
        """`code_end` gives the end of the code sample that holds an offset: tags there are text."""
        self.text = text
        self._tags: dict[int, tuple[Kind, int, str]] = {}
        painted, copied, position = [], 0, 0
        while found := tags.search(text, position):
            if position := code_end(found.start()):
                continue
            start, position = found.span()
            self._tags[start] = (self._kind(found), position, f"{{{found['shortcode']}")
            painted += [text[copied:start], PAINT * (position - start)]
            copied = position
        self.painted = "".join(painted) + text[copied:]
        typed = {html.unescape(reference): reference for reference in _REFERENCE.findall(text)}
        self.spellings = {
            ord(sign): reference
            for sign, reference in typed.items()
            if len(sign) == 1 and not sign.isascii() and not sign.isalnum()
        }
        """For `str.translate`: the signs that this file writes as references, such as `&nbsp;`."""

    def fragments(
        self, start: int, end: int, read: Callable[[str], str] = str
    ) -> Iterator[Fragment]:
        """A stretch of text as fragments. `read` resolves the format's escapes."""
        typed, copied = self.painted[start:end], 0
        for found in _SPECIAL.finditer(typed):
            yield from _words(start + copied, typed[copied : found.start()], read)
            first, last, copied = start + found.start(), start + found.end(), found.end()
            if found["paint"]:
                yield from self._tags_in(first, last)
            elif found["space"]:
                yield Fragment("space", first, last, " ")
            else:
                yield Fragment("word", first, last, self.text[first:last])
        yield from _words(start + copied, typed[copied:], read)

    def _tags_in(self, start: int, end: int) -> Iterator[Fragment]:
        while start < end:
            kind, tag_end, name = self._tags.get(start, ("word", start + 1, ""))
            yield Fragment(kind, start, tag_end, self.text[start:tag_end], name)
            start = tag_end

    def _kind(self, found: re.Match[str]) -> Kind:
        named = {name for name, value in found.groupdict().items() if value is not None}
        if named & {"code", "action", "wall"} or _CONTROL.fullmatch(found["statement"] or ""):
            return "wall"
        before = self.text[max(0, found.start() - 80) : found.start()].rstrip(" \t>")
        is_alone = before[-1:] in "\r\n" and _LINE_REST.match(self.text, found.end())
        if is_alone and named & {"shortcode", "statement", "remark"}:
            return "wall"
        if "shortcode" in named:
            return "close" if found["slash"] else "open"
        return "mark" if "remark" in named else "word"


def without_tags(text: str) -> str:
    """Text in which nothing opens a template tag."""
    return re.sub(r"\{(?=[{%#:]|\Z)", "&#123;", text)


def _words(start: int, typed: str, read: Callable[[str], str]) -> Iterator[Fragment]:
    if typed:
        yield Fragment("text", start, start + len(typed), re.sub(r"[ \t]+", " ", read(typed)))
