"""One output's way through a run: compared with its source, filled, and recorded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..core.errors import InputError
from ..formats import Document
from ..formats.base import Slot
from ..formats.catalogs.catalog import Catalog
from ..formats.catalogs.messages import SPARE
from ..formats.outputs import CONTENTS, LAYOUT, WHOLE, Output, WholeOutput, read_output
from ..formats.source import Source
from ..memory.lookup import Memory
from ..storage.records import APPROVED, MACHINE, PERSON, Record, with_keys
from ..storage.written_files import digest_of
from .assignment import Assignment
from .keepers import WAY_OUT, Keeper, can_be_recorded
from .merge import AGAIN, BROKEN, Merge, known_in, problems_of
from .remembering import answer_for

# How many replaced records an output keeps. Each `--redo` can replace one for every segment.
_PAST_PER_SEGMENT, _LEAST_PAST = 3, 200


def look_at_output(assignment: Assignment) -> None:
    """Note what stands in the output's place, so that an edit during the run is seen."""
    out = assignment.path
    if (out.exists() or out.is_symlink()) and not out.is_file():
        raise InputError(f"{out} is not a regular file, so it is kept. Move it away.")
    assignment.digest = digest_of(out) if out.exists() and out.stat().st_size else None


def compare(keeper: Keeper, assignment: Assignment, document: Document) -> Merge | None:
    """None if the output is only written whole. Raises if it must not be replaced."""
    out, is_in_place = assignment.path, assignment.path == assignment.input
    is_ours = assignment.digest is None or (keeper.is_whole(assignment) and not is_in_place)
    assignment.replaceable = assignment.digest if is_ours else None
    try:
        records = keeper.records(assignment, document)
        # A file with keys cannot be read with git's conflict markers in it, but a page can.
        if records is not None and not isinstance(document, Catalog) and not document.is_binary:
            if keeper.is_shared:
                document.source.refuse_conflicts()
            if not is_ours:
                Source.read(out, None).refuse_conflicts()
        if records is not None:
            output = read_output(document, None if is_ours else out, known_in(records))
            if recalled := keeper.recall(assignment, _unknown_in(output, records)):
                records += recalled
                output = read_output(document, out, known_in(records))
            assignment.replaceable = assignment.digest
            if output.has_keys and keeper.hides_keys(assignment):
                records = with_keys(records, [*output.units, *output.found])
            return Merge(output, records)
    except InputError as error:
        if not assignment.overwrites or is_in_place:
            raise error if keeper.is_shared else InputError(f"{error} {WAY_OUT}") from None
    if not is_ours and not assignment.may_set_aside:
        raise InputError(f"{out} was edited, or not written by a run in this database. {WAY_OUT}")
    return Merge(read_output(document, None), []) if can_be_recorded(document, out) else None


def _unknown_in(output: Output, records: Sequence[Record]) -> Iterator[str]:
    known = {record.translation for record in records}
    yield from (hash for hash in output.hashes() if hash not in known)


class Update:
    """A merge that is being carried out."""

    def __init__(self, merge: Merge, memory: Memory | None, checks_machine: bool) -> None:
        self.merge, self._memory, self._checks_machine = merge, memory, checks_machine
        is_due = merge.wanted or merge.moved or merge.dropped
        self.filling = merge.output.filling(merge.changes()) if is_due or self.is_whole else None
        self._slots = iter(
            zip(self.filling.unit_keys, self.filling.slots(), strict=True) if self.filling else ()
        )
        self._flags: dict[str, dict[str, None]] = defaultdict(dict)
        self._is_remembered: dict[str, bool] = {}
        self.written: Output = merge.output

    @property
    def is_whole(self) -> bool:
        return self.merge.output.is_new

    def take(self, flags: Iterable[str], is_remembered: bool) -> None:
        """Take what is known of the filling's next translation."""
        key, slot = next(self._slots)
        if not _is_spare(slot):
            self._flags[key] |= dict.fromkeys(flags)
            self._is_remembered[key] = self._is_remembered.get(key, True) and is_remembered

    def read(self, draft: Path) -> bool:
        """Read the new output. False if it says nothing new, so that the old one can stay."""
        merge, old = self.merge, self.merge.output
        self.written = new = old.as_written(draft) or WholeOutput(old.document, draft)
        if self.is_whole or merge.moved or merge.dropped or LAYOUT in merge.wanted:
            return True
        if any(new.found.get(key) != old.found.get(key) for key in merge.wanted):
            return True
        self.written = old
        return False

    def lost(self) -> list[str]:
        """The keys of what people wrote in the old output, and the new one lacks."""
        merge, hashes = self.merge, {found.hash for found in self.written.found.values()}
        return [
            key
            for key, origin in merge.origins.items()
            if origin.whose != MACHINE and origin.translation not in hashes
            if key not in merge.output.deleted
        ]

    def lost_overruled(self) -> list[tuple[str, str]]:
        """The same for keys that stood twice, with each text that the machine did not write."""
        safe = {one.translation for one in self.merge.records if one.whose == MACHINE}
        safe |= {*self.written.hashes(), *(found.hash for _, found in self.written.overruled)}
        return [(key, one.text) for key, one in self.merge.output.overruled if one.hash not in safe]

    def follows_memory(self, key: str, text: str) -> bool:
        """Whether the key's text came from the memory, and gives way to a newer entry there."""
        merge = self.merge
        is_redone = merge.wanted.get(key) == AGAIN and merge.output.found[key].text == text
        return is_redone and merge.origins[key].whose == APPROVED

    def records(self) -> list[Record]:
        current = [self._record(key) for key in self.written.found]
        before, old = self.merge.records, self.merge.output
        if self.written.contents:
            current.append(Record(CONTENTS, "", self.written.contents, MACHINE))
        if old.is_earlier_version:  # If it was a deletion after all, the second one is believed.
            before = [one for one in before if one.translation != old.contents]
        elif old.contents:
            before = [Record(CONTENTS, "", old.contents, MACHINE), *before]
        return _with_history(current, before, self.written.has_keys)

    def _record(self, key: str) -> Record:
        merge, unit, found = self.merge, self.written.units.get(key), self.written.found[key]
        if unit is None:
            return merge.origins.get(key) or Record(key, "", found.hash, PERSON)
        if key == WHOLE and key not in merge.kept:
            whose = PERSON if set(merge.changes().peoples) - {LAYOUT} else MACHINE
            flags = {flag: None for own in self._flags.values() for flag in own}
            return Record(key, unit.hash, found.hash, whose, tuple(flags))
        if record := merge.kept.get(key):
            if key == LAYOUT and record.translation != found.hash:
                return Record(key, unit.hash, found.hash, MACHINE)
            is_broken = bool(merge.problems(key))
            record = record._replace(translation=found.hash)
        else:
            is_peoples = self._is_remembered.get(key) or found.needs_review is False
            memory = answer_for(self._memory, self.written, key).hash if self._memory else ""
            flags = () if is_peoples else tuple(self._flags[key])
            whose = APPROVED if is_peoples else MACHINE
            record = Record(key, unit.hash, found.hash, whose, flags, memory)
            is_broken = self._checks_machine and bool(problems_of(self.written, key, key))
        flags = [flag for flag in record.flags if flag != BROKEN] + [BROKEN] * is_broken
        return record._replace(flags=tuple(flags))


def _is_spare(slot: Slot) -> bool:
    return (slot.key or "").endswith(SPARE)


def _with_history(current: list[Record], before: Sequence[Record], has_keys: bool) -> list[Record]:
    """Without keys, the current records stay in the file's order, which is what finds them."""
    now, change = {one[:3] for one in current}, 1 + max((r.replaced for r in before), default=0)
    gone = (one._replace(replaced=one.replaced or change) for one in before if one[:3] not in now)
    past = list({one[:3]: one for one in sorted(gone)}.values())
    # The oldest go, but never what tells a person's branches of a message from the machine's.
    changes = sorted((one.replaced for one in past), reverse=True)
    oldest = min(changes[: max(_LEAST_PAST, _PAST_PER_SEGMENT * len(current))], default=0)
    edited = {one.source for one in current if one.whose == PERSON}
    records = [*current, *(one for one in past if one.replaced >= oldest or one.source in edited)]
    return sorted(records, key=lambda record: record.key) if has_keys else records
