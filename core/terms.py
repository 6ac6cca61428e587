"""What a glossary holds, and what it asks of one translation."""

from collections.abc import Sequence
from typing import NamedTuple

from .records import Json

GLOSSARY = "glossary"
"""What `chosen` says of a sentence that is just one of the glossary's terms."""


class Concept(NamedTuple):
    """A row of a glossary. It has either `wordings` or `names`."""

    place: int
    """Of alternatives, the one with the lowest is preferred."""
    wordings: dict[str, tuple[str, ...]]
    """By language, the preferred one first."""
    names: tuple[str, ...] = ()
    """Never translated, from whatever language."""


class Term(NamedTuple):
    """A translation must hold one of the `wordings`, because its source holds `given`."""

    given: str
    wordings: tuple[str, ...]
    is_name: bool = False
    rivals: tuple[str, ...] = ()
    """What the model writes in its place, if left alone."""


def with_terms(item: Json, terms: Sequence[Term]) -> Json:
    """A stage's input. Without terms it stays as it is, and so does its cache key."""
    listed = [
        term._asdict() | {"wordings": [*term.wordings], "rivals": [*term.rivals]} for term in terms
    ]
    return item | {"terms": listed} if listed else item


def terms_in(item: Json) -> list[Term]:
    return [
        Term(t["given"], tuple(t["wordings"]), t["is_name"], tuple(t["rivals"]))
        for t in item.get("terms", ())
    ]
