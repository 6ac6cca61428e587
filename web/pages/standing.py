"""How a review stands: its segments as the memory leaves them, filtered for the page."""

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...core.records import Json, wording
from ...memory.library import ParsedMemory
from ...memory.lookup import Memory
from .explanations import describe_language, explain_flags, explain_sentence
from .subjects import MOST_SEGMENTS, Reviewable, Subject, original_of
from .suggestions import with_markup

PAGE_SIZE = 50
ANY_FLAG = "any"
Status = Literal["open", "approved", "corrected", "by a person"]


class SegmentState(NamedTuple):
    """A segment's translation by now, and what people have made of it."""

    text: str
    status: Status

    @property
    def version(self) -> str:
        """A page sends this back with a change, to show which state its reviewer saw."""
        return hashlib.sha256(repr((self.text, self.status == "open")).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Filters:
    show: Literal["open", "done", "all"] = "open"
    language: str = ""
    file: str = ""
    flag: str = ""
    search: str = ""
    start: int = 0
    """A place among all the segments, so that a page follows on whatever was approved meanwhile."""


class ReviewState:
    def __init__(self, subject: Subject, memory: ParsedMemory | None) -> None:
        self.subject, self.memory = subject, memory
        self._memories: dict[tuple[str, str, str], Memory] = {}
        for source, target, region in subject.languages if memory else ():
            assert memory
            taken = frozenset(own[2] for own in subject.languages if own[1] == target)
            self._memories[source, target, region] = memory.into(source, target, region, taken)

    def verdict(self, segment: Reviewable) -> SegmentState:
        memory = self._memories.get(segment.languages)
        if not memory or (text := segment.remembered(memory)) is None:
            return SegmentState(
                segment.translation, "by a person" if segment.is_peoples else "open"
            )
        is_same = wording(text) == wording(segment.translation)
        return SegmentState(text, "approved" if is_same else "corrected")

    def progress(self) -> Json:
        """By the language's id, since each reviewer has their own. An empty id stands for all."""
        counts: dict[str, Counter[str]] = defaultdict(Counter, {"": Counter(done=0, total=0)})
        for segment in self.subject.segments.values():
            is_done = self.verdict(segment).status != "open"
            for language in ("", describe_language(*segment.languages[1:])["id"]):
                counts[language]["done"] += is_done
                counts[language]["total"] += 1
        return dict(counts)

    def page(self, filters: Filters) -> Json:
        """The next segments that pass the filters, and what the filters can be set to."""
        segments = self.subject.segments
        places = [
            (place, id)
            for place, (id, segment) in enumerate(segments.items())
            if place >= filters.start and self._passes(segment, filters)
        ]
        languages = (describe_language(*one) for one in {one[1:] for one in self.subject.languages})
        flags = Counter(flag for one in segments.values() for flag in one.flags)
        return {
            "segments": [self.describe(id) for _, id in places[:PAGE_SIZE]],
            "more": len(places[PAGE_SIZE:]),
            "next": places[PAGE_SIZE][0] if places[PAGE_SIZE:] else None,
            "progress": self.progress(),
            "memory": self.subject.memory and self.subject.memory.name,
            "is_cut": len(segments) == MOST_SEGMENTS,
            "languages": sorted(languages, key=lambda one: one["name"]),
            "files": sorted({one.file for one in segments.values()}),
            "flags": explain_flags(flag for flag, _ in flags.most_common()),
        }

    def state(self, id: str) -> Json:
        """The part of `describe` that a correction can change."""
        verdict = self.verdict(self.subject.segments[id])
        return {"id": id, "version": verdict.version} | verdict._asdict()

    def describe(self, id: str) -> Json:
        segment = self.subject.segments[id]
        source, target, region = segment.languages
        return self.state(id) | {
            "file": segment.file,
            "key": segment.key,
            "note": segment.note,
            "context": segment.context,
            "count": segment.count,
            "source": segment.source,
            "translation": segment.translation,
            "from": describe_language(source),
            "to": describe_language(target, region),
            "flags": explain_flags(segment.flags),
            "confidence": segment.confidence,
            "other_places": self.subject.copies[original_of(segment)] - 1,
            "can_differ": segment.has_lasting_key,
            "sentences": [
                with_markup(explain_sentence(one), segment.translation)
                for one in json.loads(segment.sentences)
            ],
        }

    def _passes(self, segment: Reviewable, filters: Filters) -> bool:
        if filters.file not in ("", segment.file):
            return False
        if filters.language not in ("", describe_language(*segment.languages[1:])["id"]):
            return False
        if filters.flag and not any(filters.flag in (ANY_FLAG, flag) for flag in segment.flags):
            return False
        text, status = self.verdict(segment)
        if filters.show not in ("all", "open" if status == "open" else "done"):
            return False
        if not (wanted := wording(filters.search).casefold()):
            return True
        texts = segment.source, text, segment.key, segment.note
        return any(wanted in wording(one).casefold() for one in texts)
