"""`--routes`: which model takes which hop."""

from collections.abc import Sequence
from typing import NamedTuple

from .errors import InputError
from .languages import resolve_language

ANY = "*"


class Route(NamedTuple):
    source: str
    target: str
    model: str

    def __str__(self) -> str:
        return f"{self.source}:{self.target}={self.model}"


def parse_routes(texts: Sequence[str]) -> list[Route]:
    """Raises ValueError. Its message never repeats a model's name, which might hold a password."""
    routes: dict[tuple[str, str], Route] = {}
    for text in texts:
        hop, _, model = (part.strip() for part in text.partition("="))
        ends = [end.strip() for end in hop.split(":")]
        if len(ends) != 2 or not model or "@" in hop:
            raise ValueError("write each route as SOURCE:TARGET=MODEL, with * for any language")
        try:
            source, target = (end if end == ANY else resolve_language(end) for end in ends)
        except InputError as error:
            raise ValueError(str(error)) from None
        if (source, target) in routes:
            raise ValueError(f"{hop} has two routes. Keep one")
        routes[source, target] = Route(source, target, model)
    return list(routes.values())


def route_for(routes: Sequence[Route], source: str, target: str) -> Route | None:
    """Of those that fit, the one that names more of the two languages, and then the first."""
    fitting = [r for r in routes if r.source in (ANY, source) and r.target in (ANY, target)]
    return min(fitting, key=lambda route: route[:2].count(ANY), default=None)
