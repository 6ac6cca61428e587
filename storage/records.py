"""The record of an output: a line of text for each of its segments, in a database or a lock."""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, cast

Whose = Literal["machine", "person", "approved"]
MACHINE, PERSON, APPROVED = "machine", "person", "approved"

_UNTIL = " until "
_NONE = "-"
_HOLDS_NO_TEXT = re.compile(r"[\da-f]{12}(?:#\d+)?|\((?:layout|contents|whole file)\)")
_NEEDS_QUOTES = re.compile(r'\A(?:["#<=>|\s]|\Z)|[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]')


class Record(NamedTuple):
    key: str
    source: str
    """The hash of the source that the translation was made for."""
    translation: str
    """A hash too."""
    whose: Whose
    """`approved` is text that a person has passed, or that came from the memory."""
    flags: tuple[str, ...] = ()
    memory: str = ""
    """The hash of what the memory held for it when a run last looked."""
    revision: int = 0
    """For a person's edit: the memory's revision of it, once a run had put it there."""
    replaced: int = 0
    """0 while it is current. Later, the number of the change to its output that replaced it."""

    @property
    def is_past(self) -> bool:
        """Git can bring such a translation back, and it must not then pass for an edit."""
        return self.replaced > 0

    def line(self) -> str:
        whose = f"{self.whose}{_UNTIL}{self.replaced}" if self.replaced else self.whose
        memory = f"{self.memory}.{self.revision}" if self.revision else self.memory or _NONE
        flags = ",".join(self.flags) or _NONE
        return "\t".join((field(self.key), self.source, self.translation, whose, flags, memory))

    @classmethod
    def parse(cls, line: str) -> "Record":
        """Raises `ValueError` if it is no such line."""
        key, source, translation, owner, flags, memory = line.split("\t")
        whose, _, replaced = owner.partition(_UNTIL)
        memory, _, revision = memory.partition(".")
        if whose not in (MACHINE, PERSON, APPROVED):
            raise ValueError(whose)
        return cls(
            text_of(key),
            source,
            translation,
            cast(Whose, whose),
            () if flags == _NONE else tuple(flags.split(",")),
            "" if memory == _NONE else memory,
            int(revision or 0),
            int(replaced or 0),
        )


def field(text: str) -> str:
    """A name as it stands between tabs: in JSON's quotes if it could be misread."""
    return json.dumps(text) if _NEEDS_QUOTES.search(text) else text


def text_of(typed: str) -> str:
    return json.loads(typed) if typed.startswith('"') else typed


def hidden(key: str) -> str:
    """A key as a database holds it. PO's keys are text, which `cache forget` would leave there."""
    if _HOLDS_NO_TEXT.fullmatch(key):
        return key
    return hashlib.blake2b(key.encode(errors="replace"), digest_size=6).hexdigest()


def with_keys(records: Iterable[Record], keys: Iterable[str]) -> list[Record]:
    """The records, with each hidden key spelled out if it is one of `keys`."""
    spelled = {hidden(key): key for key in keys}
    return [one._replace(key=spelled.get(one.key, one.key)) for one in records]


def pack_records(records: Iterable[Record]) -> str:
    return "\n".join(one._replace(key=hidden(one.key)).line() for one in records)


def unpack_records(text: str) -> list[Record]:
    return [Record.parse(line) for line in text.split("\n") if line]
