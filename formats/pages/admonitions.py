"""The titles of admonitions and tabs, as site generators write them on a box's first line."""

import html
import re
from collections.abc import Callable, Iterator
from functools import partial

from ...text.tags import defuse_tags
from ..passages import Fragment, Part, Passage

_KINDS = "note|tip|info|warning|danger|caution|important|details|success|\\{admonition\\}"
_TITLE = re.compile(
    rf"""
    ^[ \t]*(?:
        (?:(?:!!!|\?\?\?\+?)\ \w[\w -]*?|===[+!]?)\ "(?P<quoted>[^\r\n]+)"          # MkDocs
        | :{{3,}}[\w-]+\[(?P<bracketed>[^\r\n]+)\](?:\{{[^\r\n]*\}})?                 # Docusaurus
        | :{{3,}}\ ?\{{\.callout[^\r\n]*?\ title="(?P<attribute>[^"\r\n]+)"[^\r\n]*   # Quarto
        | :{{3,}}\ ?(?:{_KINDS})\ +(?P<bare>[^\s:{{][^\r\n]*?)(?:\ \{{[^\r\n]*\}})?   # VitePress
    )[ \t]*(?=[\r\n]|\Z)
    """,
    re.MULTILINE | re.VERBOSE,
)
_ESCAPES = {
    "quoted": {'"': "&quot;"},
    "attribute": {'"': "&quot;"},
    "bracketed": {"[": "&#91;", "]": "&#93;"},
}


def titles(text: str, start: int, is_taken: Callable[[int], bool]) -> Iterator[Passage]:
    for found in _TITLE.finditer(text, start):
        if not is_taken(found.end() - 1):
            first, last = found.span(kind := found.lastgroup or "")
            write = partial(_written, typed=found[kind], escapes=_ESCAPES.get(kind, {}))
            yield Passage(text, [Fragment("text", first, last, html.unescape(found[kind]))], write)


def _written(parts: list[Part], typed: str, escapes: dict[str, str]) -> str:
    title = defuse_tags(" ".join("".join(map(str, parts)).split()), typed, ("&lt;", "&gt;"))
    return title.translate(str.maketrans(escapes))
