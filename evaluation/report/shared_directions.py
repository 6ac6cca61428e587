"""The directions on which systems can be compared.

Directions differ far more than systems do, so a mean or a total says nothing unless it covers the
same directions for every system.
"""

from collections.abc import Sequence

from ...core.evaluation import Score, SystemRecord
from .labels import direction_label

Results = Sequence[Score] | Sequence[SystemRecord]

EMPTY_CELL = (
    "–: the system has no score there, since it pivots through one of the direction's languages, "
    "or since it failed."
)


def shared_directions(results: Results) -> list[str]:
    """Those that every system ran."""
    everyone = {one.system for one in results}
    return [direction for direction, own in _systems_of(results).items() if own == everyone]


def comparable_directions(results: Results) -> list[list[str]]:
    """The shared directions. If there are none, each group of directions with the same systems."""
    if shared := shared_directions(results):
        return [shared]
    groups: dict[frozenset[str], list[str]] = {}
    for direction, systems in _systems_of(results).items():
        groups.setdefault(frozenset(systems), []).append(direction)
    return list(groups.values())


def scope(directions: Sequence[str], results: Results) -> str:
    """` on deu→ces`, to follow a claim about these directions. Empty if there are no others."""
    if len(directions) == len(_systems_of(results)):
        return ""
    if len(directions) > 3:
        return f" on {direction_label(directions[0])} and {len(directions) - 1} more directions"
    return f" on {', '.join(map(direction_label, directions))}"


def _systems_of(results: Results) -> dict[str, set[str]]:
    systems: dict[str, set[str]] = {}
    for one in results:
        systems.setdefault(one.direction, set()).add(one.system)
    return systems
