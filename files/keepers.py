"""Where the records of outputs are kept: in the database for `translate`, in a lock for `sync`."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError
from ..formats import Document
from ..formats.catalogs.catalog import Catalog
from ..formats.outputs import has_keys
from ..storage.lock_file import LockFile
from ..storage.records import MACHINE, Record, pack_records, unpack_records
from ..storage.written_files import Written, WrittenFiles, path_key
from .assignment import Assignment
from .earlier_records import from_slots

WAY_OUT = "Move it away, or give --overwrite to set it aside, to have it written anew."
# An output is read back whole, and a run's memory must not grow with any file, however large.
_MOST_BYTES = 20_000_000


class Version(NamedTuple):
    """An output's content, as it is recorded."""

    digest: bytes
    records: Sequence[Record] | None
    """None if its segments are not recorded."""
    is_whole: bool
    """Whether it was made from its source alone, and so can be made again."""


class Keeper(ABC):
    is_shared: bool
    """Whether others work from the same record, and `sync --check` relies on it."""

    @abstractmethod
    def records(self, assignment: Assignment, document: Document) -> list[Record] | None:
        """None if the output can only be treated as a whole."""

    @abstractmethod
    def is_whole(self, assignment: Assignment) -> bool:
        """Whether the output stands just as it was made from its source alone."""

    @abstractmethod
    def announce(self, versions: Mapping[Assignment, Version]) -> None:
        """Record versions beside the old ones, so that after a kill neither looks like an edit."""

    @abstractmethod
    def confirm(self, versions: Mapping[Assignment, Version | None]) -> None:
        """Record what stands in each place now. None is for an output that was not replaced."""

    def recall(self, assignment: Assignment, hashes: Iterable[str]) -> list[Record]:
        """The machine's records of these translations, if they were once kept and are no longer."""
        return []

    def hides_keys(self, assignment: Assignment) -> bool:
        """Whether any of the output's records may come from the database."""
        return True

    def keep_replaced(self, out: Path, texts: Sequence[tuple[str, str]]) -> Path | None:
        """Keep people's translations, by key. With None, a copy of the whole file must do that."""
        return None


class DatabaseKeeper(Keeper):
    is_shared = False

    def __init__(self, written: WrittenFiles) -> None:
        self.written = written
        self._before: dict[Assignment, list[Written]] = {}

    def records(self, assignment: Assignment, document: Document) -> list[Record] | None:
        out, versions = assignment.path, self.written.versions(assignment.path)
        if not can_be_recorded(document, out):
            return None
        if versions and not self._is_from(assignment, versions[-1], has_keys(document)):
            return None
        if any(one.segments is not None for one in versions):
            return [record for one in versions for record in unpack_records(one.segments or "")]
        if assignment.digest is None or self.is_whole(assignment):
            return []
        records = from_slots(document, out, versions[-1]) if versions else []
        # Without keys, nothing tells that an unknown file is a translation of this source.
        return records if records or has_keys(document) else None

    def _is_from(self, assignment: Assignment, written: Written, has_keys: bool) -> bool:
        """Whether the output translates this input. Keys show that even if the input has moved."""
        is_same = assignment.input and written.input == self.written.key(assignment.input)
        return bool(is_same or has_keys) and _language(written) in ("", assignment.target)

    def is_whole(self, assignment: Assignment) -> bool:
        versions = self.written.versions(assignment.path)
        return any(one.is_whole and one.digest == assignment.digest for one in versions)

    def announce(self, versions: Mapping[Assignment, Version]) -> None:
        self._before = {one: self.written.versions(one.path) for one in versions}
        self.written.record(
            {
                one.path: [old for old in self._before[one] if old.digest != version.digest]
                + [_written(one, version)]
                for one, version in versions.items()
            }
        )

    def confirm(self, versions: Mapping[Assignment, Version | None]) -> None:
        self.written.record(
            {
                one.path: [_written(one, version)] if version else self._before[one]
                for one, version in versions.items()
            }
        )

    def check_owner(self, assignment: Assignment) -> None:
        """In a folder, an output belongs to one input and one language."""
        assert assignment.input
        out = assignment.path
        if not (versions := self.written.versions(out)):
            return
        written = next((one for one in versions if one.digest == assignment.digest), versions[-1])
        if written.input != self.written.key(assignment.input) and os.path.exists(written.input):
            raise InputError(
                f"{out} is the translation of {written.input}, so it is kept. "
                "Move it away to have it written anew."
            )
        if (language := _language(written)) not in ("", assignment.target):
            raise InputError(
                f"{out} is a translation into {language}, so it is kept. "
                "Give each language a folder, as with --out 'site/{lang}'."
            )


class LockKeeper(Keeper):
    is_shared = True

    def __init__(self, lock: LockFile, written: WrittenFiles | None = None) -> None:
        """With `written`, what `translate` has just written does not pass for a person's work."""
        self.lock, self._written = lock, written

    def records(self, assignment: Assignment, document: Document) -> list[Record]:
        records = self.lock.records(assignment.path, assignment.tag)
        for one in self._written.versions(assignment.path) if self._written else ():
            if one.digest == assignment.digest and _language(one) == assignment.target:
                own = unpack_records(one.segments or "") or from_slots(
                    document, assignment.path, one
                )
                known = {record[1:3] for record in records}
                records += (new for new in own if not new.is_past and new[1:3] not in known)
        return records

    def recall(self, assignment: Assignment, hashes: Iterable[str]) -> list[Record]:
        # Only a run learns from what it finds, and a check must stay quick.
        if not self._written or not (wanted := set(hashes)):
            return []
        records = self.lock.records_in_git(assignment.path, assignment.tag)
        own = (one for one in records if one.whose == MACHINE and one.translation in wanted)
        return [one._replace(replaced=1) for one in own]

    def hides_keys(self, assignment: Assignment) -> bool:
        return bool(self._written and self._written.versions(assignment.path))

    def is_whole(self, assignment: Assignment) -> bool:
        return False

    def announce(self, versions: Mapping[Assignment, Version]) -> None:
        for one, version in versions.items():
            if version.digest != one.digest:
                current = (record for record in version.records or () if not record.is_past)
                self.lock.announce(one.path, one.tag, current)

    def confirm(self, versions: Mapping[Assignment, Version | None]) -> None:
        for one, version in versions.items():
            if version:
                self.lock.replace(one.path, one.tag, version.records or ())

    def keep_replaced(self, out: Path, texts: Sequence[tuple[str, str]]) -> Path:
        """A copy among a program's catalogs might be loaded with them."""
        return self.lock.keep_replaced(out, texts)


def can_be_recorded(document: Document, out: Path) -> bool:
    if isinstance(document, Catalog):  # It is read whole anyway.
        return True
    sizes = document.source.stream().seek(0, os.SEEK_END), out.is_file() and out.stat().st_size
    return document.can_be_read_back and max(sizes) <= _MOST_BYTES


def _language(written: Written) -> str:
    return (written.direction or "").partition(":")[2]


def _written(assignment: Assignment, version: Version) -> Written:
    return Written(
        version.digest,
        path_key(assignment.input) if assignment.input else "",
        assignment.made_from,
        ":".join(assignment.direction),
        segments=None if version.records is None else pack_records(version.records),
        is_whole=version.is_whole,
    )
