"""Whether git explains why a page lacks a paragraph. If it does not, a person has deleted that.

Each run records which paragraphs the page held, and that is called a version of it here.
"""

from collections.abc import Collection, Iterable, Sequence

from .base import CONTENTS, LAYOUT, Known, short_hash


def contents_of(keys: Iterable[str]) -> str:
    return short_hash(" ".join(sorted(keys)))


def can_be_gits_work(
    known: Sequence[Known], units: Collection[str], placed: Collection[str], hashes: Sequence[str]
) -> bool:
    """`units` are the source's keys, and `placed` the page's. `hashes` are of all its texts."""
    current = [one for one in known if not one.is_past and not one.is_deletion]
    keys = {one.key for one in current} - {CONTENTS, LAYOUT}
    replaced = {one.hash for one in known if one.is_past} - {one.hash for one in current}
    recorded = {one.key for one in known if not one.is_past}
    return (
        contents_of(placed) in _versions(known)
        # The records come from more than one run, or the page from another run than they.
        or _versions(current) != {contents_of(keys)}
        or not keys.issuperset(placed)
        or not replaced.isdisjoint(hashes)
        # It has lost a paragraph together with its source, or gained one while its source did.
        or any(key not in units and key not in placed for key in keys)
        or (len(hashes) > len(placed) and not recorded.issuperset(units))
    )


def as_an_earlier_version(
    keys: dict[int, str], guesses: Iterable[int], units: list[str], known: Sequence[Known]
) -> dict[int, str]:
    """The page's `keys`, with one guess changed if that gives a known version.

    The text may belong to the next paragraph instead, or to one that the source has lost since.
    """
    versions, taken = _versions(known), set(keys.values())
    if contents_of(taken) in versions:
        return keys
    gone = sorted({one.key for one in known} - {CONTENTS, LAYOUT, *units})
    for place in guesses:
        at = units.index(keys[place])
        for other in [*units[max(at - 1, 0) : at + 2], *gone]:
            if other not in taken and contents_of(taken ^ {keys[place], other}) in versions:
                return keys | {place: other}
    return keys


def _versions(known: Iterable[Known]) -> set[str]:
    return {one.hash for one in known if one.key == CONTENTS}
