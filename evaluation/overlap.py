"""How far two rankers agree on the top k, as in PivotE's comparison of COMETkiwi and PairRanker."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from .scoring import SystemOutput


def record_overlaps(systems: Sequence[SystemOutput]) -> None:
    """For each two systems of a direction that rank the same candidates with unlike rankers."""
    for one, other in combinations(systems, 2):
        ours, theirs = one.record.settings, other.record.settings
        if ours.get("ranker") == theirs.get("ranker"):
            continue
        pairs = list(zip(_rankings(one), _rankings(other), strict=False))
        pairs = [(a, b) for a, b in pairs if len(a) > 1 and sorted(a) == sorted(b)]
        if pairs:
            # With k as large as the pool, any two rankers would agree.
            k = min(ours["top_k"], theirs["top_k"], max(len(a) for a, _ in pairs) - 1)
            shared = [k - (Counter(a[:k]) - Counter(b[:k])).total() for a, b in pairs]
            one.record.top_overlaps[other.record.system] = [shared.count(n) for n in range(k + 1)]


def _rankings(system: SystemOutput) -> Iterator[list[str]]:
    """Each sentence's candidates, best first. Equal texts are alike, whatever their paths."""
    if system.record.settings.get("strategy") not in ("auto", "mbr"):  # They use no ranker.
        for segment in system.segments:
            for sentence in segment.sentences:
                yield [candidate.text for candidate in sentence.candidates]
