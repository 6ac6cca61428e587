"""The three-way merge of a source, its output and the record of the last run.

    source     translation   what happens
    new        missing       It is translated, or takes the translation of a key that is gone.
    no record  present       It is a person's, and stays.
    same       same          Nothing.
    same       changed       A person's edit: it stays and is learnt, unless we wrote it earlier.
    changed    same          It is translated again.
    changed    changed       It stays, and nothing is learnt from it.

It reads nothing and writes nothing, so `sync --check` and a run come to the same conclusions.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..formats.outputs import LAYOUT, Changes, Found, Known, Output
from ..memory.checks import check_correction
from ..storage.records import APPROVED, MACHINE, PERSON, Record

MISSING, STALE, AGAIN = "missing", "stale", "again"
BROKEN = "broken"
"""The flag of a translation whose placeholders, tags or forms do not fit its source."""


class Merge:
    def __init__(self, output: Output, records: Sequence[Record]) -> None:
        self.output, self.records = output, records
        self._by_key: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            self._by_key[record.key].append(record)
        self.edits: dict[str, str] = {}
        """For each translation that a person edited or approved: the hash that it had before."""
        self._unchecked: set[str] = set()
        found = {} if not records and _is_copy_of_source(output) else output.found
        self.origins = {key: self._origin(key, one) for key, one in found.items()}
        """For each translation in the output: whose it is, and which source it was made for."""
        self.kept: dict[str, Record] = {}
        self.moved: dict[str, str] = {}
        self.wanted: dict[str, str] = {}
        """The keys to translate, each with the reason."""
        self.dropped: set[str] = set()
        self.removed: list[str] = []
        """People's translations that stay in the file, though their source is gone."""
        self._decide()

    def found_at(self, key: str) -> str:
        return self.moved.get(key, key)

    def has_met(self, record: Record, answer: str) -> bool:
        """Whether a run has seen the memory give this answer, by its hash, for that segment."""
        return any(one.memory == answer for one in self._by_source[record.source])

    def take_as_edit(self, key: str, source: str) -> None:
        """Have a person's text learnt, without the branches of it that the machine wrote."""
        machines = (one for one in self._by_source[source] if one.whose == MACHINE)
        self.edits.setdefault(key, ".".join(one.translation for one in machines))

    def redo(self, keys: Iterable[str]) -> None:
        for key in list(keys):
            self.wanted[key] = AGAIN
            del self.kept[key]
            self.moved.pop(key, None)

    def changes(self) -> Changes:
        peoples = {key for key, record in self.kept.items() if record.whose != MACHINE}
        return Changes(self.wanted, self.moved, self.dropped, peoples)

    def problems(self, key: str) -> list[str]:
        """What is broken in a translation that stays. The record says so for all that it knows."""
        found_at = self.found_at(key)
        is_suspect = found_at in self._unchecked or BROKEN in self.origins[found_at].flags
        return problems_of(self.output, key, found_at) if is_suspect else []

    def _decide(self) -> None:
        units = self.output.units
        unused: dict[str, list[str]] = defaultdict(list)
        for key, origin in self.origins.items():
            if "failed" in origin.flags and origin.whose == MACHINE:
                continue
            if key in units and origin.source == units[key].hash:
                self.kept[key] = origin
            elif key != LAYOUT:
                unused[origin.source].append(key)
        for key, unit in units.items():
            if key in self.kept:
                continue
            if unused.get(unit.hash) and self.output.slots(key):
                self.moved[key] = old = unused[unit.hash].pop(0)
                self.kept[key] = self.origins[old]._replace(key=key)
            else:
                is_stale = key in self.origins and self.origins[key].source != unit.hash
                self.wanted[key] = STALE if is_stale else MISSING
        if self.output.is_out_of_order:
            self.kept.pop(LAYOUT, None)
            self.wanted[LAYOUT] = STALE
        taken = set(self.moved.values())
        for key in (key for key in self.origins if key not in units):
            if (
                self.output.keeps_removed
                and self.origins[key].whose != MACHINE
                and key not in taken
            ):
                self.removed.append(key)
            else:
                self.dropped.add(key)

    def _origin(self, key: str, found: Found) -> Record:
        unit, own = self.output.units.get(key), self._by_key.get(key, [])
        source = unit.hash if unit else ""
        if key == LAYOUT and (found.hash == source.partition(".")[0] or found.made_for == source):
            return Record(key, source, found.hash, MACHINE)
        if same := [record for record in own if record.translation == found.hash]:
            # A git merge can leave several.
            best = min(same, key=lambda r: (r.source != source, r.is_past, r.whose == MACHINE))
            return self._recognised(key, best, found, source)
        renamed = self._by_content.get((source, found.hash))
        if renamed and not self._current(key, source):
            return self._recognised(key, renamed, found, source)
        # A key's own record counts first, unless this is what the machine wrote under an old name,
        # for today's source or for an earlier wording of it.
        for made_for in (source, *(record.source for record in own)):
            stale = self._by_content.get((made_for, found.hash))
            if stale and stale.is_past and stale.whose == MACHINE:
                return self._recognised(key, stale, found, source)
        # `msgmerge` gives a reworded message its old translation, and marks that for review.
        if found.needs_review and not own and (copied := self._machines.get(found.hash)):
            return copied._replace(key=key, replaced=0)
        self._unchecked.add(key)
        current = [record for record in own if not record.is_past]
        sources = {record.source for record in current}
        if len(sources) == 1 and (not unit or source in sources):
            if found.is_placed and found.hash not in self._past:
                self.edits[key] = ".".join(record.translation for record in own)
            return Record(key, sources.pop(), found.hash, PERSON, memory=current[0].memory)
        return Record(key, source if current else found.made_for or source, found.hash, PERSON)

    def _recognised(self, key: str, record: Record, found: Found, source: str) -> Record:
        is_back = record.is_past
        if is_back or record.key != key:
            record = record._replace(key=key, replaced=0)
        if record.whose == MACHINE:
            if found.needs_review is False:
                self.edits[key] = ""
                return record._replace(whose=APPROVED)
        elif is_back and source and record.source != source:
            # Someone prefers their old wording to the new source's translation.
            self._unchecked.add(key)
            return Record(key, source, found.hash, PERSON)
        elif is_back and (current := self._current(key, source)):
            if record.whose == PERSON:
                self.take_as_edit(key, source)
            # The memory has said nothing new, so it must not undo this.
            return record._replace(memory=current.memory)
        return record

    def _current(self, key: str, source: str) -> Record | None:
        own = self._by_key.get(key, [])
        return next((one for one in own if one.source == source and not one.is_past), None)

    @cached_property
    def _by_source(self) -> dict[str, list[Record]]:
        records = defaultdict(list)
        for record in self.records:
            records[record.source].append(record)
        return records

    @cached_property
    def _by_content(self) -> dict[tuple[str, str], Record]:
        latest_last = sorted(self.records, key=lambda record: not record.is_past)
        return {(record.source, record.translation): record for record in latest_last}

    @cached_property
    def _machines(self) -> dict[str, Record]:
        return {record.translation: record for record in self.records if record.whose == MACHINE}

    @cached_property
    def _past(self) -> set[str]:
        return {record.translation for record in self.records if record.is_past}


def _is_copy_of_source(output: Output) -> bool:
    """People start a new language by copying the source's file."""
    units = output.units
    return all(
        key in units and found.hash.partition(".")[0] == units[key].hash
        for key, found in output.found.items()
    ) and not any(found.needs_review is False for found in output.found.values())


def problems_of(output: Output, key: str, found_at: str) -> list[str]:
    """In phrases such as `lacks {name}`. What is no prose may differ from its source in any way."""
    source, text = output.units[key].source, output.text_to_check(key, found_at)
    problems = check_correction(source, text, output.document.target or "", key)
    return problems if problems and output.slots(key) and key not in output.deleted else []


def known_in(records: Iterable[Record]) -> list[Known]:
    return [Known(one.key, one.translation, one.is_past, one.whose == MACHINE) for one in records]
