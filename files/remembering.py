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
    is_for_this_key: bool

    @property
    def hash(self) -> str:
        return short_hash("\0".join(self.texts.values())) if any(self.texts.values()) else ""


def slot_key(slot: Slot) -> str:
    return str(slot.line) if slot.key is None else slot.key


def answer_for(memory: Memory, output: Output, key: str) -> Answer:
    return _answer_to(memory, output.slots(key) if memory else ())


def _answer_to(memory: Memory, slots: Iterable[Slot]) -> Answer:
    texts, is_for_this_key = {}, False
    for slot in slots:
        if not slot_key(slot).endswith(SPARE):
            text = Marked.of(slot.text)
            found = memory.find(text, contexts_of(slot.context, slot_key(slot))) or ""
            texts[wording(text.show(text))] = wording(text.show(found))
            is_for_this_key |= bool(found) and _has_own_entry(memory, slot)
    return Answer(texts, is_for_this_key)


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
    unused = list(slots)
    for sentence in sentences:
        if slot := next((slot for slot in unused if slot.text == sentence.segment), None):
            unused.remove(slot)
            key = slot_key(slot)
            # A second pair is for the spare of a plural's form.
            contexts = (
                key if is_for_its_key(slot) else slot.context,
                context_of_form(slot.context, key),
            )
            for (source, translation), context in zip(sentence.pairs(), contexts, strict=False):
                entry = like._replace(source=source, translation=translation, context=context)
                yield Correction(entry, key)


def follow_memory(merge: Merge, memory: Memory, typed: Collection[tuple[str, str]]) -> None:
    """Redo or mark the translations for which the memory has something new to say.

    `typed` has the hashes of a source and of the memory's answer, for each answer that came from
    an edit of an output. One person's edit does not overrule what another wrote under another key.
    """
    for key, record in list(merge.kept.items()):
        answer = answer_for(memory, merge.output, key)
        if answer.hash == record.memory:
            continue
        merge.kept[key] = record._replace(memory=answer.hash)
        found_at = merge.found_at(key)
        if not answer.hash or (found_at in merge.edits and record.whose == PERSON):
            continue
        sentences = merge.output.wordings(key, found_at)
        pairs = (pair for one in sentences if one.segment for pair in one.pairs())
        held = {wording(source): wording(text) for source, text in pairs}
        own = Answer({source: held.get(source, "") for source in answer.texts}, False)
        if own.texts == answer.texts:
            if merge.output.found[found_at].needs_review:
                merge.redo([key])
            elif record.whose == MACHINE:
                merge.kept[key] = merge.kept[key]._replace(whose=APPROVED)
            continue
        # An answer that is back comes from an old copy of the memory, saved over the newer one.
        is_new = not merge.has_met(record, answer.hash)
        if record.whose == MACHINE or (is_new and _overrules(answer, own, record, typed)):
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
        if is_outranked or merge.has_met(record, answer.hash):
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
    return record.memory == own.hash and (record.source, answer.hash) not in typed
