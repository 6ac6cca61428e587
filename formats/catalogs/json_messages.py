"""JSON and ARB: a segment per string that is prose. Comments and trailing commas are allowed."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath

from ...core.errors import InputError
from .keyed_messages import MAX_DEPTH, KeyedCatalog, KeyPath, Node

HALF_CHARACTER = re.compile("[\ud800-\udfff]")
# Numbers stay text: Python refuses to convert very long ones.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_LINE_BREAKING = re.compile("[\x85\u2028\u2029]")
_SPACE = re.compile(r"(?:[\s\x1a]++|//[^\r\n]*+|/\*.*?\*/)*+", re.DOTALL)


def write_string(text: str) -> str:
    typed = json.dumps(text, ensure_ascii=False)
    return _LINE_BREAKING.sub(lambda found: f"\\u{ord(found[0]):04x}", typed)


class JsonDocument(KeyedCatalog):
    def read_nodes(self) -> list[Node]:
        nodes: list[Node] = []
        start = self._skip(0)
        if start < len(self.text):
            end = self._skip(self._read_value(start, (), (start, start), "", nodes))
            if end < len(self.text):
                raise self._error(
                    end, "more follows the first value. For JSON Lines, give --input-format jsonl"
                )
        return nodes

    def write_key(self, typed: str, key: str) -> str:
        return write_string(key)

    def is_message(self, node: Node) -> bool:
        if not super().is_message(node):
            return False
        # FormatJS and browser extensions put each message in an object, beside notes about it.
        for depth in range(len(node.path)):
            if field := self._message_fields.get(node.path[:depth]):
                return node.path[depth] == field
        return True

    @cached_property
    def _message_fields(self) -> dict[KeyPath, str | int]:
        is_extension = PurePath(self.source.name).name == "messages.json"
        return {
            path[:-1]: path[-1]
            for path in (node.path for node in self.nodes if node.text is not None)
            if path[-1:] == ("defaultMessage",) or (is_extension and path[1:] == ("message",))
        }

    def _read_value(
        self, start: int, path: KeyPath, key: tuple[int, int], separator: str, nodes: list[Node]
    ) -> int:
        """Add the value at `start` and all inside it to `nodes`, and say where it ends."""
        if len(path) > MAX_DEPTH:
            raise self._error(start, f"it is nested deeper than the limit of {MAX_DEPTH}")
        text = None
        if self.text.startswith(("{", "["), start):
            end = self._read_items(start, path, nodes)
        else:
            value, end = self._read_scalar(start)
            text = value if self.text[start] == '"' else None
        nodes.append(Node(path, key, (start, end), text, write_string, separator))
        return end

    def _read_items(self, start: int, path: KeyPath, nodes: list[Node]) -> int:
        closing = "}" if self.text[start] == "{" else "]"
        previous_end, index = start + 1, 0
        while not self.text.startswith(closing, position := self._skip(previous_end)):
            name, key, separator = index, (position, position), ""
            if closing == "}":
                if not self.text.startswith('"', position):
                    raise self._error(position, "a key in double quotes or } is missing")
                name, key_end = self._read_scalar(position)
                key = (position, key_end)
                separator = "," + self._space_before(previous_end, position)
                position = self._skip(self._pass(":", key_end))
            end = self._skip(self._read_value(position, (*path, name), key, separator, nodes))
            previous_end = end if self.text.startswith(closing, end) else self._pass(",", end)
            index += 1
        return position + 1

    def _read_scalar(self, start: int) -> tuple[str, int]:
        try:
            value, end = DECODER.raw_decode(self.text, start)
        except json.JSONDecodeError as error:
            raise self._error(error.pos, error.msg.removesuffix(" at").lower()) from None
        if isinstance(value, str) and HALF_CHARACTER.search(value):
            raise self._error(start, "it holds half a character, a lone \\ud800-\\udfff escape")
        return value, end

    def _space_before(self, previous_end: int, position: int) -> str:
        *above, indent = re.split("[\r\n]", self.text[previous_end:position])
        return (self.line_end if above else "") + indent[: len(indent) - len(indent.lstrip())]

    def _pass(self, sign: str, position: int) -> int:
        if not self.text.startswith(sign, position := self._skip(position)):
            raise self._error(position, f"a {sign!r} is missing")
        return position + 1

    def _skip(self, position: int) -> int:
        found = _SPACE.match(self.text, position)
        return found.end() if found else position

    def _error(self, position: int, problem: str) -> InputError:
        return self.source.error(self.line_at(position), f"this is not valid JSON: {problem}.")


class ArbDocument(JsonDocument):
    @property
    def stated_tag(self) -> str:
        return super().stated_tag.replace("-", "_")

    def is_message(self, node: Node) -> bool:
        return super().is_message(node) and node.path[:1] not in self._codes

    @cached_property
    def _codes(self) -> set[KeyPath]:
        return set(self._find_codes())

    def _find_codes(self) -> Iterator[KeyPath]:
        """The keys whose `@` node says that their value is no text."""
        for node in self.nodes:
            match node.path, node.text:
                case ((str(key), "x-flutter-type"), _) | ((str(key), "type"), "image" | "css"):
                    yield (key.removeprefix("@"),)
