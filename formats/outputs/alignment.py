"""Which source each translation belongs to, in a file without keys."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from .base import Known


def align(
    hashes: Sequence[str], lengths: Sequence[int], known: Sequence[Known], units: Mapping[str, int]
) -> tuple[dict[int, str], set[int]]:
    """The key for each translation that has one, by position, and the positions that are guesses.

    `hashes` and `lengths` describe the translations. `units` has each source's length, by key.
    The translations that the record knows are placed first, and the others by their neighbours.
    """
    keys = _recognised(hashes, known, units)
    taken, guesses = set(keys.values()), set()
    recorded = _Order([one.key for one in known if not one.is_past])
    present = _Order(list(units))
    # A git merge can leave two of a paragraph's translations. The second translates no other.
    spare = {one.hash for one in known} - {hashes[place] for place in keys}
    places = (place for place, hash in enumerate(hashes) if hash not in spare)
    for is_placed, group in groupby(places, keys.__contains__):
        if is_placed:
            continue
        run = list(group)
        before, after = range(run[0] - 1, -1, -1), range(run[-1] + 1, len(hashes))
        was, now = (
            [key for key in order.between(keys, before, after) if key not in taken]
            for order in (recorded, present)
        )
        edited = was if all(key in units for key in was) else []
        fitting = next((one for one in (edited, now, was) if len(one) == len(run)), None)
        if fitting is None and 0 < len(now) < len(run):
            # Someone has added a paragraph beside an edited one. Their lengths tell which.
            fitting = now
            run = run[_likeliest([lengths[place] for place in run], [units[key] for key in now])]
            guesses.update(run)
        elif fitting is None and len(edited) > len(run):
            # Or they have deleted one, or joined two.
            own = [lengths[place] for place in run]
            fitting = edited[_likeliest([units[key] for key in edited], own)]
            guesses.update(run)
        keys.update(zip(run, fitting or (), strict=False))
        taken.update(fitting or ())
    return keys, guesses


def _recognised(
    hashes: Sequence[str], known: Sequence[Known], units: Mapping[str, int]
) -> dict[int, str]:
    current = [one for one in known if not one.is_past and one.key in units]
    recorded = [one.hash for one in current]
    if recorded == hashes:
        blocks = [(0, 0, len(hashes))]
    else:
        # Lines that repeat very often are left to the search below, which is quicker.
        blocks = SequenceMatcher(None, recorded, hashes).get_matching_blocks()
    places = {
        current[old + step].key: new + step for old, new, size in blocks for step in range(size)
    }
    keys = {place: key for key, place in places.items()}
    by_hash = defaultdict(list)
    for one in sorted(known, key=lambda one: (one.key not in units, one.is_past))[::-1]:
        by_hash[one.hash].append(one.key)
    for place, hash in enumerate(hashes):
        while place not in keys and by_hash[hash]:
            if (key := by_hash[hash].pop()) not in places:
                keys[place], places[key] = key, place
    return keys


class _Order:
    def __init__(self, keys: list[str]) -> None:
        self._keys = list(dict.fromkeys(keys))
        self._places = {key: place for place, key in enumerate(self._keys)}

    def between(self, keys: Mapping[int, str], before: range, after: range) -> list[str]:
        """The keys that lie between those of the nearest placed translations."""

        def nearest(side: range, edge: int) -> int:
            own = (keys[place] for place in side if keys.get(place) in self._places)
            return next((self._places[key] for key in own), edge)

        return self._keys[nearest(before, -1) + 1 : nearest(after, len(self._keys))]


def _likeliest(more: list[int], fewer: list[int]) -> slice:
    """The stretch of the longer list of lengths that is most like the shorter list."""

    def misfit(start: int) -> int:
        return sum(abs(more[start + step] - length) for step, length in enumerate(fewer))

    start = min(range(len(more) - len(fewer) + 1), key=misfit)
    return slice(start, start + len(fewer))
