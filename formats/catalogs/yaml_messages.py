"""YAML: a segment per string that is prose, written back in its own style where it fits."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial

import yaml
from yaml.emitter import Emitter
from yaml.resolver import Resolver

from ..splicing import LINE_END
from .keyed_messages import MAX_DEPTH, KeyedCatalog, KeyPath, Node
from .wording import wrap

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STRING = "tag:yaml.org,2002:str"
_EMITTER, _RESOLVER = Emitter(io.StringIO(), allow_unicode=True), Resolver()
_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*+(?:\s++|#[^\r\n]*+)*+)*+")
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Ruby reads `:day` as a symbol, and some parsers read `y` as true or `1e3` as a number.
_NOT_ALWAYS_TEXT = re.compile(r":.*|[yYnN]|[-+.]?\d[\w.,:+-]*")


def write_scalar(text: str, style: str = "", in_flow: bool = False) -> str:
    """A string on one line: plain or in single quotes if `style` says so and that is safe."""
    if not UNPRINTABLE.search(text) and "\n" not in text:
        if style == "'":
            return "'" + text.replace("'", "''") + "'"
        analysis = _EMITTER.analyze_scalar(text)
        fits = analysis.allow_flow_plain if in_flow else analysis.allow_block_plain
        if not style and fits and _is_text(text) and not _NOT_ALWAYS_TEXT.fullmatch(text):
            return text
    typed = json.dumps(text, ensure_ascii=False)
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", typed)


class YamlDocument(KeyedCatalog):
    def read_nodes(self) -> list[Node]:
        nodes: list[Node] = []
        events = yaml.parse(self.text.removesuffix("\x1a"), _LOADER)
        try:
            roots = (event for event in events if isinstance(event, yaml.NodeEvent))
            for number, root in enumerate(roots):
                path = (number,) if number else ()
                nodes += self._nodes(root, events, path, None, in_flow=False)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise self.source.error(line, f"this is not valid YAML: {error.problem}.") from None
        except yaml.YAMLError:
            found = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", self.text)
            raise self.source.error(
                self.line_at(found.start() if found else 0),
                "it holds a control character, which YAML does not allow. Remove it.",
            ) from None
        return nodes

    def write_key(self, typed: str, key: str) -> str:
        return write_scalar(key, typed[0] if typed[0] in "'\"" else "", in_flow=True)

    def _nodes(
        self,
        event: yaml.Event,
        events: Iterator[yaml.Event],
        path: KeyPath,
        key: yaml.Event | None,
        in_flow: bool,
    ) -> Iterator[Node]:
        """The nodes of the value that `event` begins, whose other events are taken."""
        start, end = self._span(event)
        if len(path) > MAX_DEPTH:
            problem = f"it is nested deeper than the limit of {MAX_DEPTH}."
            raise self.source.error(self.line_at(start), problem)
        text, write = None, write_scalar
        if isinstance(event, yaml.ScalarEvent) and _is_string(event):
            text, style = event.value, event.style or ""
            write = partial(write_scalar, style=style, in_flow=in_flow)
            if style in ("|", ">"):
                typed = self.text[start:end].rstrip()
                end, write = start + len(typed), partial(self._write_block, typed, event.value)
        key_span = self._span(key) if key else (start, start)
        yield Node(path, key_span, (start, end), text, write, self._separator(key, in_flow))
        if isinstance(event, yaml.CollectionStartEvent):
            yield from self._items(event, events, path)

    def _items(
        self, start: yaml.CollectionStartEvent, events: Iterator[yaml.Event], path: KeyPath
    ) -> Iterator[Node]:
        in_flow = bool(start.flow_style)
        for index, event in enumerate(events):
            if isinstance(event, yaml.CollectionEndEvent):
                return
            if isinstance(start, yaml.SequenceStartEvent):
                yield from self._nodes(event, events, (*path, index), None, in_flow)
            elif isinstance(event, yaml.ScalarEvent):
                yield from self._nodes(next(events), events, (*path, event.value), event, in_flow)
            else:  # The key is an alias or a collection, and stays as it is.
                list(self._nodes(event, events, (*path, index), None, in_flow))
                yield from self._nodes(next(events), events, (*path, index), None, in_flow)

    def _span(self, event: yaml.Event) -> tuple[int, int]:
        """Where a value is typed, after its anchor and tag."""
        assert event.start_mark and event.end_mark
        start, end = event.start_mark.index, event.end_mark.index
        before = _ANCHOR_AND_TAG.match(self.text, start, end)
        return before.end() if before else start, end

    def _separator(self, key: yaml.Event | None, in_flow: bool) -> str:
        if key is None or key.start_mark is None:
            return ""
        if in_flow:
            return ", "
        start, column = self._span(key)[0], key.start_mark.column
        starts_line = not self.text[key.start_mark.index - column : start].strip(" -")
        return self.line_end + " " * column if starts_line else ""

    def _write_block(self, typed: str, source: str, text: str) -> str:
        """A `|` or `>` block like `typed`, which holds `source`. Its outer space is not in it."""
        header, *lines = LINE_END.split(typed)
        if UNPRINTABLE.search(text) or not text.strip() or _edges(text) != _edges(source):
            comment = re.search(r"\s+#.*", header)
            return write_scalar(text, '"') + (comment[0] if comment else "")
        first, held = (next(filter(str.strip, one)) for one in (lines, source.split("\n")))
        indent = " " * (_indent(first) - _indent(held))
        body = text.rstrip()
        if header.startswith(">"):
            body = _folded(body, max(60, *map(len, lines)) - len(indent))
        return self.line_end.join([header, *(line and indent + line for line in body.split("\n"))])


def _is_text(plain: str) -> bool:
    return _RESOLVER.resolve(yaml.ScalarNode, plain, (True, False)) == _STRING


def _is_string(event: yaml.ScalarEvent) -> bool:
    if event.tag not in (None, "!"):
        return event.tag == _STRING
    return bool(event.style) or (_is_text(event.value) and not event.value.startswith(":"))


def _edges(text: str) -> tuple[str, str]:
    return text.removesuffix(text.lstrip()), text.removeprefix(text.rstrip())


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _folded(text: str, width: int) -> str:
    """In a `>` block a line break reads as a space, unless a line beside it is indented."""
    lines, follows_plain_line = [], False
    for line in text.split("\n"):
        if line.startswith((" ", "\t")):
            lines.append(line)
            follows_plain_line = False
        elif line:
            lines += [""] * follows_plain_line + wrap(line, max(width, 20))
            follows_plain_line = True
        else:
            lines.append("")
    return "\n".join(lines)
