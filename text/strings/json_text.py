"""A string that is itself JSON, such as a chat in a table's cell."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from ..prose import is_prose
from ..spans import Parts, Span

_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"(?P<colon>\s*:)?')
_KEYS_OF_CODES = frozenset({"role", "from", "id", "key", "type", "name", "arguments"})
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_json(text: str) -> bool:
    """Whether it is an object or a list, with a string in it."""
    if not text.lstrip().startswith(("{", "[")) or '"' not in text:
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def split_json(text: str, split_value: Callable[[str], Parts]) -> Iterator[str | Span]:
    """The prose of its values without JSON's escapes, and all else as spans."""
    position, key = 0, ""
    for found in _STRING.finditer(text):
        value = json.loads(f'"{found[1]}"')
        if found["colon"]:
            key = value
        elif key not in _KEYS_OF_CODES and is_prose(value) and not _SURROGATE.search(value):
            yield Span(text[position : found.start(1)], "stop", is_in_string=True)
            for part in split_value(value):
                yield part if isinstance(part, str) else replace(part, typed=escaped(part.typed))
            position = found.end(1)
    yield Span(text[position:], "stop", is_in_string=True)


def escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
