"""A run's worst segments, for its page in Prefect."""

import heapq
from typing import NamedTuple

from ..core.records import Segment
from ..storage.runs import Outputs

MOST_SEGMENTS = 50


class Flagged(NamedTuple):
    origin: str
    """The file, or else the system, with the target language."""
    number: int
    segment: Segment


def worst(known: list[Flagged], outputs: Outputs) -> list[Flagged]:
    """Of these and the new outputs: the untranslated first, then by flags and by confidence."""
    origin = f"{outputs.file or outputs.system} → {outputs.direction.partition(':')[2]}"
    new = [
        Flagged(origin, number, segment)
        for number, segment in enumerate(outputs.segments, outputs.start + 1)
        if segment.flags
    ]
    return heapq.nsmallest(MOST_SEGMENTS, known + new, key=_soundness)


def _soundness(flagged: Flagged) -> tuple[bool, int, float]:
    flags, confidence = flagged.segment.flags, flagged.segment.confidence
    return "failed" not in flags, -len(flags), 1.0 if confidence is None else confidence
