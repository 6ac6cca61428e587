"""Finding the translations of a source file that has been renamed or moved."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..core.errors import InputError
from ..formats.outputs import LAYOUT, read_output
from ..formats.outputs.whole import hash_of_source
from ..storage.lock_file import LockFile
from .assignment import Assignment

# As git does, we take a file for renamed if half of it is the same.
_LEAST_LIKENESS = 0.5


def follow_renames(lock: LockFile, assignments: Sequence[Assignment]) -> dict[Assignment, Path]:
    """Give each output without records those of the output that it succeeds, if there is one.

    Gives the old outputs whose new place is still empty. Nothing is written.
    """
    recorded, taken = set(lock.outputs()), {(lock.real(one.path), one.tag) for one in assignments}
    if not (new := [one for one in assignments if (lock.real(one.path), one.tag) not in recorded]):
        return {}
    sizes: dict[tuple[Path, str], int] = {}
    holders: dict[tuple[str, str, str], list[Path]] = defaultdict(list)
    for path, language in sorted(recorded - taken):
        records = lock.records(path, language)
        sources = {one.source for one in records if not one.is_past and one.key != LAYOUT}
        sources.discard("")
        sizes[path, language] = len(sources)
        for source in sources:
            holders[language, path.suffix, source].append(path)
    earlier = {}
    for one in new if holders else ():
        alike = {
            path: shared / max(len(sources), sizes[path, one.tag])
            for sources in _sources(one)
            for path, shared in Counter(
                path for hash in sources for path in holders[one.tag, one.path.suffix, hash]
            ).items()
        }
        old = max(sorted(alike), key=alike.__getitem__, default=None)
        if old is None or alike[old] < _LEAST_LIKENESS:
            continue
        if not os.path.lexists(one.path) and old.is_file():
            earlier[one] = old
        if one in earlier or one.path.is_file():
            lock.replace(one.path, one.tag, lock.records(old, one.tag))
    return earlier


def _sources(assignment: Assignment) -> Iterator[set[str]]:
    """Its hashes as a lock may have them: by segment, and as a whole."""
    with suppress(InputError):  # A file that cannot be read is reported in its turn.
        output = read_output(document := assignment.open(), None)
        yield {unit.hash for key, unit in output.units.items() if key != LAYOUT}
        yield {hash_of_source(document)}
