"""What can be reviewed: a run in the database, or the repository of `pivotmt.toml`."""

import hashlib
import json
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cachetools import LRUCache

from ...core.errors import InputError
from ...core.languages import CODES, region_of, resolve_language
from ...core.records import Entry, Json
from ...core.settings import Settings
from ...core.settings.load import read_config, revise
from ...files.repository import Repository, open_repository
from ...files.standing import CURRENT, RepositorySegment, list_segments
from ...formats.base import Slot
from ...formats.catalogs.messages import SPARE
from ...memory.corrections import Correction
from ...memory.file import state_of
from ...memory.lookup import Memory, contexts_of
from ...memory.plural_forms import count_of, shows_count, with_numbers, with_variables
from ...memory.review import rows_with_details
from ...storage.database import Database
from ...storage.outputs import latest_details, memory_of_run, translating_runs
from ...storage.records import MACHINE
from ...text.spans import Marked

REPOSITORY = "repository"
MOST_RUNS = 50
MOST_SEGMENTS = 50_000
"""Of a larger run, only the worst are reviewed, since all are held in memory."""


@dataclass(frozen=True)
class Reviewable(ABC):
    """A segment as the last run left it."""

    file: str
    key: str
    note: str
    source: str
    translation: str
    languages: tuple[str, str, str]
    """The source's and the target's FLORES codes, and the target's region."""
    context: str
    count: str
    """For a plural's form, a number that takes it: `%d = 2`."""
    flags: Sequence[str]
    confidence: float | None
    is_peoples: bool
    """Whether its file holds a sound translation that a person wrote or approved."""
    sentences: str
    """The details of its sentences. They stay JSON until they are shown, which is far smaller."""

    @property
    def has_lasting_key(self) -> bool:
        """Only then can it have a translation of its own. A line's number does not last."""
        return not self.key.removeprefix("line ").isdecimal()

    @abstractmethod
    def corrections(self, text: str) -> list[Correction]:
        """What the memory needs, to give `text` here. It may raise `InputError`."""

    @abstractmethod
    def remembered(self, memory: Memory) -> str | None:
        """The translation that the next run will take from the memory, if it will take one."""


@dataclass(frozen=True)
class _OfRun(Reviewable):
    def corrections(self, text: str) -> list[Correction]:
        source, target, region = self.languages
        if not source:
            raise InputError("This run was not told its source language, which the memory needs.")
        entry = Entry(source, target, self.source, text, self.context, region)
        return [Correction(entry, self.key, self.count)]

    def remembered(self, memory: Memory) -> str | None:
        contexts = contexts_of(self.context, self.key)
        found = memory.find(Marked.of(with_numbers(self.source, self.count)), contexts)
        if found is None or not self.count:
            return found
        if shows_count(text := with_variables(found, self.count), self.source, self.count):
            return text
        return memory.find(Marked.of(self.source), contexts)


@dataclass(frozen=True)
class _OfRepository(Reviewable):
    segment: RepositorySegment

    def corrections(self, text: str) -> list[Correction]:
        return self.segment.corrections(text)

    def remembered(self, memory: Memory) -> str | None:
        return self.segment.remembered(memory)


class Subject:
    """The segments of one review, worst first, and the memory that takes their corrections."""

    def __init__(self, segments: Iterable[Reviewable], settings: Settings) -> None:
        self.settings, self.memory = settings, settings.memory
        self.segments = dict(_with_ids(segments))
        self.copies = Counter(map(original_of, self.segments.values()))
        self.languages = {one.languages for one in self.segments.values()}


def original_of(segment: Reviewable) -> tuple[object, ...]:
    """Equal for segments that one entry of the memory serves."""
    return segment.languages, segment.source, segment.context


class Subjects:
    """Each is read when it is first asked for, and again once a run or an edit has changed it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._read: LRUCache[str, tuple[object, Subject]] = LRUCache(3)
        self._lock = threading.Lock()

    def choices(self) -> list[Json]:
        """The repository comes first, and then the runs, from the latest."""
        runs = [
            {"id": run, "name": name, "started": f"{started.isoformat()}Z", "segments": count}
            for run, name, started, count in self._runs()
        ]
        config = self._config()
        own = [{"id": REPOSITORY, "name": config.absolute().parent.name}] if config else []
        return own + runs

    def open(self, name: str) -> Subject:
        if name == REPOSITORY and (config := self._config()):
            repository = open_repository(config=str(config))
            paths = (path for one in repository.assignments for path in (one.input, one.path))
            files = [config, repository.lock.path, *filter(None, paths)]
            states = [(path, state_of(path)) for path in files]
            return self._kept(name, states, lambda: self._of_repository(repository))
        for run, _, _, count in self._runs(name):
            return self._kept(name, count, lambda run=run: self._of_run(run))
        raise InputError("That run is no longer there. Choose another from the list.")

    def _kept(self, name: str, state: object, read: Callable[[], Subject]) -> Subject:
        with self._lock:
            if name not in self._read or self._read[name][0] != state:
                self._read[name] = state, read()
            return self._read[name][1]

    def _runs(self, only: str | None = None) -> list[tuple[str, str, datetime, int]]:
        database = self._database()
        return translating_runs(database, MOST_RUNS, only) if database else []

    def _database(self) -> Database | None:
        path = self._settings.database_path
        return Database(path) if path.exists() else None

    def _config(self) -> Path | None:
        """The service's config, if it lists any files."""
        config = self._settings.config
        return Path(config) if config and read_config(config)["files"] else None

    def _of_run(self, run: str) -> Subject:
        database, settings = Database(self._settings.database_path), self._settings
        # The same command will read its own memory again, whichever one the service was given.
        memory, encoding = memory_of_run(database, run)
        if memory and memory.parent.is_dir():
            settings = revise(settings, memory=memory, encoding=encoding or settings.encoding)
        rows = rows_with_details(database, run, MOST_SEGMENTS)
        return Subject((_segment_of_run(*row) for row in rows), settings)

    def _of_repository(self, repository: Repository) -> Subject:
        # The next `sync` reads the config's memory, whichever one the service was given.
        settings = repository.settings if repository.settings.memory else self._settings
        segments, database = list(list_segments(repository)), self._database()
        texts = list({str(slot.text) for one in segments for slot in one.slots})
        details = latest_details(database, texts) if database else {}
        own = sorted((_segment_of_repository(one, details) for one in segments), key=_soundness)
        return Subject(own, settings)


def _segment_of_run(row: dict[str, str], details: Json) -> Reviewable:
    source, target = row["source_language"], row["target_language"]
    return _OfRun(
        **{name: row[name] for name in ("file", "key", "note", "source", "translation", "context")},
        languages=(source if source in CODES else "", resolve_language(target), region_of(target)),
        flags=details["flags"],
        confidence=details["confidence"],
        is_peoples=False,
        sentences=_packed(_in_real_form(details["sentences"], row["count"])),
        count=row["count"],
    )


def _segment_of_repository(
    segment: RepositorySegment, details: dict[tuple[str, str], str]
) -> Reviewable:
    """A lock has no candidates, so they are known only where this database has translated."""
    direction = ":".join(segment.languages[:2])
    forms = list(_forms_of(segment.slots, lambda text: details.get((direction, text))))
    made = [(count, found) for count, found in forms if found]
    sentences = [one for count, found in made for one in _in_real_form(found["sentences"], count)]
    confidences = [found["confidence"] for _, found in made if found["confidence"] is not None]
    is_machines = segment.whose == MACHINE
    flags = [*segment.flags, *([segment.state] if segment.state != CURRENT else [])]
    return _OfRepository(
        **{name: getattr(segment, name) for name in ("file", "key", "note", "source")},
        translation=segment.translation,
        languages=segment.languages,
        context=segment.slots[0].context,
        count=forms[0][0] if len(forms) == 1 else "",
        flags=flags,
        confidence=min(confidences, default=None) if is_machines else None,
        is_peoples=not is_machines and not flags,
        sentences=_packed(sentences),
        segment=segment,
    )


def _forms_of(
    slots: Sequence[Slot], details_of: Callable[[str], str | None]
) -> Iterator[tuple[str, Json | None]]:
    """Each form's count and details. Where its number was lost, its spare went into the file."""
    keyed = [(slot.key, Marked.of(slot.text)) for slot in slots]
    texts = dict(keyed)
    for key, text in keyed:
        if (key or "").endswith(SPARE):
            continue
        spare, found = texts.get(f"{key}{SPARE}"), json.loads(details_of(text) or "null")
        count = count_of(text.show(text), spare.show(spare)) if spare else ""
        if spare and found:
            translation = with_variables(found["translation"], count)
            if not shows_count(translation, spare.show(spare), count):
                found = json.loads(details_of(spare) or "null")
        yield count, found


def _in_real_form(sentences: list[Json], count: str) -> list[Json]:
    """A model translated `2 cats`, but a reviewer must be offered `%d cats`."""
    for sentence in sentences if count else ():
        sentence["count"] = count
        for holder in (sentence, *sentence["candidates"], *sentence.get("views", ())):
            for name in holder.keys() & {"source", "translation", "text", "via"}:
                holder[name] = holder[name] and with_variables(holder[name], count)
    return sentences


def _packed(sentences: list[Json]) -> str:
    return json.dumps(sentences, ensure_ascii=False)


def _soundness(segment: Reviewable) -> tuple[bool, bool, int, float]:
    """The order of a run's review, with people's work last."""
    is_sound = {"failed", "broken"}.isdisjoint(segment.flags)
    return segment.is_peoples, is_sound, -len(segment.flags), segment.confidence or 0.0


def _with_ids(segments: Iterable[Reviewable]) -> Iterator[tuple[str, Reviewable]]:
    """An id outlasts a `sync` and a restart, but not a change of the segment's source."""
    seen: Counter[str] = Counter()
    for one in segments:
        identity = repr((one.file, one.has_lasting_key and one.key, original_of(one)))
        seen[identity] += 1
        yield hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:16], one
