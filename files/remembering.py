"""Between an output and `--memory`: what an edit teaches, and which translations it corrects."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..core.records import Entry, wording
from ..formats.base import Slot
from ..formats.catalogs.messages import SPARE
from ..formats.outputs import Output
from ..formats.outputs.base import Wording, short_hash
from ..memory.corrections import Correction
from ..memory.lookup import Memory, context_of_form, contexts_of
from ..storage.records import APPROVED, MACHINE, PERSON, Record
from ..text.spans import Marked
from .merge import Merge


class Answer(NamedTuple):
    """What the memory holds for each sentence of a unit, or "" where it holds nothing."""

    texts: dict[str, str]
    is_for_this_key: bool = False
    revision: int = 0

    @property
    def hash(self) -> str:
        texts = list(self.texts.values())
        return short_hash("\0".join(texts) + "\n" * self.is_for_this_key) if any(texts) else ""


def slot_key(slot: Slot) -> str:
    return str(slot.line) if slot.key is None else slot.key


def answer_for(memory: Memory, output: Output, key: str) -> Answer:
    return _answer_to(memory, output.slots(key) if memory else ())


def _answer_to(memory: Memory, slots: Iterable[Slot]) -> Answer:
    texts, is_for_this_key, revision = {}, False, 0
    for slot in slots:
        if not slot_key(slot).endswith(SPARE):
            text, contexts = Marked.of(slot.text), contexts_of(slot.context, slot_key(slot))
            found = memory.find(text, contexts) or ""
            revision += memory.revision(text, contexts) if found else 0
            texts[wording(text.show(text))] = wording(text.show(found))
            is_for_this_key |= bool(found) and _has_own_entry(memory, slot)
    return Answer(texts, is_for_this_key, revision)


def _has_own_entry(memory: Memory, slot: Slot) -> bool:
    return memory.find(Marked.of(slot.text), [wording(slot_key(slot))]) is not None


def corrections_in(merge: Merge, key: str, like: Entry, memory: Memory) -> Iterator[Correction]:
    """What a person wrote or approved in a translation. `like` has the languages and the region."""
    output, found_at = merge.output, merge.found_at(key)
    before = merge.edits[found_at].split(".")
    _, *branches = output.found[found_at].hash.split(".")
    sentences = output.wordings(key, found_at)
    if branches:
        sentences = [
            one for one, hash in zip(sentences, branches, strict=True) if hash not in before
        ]
    return corrections_of(sentences, output.slots(key), like, partial(_has_own_entry, memory))


def corrections_of(
    sentences: Iterable[Wording],
    slots: Sequence[Slot],
    like: Entry,
    is_for_its_key: Callable[[Slot], bool],
) -> Iterator[Correction]:
    for slot, source, translation in pairs_of(sentences, slots):
        key = slot_key(slot)
        if key.endswith(SPARE):
            context = context_of_form(slot.context, key)
        else:
            context = key if is_for_its_key(slot) else slot.context
        entry = like._replace(source=source, translation=translation, context=context)
        yield Correction(entry, key.removesuffix(SPARE))


def pairs_of(
    sentences: Iterable[Wording], slots: Sequence[Slot]
) -> Iterator[tuple[Slot, str, str]]:
    """Each sentence's slot, source and translation. A plural's form may fill its spare too."""
    unused = {at: slot for at, slot in enumerate(slots) if not slot_key(slot).endswith(SPARE)}
    for sentence in sentences:
        place = next((at for at, slot in unused.items() if slot.text == sentence.segment), None)
        if place is not None:
            del unused[place]
            for slot, pair in zip(slots[place:], sentence.pairs(), strict=False):
                yield slot, *pair


def find_forgotten_edits(merge: Merge, memory: Memory) -> list[str]:
    """The keys of the edits that the memory held and has lost. They count as edits again.

    That happens when someone saves a copy of the memory that was open while a run added to it.
    """
    keys = []
    for key, record in merge.kept.items():
        if record.revision:
            answer = answer_for(memory, merge.output, key)
            is_old = not answer.hash or merge.has_met(record, answer.hash)
            if is_old and answer.revision < record.revision and answer.hash != record.memory:
                merge.take_as_edit(merge.found_at(key), record.source)
                keys.append(key)
    return keys


def follow_memory(merge: Merge, memory: Memory, typed: Collection[tuple[str, str]]) -> None:
    """Redo or mark the translations for which the memory has something new to say.

    `typed` has the hashes of a source and of the memory's answer, for each answer that came from
    an edit of an output. One person's edit does not overrule what another wrote under another key.
    """
    find_forgotten_edits(merge, memory)
    for key, record in list(merge.kept.items()):
        answer, found_at = answer_for(memory, merge.output, key), merge.found_at(key)
        if found_at in merge.edits and record.whose == PERSON:
            merge.kept[key] = record._replace(memory=answer.hash, revision=answer.revision)
            continue
        if answer.hash == record.memory:
            continue
        merge.kept[key] = record._replace(memory=answer.hash)
        if not answer.hash:
            continue
        sentences = merge.output.wordings(key, found_at)
        pairs = (pair for one in sentences if one.segment for pair in one.pairs())
        held = {wording(source): wording(text) for source, text in pairs}
        own = Answer({source: held.get(source, "") for source in answer.texts})
        if own.texts == answer.texts:
            if merge.output.found[found_at].needs_review:
                merge.redo([key])
            elif record.whose == MACHINE:
                merge.kept[key] = merge.kept[key]._replace(whose=APPROVED)
        elif record.whose == MACHINE or _overrules(answer, own, record, typed):
            merge.redo([key])


def awaited(
    merge: Merge, key: str, slots: Sequence[Slot], memory: Memory
) -> tuple[str, ...] | None:
    """Each slot's translation, if `follow_memory` will take up all of them at the next run."""
    texts = []
    for slot in slots:
        found = memory.find(Marked.of(slot.text), contexts_of(slot.context, slot_key(slot)))
        if found is None and not slot_key(slot).endswith(SPARE):
            return None
        texts.append(found or slot.text)
    if (record := merge.kept.get(key)) and record.whose != MACHINE:
        answer = _answer_to(memory, slots)
        is_outranked = record.whose == PERSON and not answer.is_for_this_key
        if is_outranked or answer.hash == record.memory:
            return None
    return tuple(texts)


def _overrules(
    answer: Answer, own: Answer, record: Record, typed: Collection[tuple[str, str]]
) -> bool:
    """A person's text gives way to an entry for its own key, or to a change of its own entry."""
    if not all(answer.texts.values()):
        return False
    if record.whose == APPROVED or answer.is_for_this_key:
        return True
    is_own_entry = bool(own.hash) and record.memory == own.hash
    return is_own_entry and (record.source, answer.hash) not in typed
