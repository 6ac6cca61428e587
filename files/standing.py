"""How a repository's translations stand. This needs no model, database or server."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.errors import InputError
from ..core.records import Entry
from ..formats.base import Slot
from ..formats.outputs import LAYOUT, WHOLE
from ..memory.checks import check_correction
from ..memory.corrections import Correction
from ..memory.lookup import Memory
from ..storage.records import APPROVED, MACHINE, PERSON
from .assignment import Assignment
from .keepers import LockKeeper
from .merge import BROKEN, MISSING, STALE, Merge
from .remembering import awaited, corrections_of, pairs_of
from .repository import Repository
from .updates import compare, look_at_output

CURRENT = "current"
_NEEDS_REVIEW = "needs_review"


class Problem(NamedTuple):
    file: str
    key: str
    """Empty for the file as a whole."""
    what: str


@dataclass(frozen=True)
class RepositorySegment:
    file: str
    """The output's path, from the lock's folder."""
    language: str
    key: str
    note: str
    source: str
    translation: str
    """Both are whole messages, in the file's own syntax. A missing translation is empty."""
    whose: str
    """`machine`, `person` or `approved`. Empty if it is missing."""
    flags: tuple[str, ...]
    state: str
    """`current`, `stale` or `missing`."""
    slots: Sequence[Slot] = field(repr=False, compare=False)
    _origin: tuple[Assignment, Merge, str] = field(repr=False, compare=False)
    _joined: dict[tuple[str, ...], str] = field(default_factory=dict, repr=False, compare=False)
    """Putting a message together is slow, and a review asks again after every correction."""

    @property
    def languages(self) -> tuple[str, str, str]:
        """The source's and the target's FLORES codes, and the target's region."""
        assignment = self._origin[0]
        return assignment.source, assignment.target, assignment.region

    def remembered(self, memory: Memory) -> str | None:
        """The translation that the next `sync` will take from the memory, if it will take one."""
        _, merge, key = self._origin
        if (texts := awaited(merge, key, self.slots, memory)) is None:
            return None
        if texts not in self._joined:
            self._joined[texts] = merge.output.text_with(key, texts)
        return self._joined[texts]

    def pairs(self) -> Iterator[tuple[Slot, str, str]]:
        """Each slot that the output translates, with its source and translation as shown."""
        _, merge, key = self._origin
        return pairs_of(merge.output.wordings(key, merge.found_at(key)), self.slots)

    def corrections(self, text: str) -> list[Correction]:
        """What to give `save_corrections`, so that the next `sync` writes and marks `text` here.

        To approve the translation, give that. Raises `InputError` if `text` would break the file.
        """
        assignment, merge, key = self._origin
        output = merge.output
        if problems := check_correction(self.source, text, assignment.target, key):
            raise InputError(f"It {' and '.join(problems)}.")
        like = Entry(*assignment.direction, "", "", region=assignment.region)
        sentences = output.wordings_in(key, text)
        # A person's translation gives way only to an entry for its own key.
        return [*corrections_of(sentences, self.slots, like, lambda _: self.whose == PERSON)]


def list_segments(repository: Repository) -> Iterator[RepositorySegment]:
    """Each output's messages, cells or paragraphs, in the source's order. What is no prose is left
    out. Raises `InputError` for a file that cannot be read.
    """
    for assignment in repository.assignments:
        merge = _merge(repository, assignment)
        output = merge.output
        for key, unit in output.units.items():
            if not (slots := output.slots(key)):
                continue
            found_at = merge.found_at(key)
            origin = merge.origins.get(found_at)
            yield RepositorySegment(
                assignment.name,
                assignment.tag,
                unit.name,
                unit.note,
                unit.source,
                output.found[found_at].text if origin else "",
                origin.whose if origin else "",
                _flags(merge, key) if key in merge.kept else origin.flags if origin else (),
                merge.wanted.get(key, CURRENT),
                slots,
                (assignment, merge, key),
            )


def find_problems(repository: Repository) -> Iterator[Problem]:
    """What is missing, stale or broken. With `strict`, also what is flagged and not approved."""
    for assignment in repository.assignments:
        try:
            merge = _merge(repository, assignment)
        except InputError as error:
            yield Problem(assignment.name, "", str(error))
            continue
        if merge.output.is_new:
            yield Problem(assignment.name, "", "the file is missing")
            continue
        for key, what in _problems(merge, repository.settings.strict):
            yield Problem(assignment.name, key, what)


def _merge(repository: Repository, assignment: Assignment) -> Merge:
    look_at_output(assignment)
    merge = compare(LockKeeper(repository.lock), assignment, assignment.open())
    assert merge, "A lock has a record for any file."
    return merge


def _problems(merge: Merge, strict: bool) -> Iterator[tuple[str, str]]:
    output = merge.output
    for key, unit in output.units.items():
        if key in (LAYOUT, WHOLE):
            if merge.wanted.get(key) == STALE:
                yield "", "stale, since its source has changed"
        elif reason := merge.wanted.get(key) or (key in merge.moved and MISSING):
            yield unit.name, "stale, since its source has changed" if reason == STALE else MISSING
        elif problems := merge.problems(key):
            yield unit.name, f"the translation {' and '.join(problems)}"
        elif strict and merge.kept[key].whose != APPROVED and (flags := _flags(merge, key)):
            yield unit.name, f"flagged ({', '.join(flags)}) and not approved"
    if merge.dropped and not output.has_keys and not merge.wanted:
        yield "", "stale, since it holds text that its source has lost"


def _flags(merge: Merge, key: str) -> tuple[str, ...]:
    record = merge.kept[key]
    flags = [flag for flag in record.flags if flag != BROKEN] if record.whose == MACHINE else []
    if record.whose == PERSON and merge.output.found[merge.found_at(key)].needs_review:
        flags.append(_NEEDS_REVIEW)
    return (*flags, BROKEN) if merge.problems(key) else tuple(flags)
