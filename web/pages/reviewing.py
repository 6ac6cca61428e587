"""Reviewers' decisions on their way into the memory, and out of it again.

The memory file is the only record of a review, so a restart loses nothing but the means to undo.
"""

import logging
import re
import secrets
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from cachetools import LRUCache

from ...core.errors import InputError
from ...core.records import Entry, Json, wording
from ...core.settings import Settings
from ...formats.catalogs import icu
from ...memory.corrections import Correction, sort_out
from ...memory.file import MemoryChanged, add_to_memory
from ...memory.library import Library
from ...memory.lookup import Memory, contexts_of
from .standing import Filters, ReviewState
from .subjects import Reviewable, Subject, Subjects

logger = logging.getLogger("pivotmt")

_MOST_UNDOS = 1000
NO_MEMORY = (
    "Nothing can be saved, because there is no memory file to keep corrections in. "
    "Ask whoever started pivotmt to name one, with --memory or in pivotmt.toml."
)
_CHANGED = "Someone else has changed or approved this since you opened it."
_GONE = "The original has changed since you opened it. Copy your text, and load the page again."
_NOT_TAKEN = "The next run would not take this from the memory. Have it changed in the file itself."
_ADDED_FORM = "The memory cannot hold a form that you have added. Have it added in the file itself."
_WORD = re.compile(r"\w+")
Known = dict[tuple[str, ...], Entry]
"""Entries by their `key`."""


@dataclass(frozen=True)
class Submission:
    """An approval has the text that was approved."""

    id: str
    version: str
    text: str
    is_for_this_key: bool = False
    """Whether other segments with the same source keep their own translations."""


@dataclass
class _Step:
    """What one save changes in the memory."""

    before: list[Entry] = field(default_factory=list)
    """An entry that did not exist has an empty translation."""
    after: list[Entry] = field(default_factory=list)
    saved: dict[str, tuple[str, bool]] = field(default_factory=dict)
    """For each segment, what its file held at the time."""
    refused: dict[str, Json] = field(default_factory=dict)


class Reviews:
    """Threads can share it, and other processes may write to the same memory."""

    def __init__(self, settings: Settings) -> None:
        self.subjects = Subjects(settings)
        self._library = Library(logger.debug)
        self._steps: LRUCache[tuple[str, str], _Step] = LRUCache(_MOST_UNDOS)
        self._lock = threading.Lock()

    def page(self, name: str, filters: Filters) -> Json:
        return self._standing(self.subjects.open(name)).page(filters)

    def save(self, name: str, decisions: Sequence[Submission], shown: Iterable[str] = ()) -> Json:
        """What is `saved` is on disk. One entry can serve many segments, so the reply has the
        new state of all that are `shown`.
        """
        subject, token = self.subjects.open(name), secrets.token_hex(8)
        with self._lock:
            step = self._write(subject, lambda standing: _saving(standing, decisions))
            if step.saved:
                self._steps[name, token] = step
        reply = {"saved": [*step.saved], "refused": step.refused, "undo": step.saved and token}
        return reply | self._news(subject, [*shown, *step.saved, *step.refused])

    def undo(self, name: str, token: str, shown: Iterable[str] = ()) -> Json:
        """Put back what a save replaced, unless someone has built on it."""
        subject = self.subjects.open(name)
        with self._lock:
            if (step := self._steps.get((name, token))) is None:
                raise InputError("That is too long ago to undo. Correct the text again instead.")
            self._write(subject, lambda standing: _undoing(standing, step))
            del self._steps[name, token]
        return {"undone": [*step.saved]} | self._news(subject, [*shown, *step.saved])

    def _write(self, subject: Subject, plan: Callable[[ReviewState], _Step]) -> _Step:
        """The step is planned again if the memory changes before it is written."""
        if subject.memory is None:
            raise InputError(NO_MEMORY)
        while True:
            step = plan(standing := self._standing(subject))
            assert standing.memory
            try:
                if step.after:
                    state = standing.memory.state
                    add_to_memory(subject.memory, step.after, subject.settings.encoding, state)
            except MemoryChanged:
                continue
            return step

    def _standing(self, subject: Subject) -> ReviewState:
        self._library.forget_changed()
        return ReviewState(
            subject, self._library.memory(subject.settings) if subject.memory else None
        )

    def _news(self, subject: Subject, ids: Iterable[str]) -> Json:
        standing = self._standing(subject)
        states = [standing.state(id) for id in dict.fromkeys(ids) if id in subject.segments]
        return {"states": states, "progress": standing.progress()}


def _saving(standing: ReviewState, decisions: Sequence[Submission]) -> _Step:
    step, known, segments = _Step(), _known(standing), standing.subject.segments
    planned: Known = {}
    for decision in decisions:
        segment = segments.get(decision.id)
        if segment and standing.verdict(segment).version != decision.version:
            step.refused[decision.id] = {"reason": _CHANGED, "is_conflict": True}
            continue
        try:
            if segment is None:
                raise InputError(_GONE)
            entries = _entries(segment, decision, known, planned)
            _check_effect(segment, decision.text, entries)
        except InputError as error:
            step.refused[decision.id] = {"reason": str(error), "is_conflict": False}
            continue
        planned |= {entry.key: entry for entry in entries}
        step.saved[decision.id] = segment.translation, segment.is_peoples
    step.after = list(planned.values())
    step.before = [known.get(key) or one._replace(translation="") for key, one in planned.items()]
    return step


def _entries(
    segment: Reviewable, decision: Submission, known: Known, planned: Known
) -> list[Entry]:
    """Raises `InputError` if the text would break its file."""
    if not (text := decision.text.strip()):
        raise InputError("The translation is empty.")
    entries = []
    for correction in segment.corrections(text):
        own, refused = sort_out([correction])
        if refused:
            raise InputError(refused[correction])
        is_apart = decision.is_for_this_key or _has_rival(own, planned)
        if is_apart and not segment.has_lasting_key:
            raise InputError("The same original has another translation here. Keep one of the two.")
        entries += (_placed(one, correction, is_apart, known) for one in own)
    return entries


def _has_rival(entries: Collection[Entry], planned: Known) -> bool:
    return any(
        wording(planned.get(one.key, one).translation) != wording(one.translation)
        for one in entries
    )


def _placed(entry: Entry, correction: Correction, is_apart: bool, known: Known) -> Entry:
    """An entry for the segment's key or form would hide a general one, so that is replaced."""
    for context in contexts_of(entry.context, correction.key):
        placed = entry._replace(context=context)
        if is_apart or placed.key in known or placed.key == entry.key:
            return placed
    return entry


def _check_effect(segment: Reviewable, text: str, entries: list[Entry]) -> None:
    """Refuse a text that would be shown as saved, and yet not reach its file whole."""
    if segment.is_peoples and wording(text) == wording(segment.translation):
        return
    if (written := segment.remembered(Memory(*segment.languages[:2], entries))) is None:
        raise InputError(_NOT_TAKEN)
    # The words that a plural's forms share may move out of them, so only the words are compared.
    if icu.has_choice(text) and not set(_WORD.findall(text)) <= set(_WORD.findall(written)):
        raise InputError(_ADDED_FORM)


def _undoing(standing: ReviewState, step: _Step) -> _Step:
    known = _known(standing)
    for entry in step.after:
        held = known.get(entry.key)
        if held is None or wording(held.translation) != wording(entry.translation):
            raise InputError("Someone else has changed it since, so it was not undone.")
    for id, held in step.saved.items():
        segment = standing.subject.segments.get(id)
        if segment and (segment.translation, segment.is_peoples) != held:
            raise InputError("That has gone into the files by now. Correct the text again instead.")
    return _Step(after=step.before)


def _known(standing: ReviewState) -> Known:
    return {entry.key: entry for entry in standing.memory.entries} if standing.memory else {}
