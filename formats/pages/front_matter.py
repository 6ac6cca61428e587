"""The YAML, TOML or JSON above a page, whose title, description and language change."""

import json
import re
import tomllib
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import yaml

from ...core.languages import ENGLISH
from ..base import Document
from ..catalogs.yaml_messages import UNPRINTABLE, write_scalar
from ..language_tags import direction_of, may_be_language
from ..passages import Fragment, Part, Passage
from ..splicing import Edit

_PROSE_KEYS = ("title", "description")
_FENCED = re.compile(
    r"\s*?^(?:(---)|\+\+\+)[ \t]*\n(.*?)^(?(1)(?:---|\.\.\.)|\+\+\+)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_TOML_STRING = r"""\"{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'"""
_TOML_TOKEN = re.compile(
    rf"""^[ \t]*["']?([\w-]+)["']?[ \t]*=[ \t]*({_TOML_STRING})|{_TOML_STRING}|#[^\n]*
    |(?P<table>^[ \t]*\[[^\n,]*\][ \t]*(?=#|$))""".replace("\n    ", ""),
    re.DOTALL | re.MULTILINE,
)
_LINE_BREAKS = re.compile(r"\r\n?")


class _Value(NamedTuple):
    key: str
    start: int
    end: int
    text: str
    style: str
    """The sign that it starts with in YAML: a quote, `|` or `>`. Empty for none."""


class FrontMatter:
    """`end` is where the page below it starts, which is 0 if there is none."""

    def __init__(self, text: str) -> None:
        self.text, self.end, self._is_invalid = text, 0, False
        self._values: list[_Value] = []
        # One line end for parsers and patterns, at the same offsets.
        text = _LINE_BREAKS.sub(lambda end: " \n"[-len(end[0]) :], text)
        if fenced := _FENCED.match(text):
            read = self._read_yaml if fenced[1] else self._read_toml
            try:
                self.end = fenced.end() if read(*fenced.span(2)) else 0
            except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError):
                if re.search(r"^[\w-]+ *[:=]", fenced[2], re.MULTILINE):
                    self.end, self._values = fenced.end(), []
                    self._is_invalid = True
        elif re.match(r'\{\s*"', text):
            try:
                self.end = json.JSONDecoder().raw_decode(text)[1]
                self._read_yaml(0, self.end)
            except (ValueError, yaml.YAMLError, RecursionError):
                pass

    def changes(self, document: Document) -> Iterator[Passage | Edit]:
        target = document.target
        if self._is_invalid:
            name = document.source.name
            document.notes.append(f"{name}: its front matter is not valid, and is kept as it is.")
        for value in self._values:
            write = partial(self._write, value)
            if value.key.lower() in _PROSE_KEYS:
                fragment = Fragment("text", value.start, value.end, value.text.strip())
                yield Passage(self.text, [fragment], write)
            elif target and _states_language(value, document) and value.text != document.target_tag:
                yield Edit(value.start, value.end, write([document.target_tag]))
            elif target and value.key == "dir" and value.text in ("ltr", "rtl"):
                yield Edit(value.start, value.end, write([direction_of(target)]))

    def _read_yaml(self, start: int, end: int) -> bool:
        """False if this is rather a heading or a paragraph between two rules."""
        typed = self.text[start:end]
        root = yaml.compose(typed, yaml.SafeLoader)
        if not isinstance(root, yaml.MappingNode):
            return root is None and not re.search(r"^\s*$\s*^#", typed, re.MULTILINE)
        for key, node in root.value:
            # An alias points back to its anchor's text, which belongs to another key.
            is_own = node.start_mark.index >= key.end_mark.index
            if is_own and node.tag.endswith(":str") and isinstance(key.value, str):
                own = typed[node.start_mark.index : node.end_mark.index].rstrip()
                last = start + node.start_mark.index + len(own)
                first = last - len(re.sub(r"\A(?:[&!]\S*\s+)+", "", own))
                style = '"' if root.flow_style else node.style or ""
                self._values.append(_Value(key.value, first, last, node.value, style))
        return True

    def _read_toml(self, start: int, end: int) -> bool:
        typed = self.text[start:end]
        table = tomllib.loads(_LINE_BREAKS.sub("\n", typed))
        for token in _TOML_TOKEN.finditer(typed.replace("\r", "\n")):
            if token["table"]:
                break
            if isinstance(text := table.get(token[1]), str):
                span = start + token.start(2), start + token.end(2)
                self._values.append(_Value(token[1], *span, text, '"'))
        return True

    def _write(self, value: _Value, parts: list[Part]) -> str:
        """In the style that it was typed in, where that can hold it. Else in double quotes."""
        text = UNPRINTABLE.sub(" ", "".join(map(str, parts)))
        typed = self.text[value.start : value.end]
        if value.style in ("|", ">") and (head := re.match(r".*?(\r\n?|\n)( +)", typed)):
            between = head[1] * (2 if value.style == ">" else 1) + head[2]
            return head[0] + between.join(text.strip().split("\n"))
        # YAML's double-quoted strings are written so that TOML and JSON read them alike.
        return write_scalar(text, value.style)


def _states_language(value: _Value, document: Document) -> bool:
    """`language` may also be a program's, as in `language: python`."""
    if value.key in ("language", "locale"):
        return may_be_language(value.text.replace("_", "-"), document.language or ENGLISH)
    return value.key == "lang"
