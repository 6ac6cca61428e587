"""Records from what older databases hold of an output: a list of hashes, without keys."""

import hashlib
from pathlib import Path

from ..formats import Document
from ..formats.outputs import LAYOUT, Output, has_keys, read_output
from ..formats.outputs.ordered import OrderedOutput, hashes_of_segments
from ..storage.records import MACHINE, Record
from ..storage.written_files import Written, text_hash, translation_hash

_UNKNOWN = "unknown"


def from_slots(document: Document, out: Path, written: Written) -> list[Record]:
    """The records for an output, which may have been edited since it was written."""
    if not (slots := written.slot_hashes()) or (read := document.read_back(out)) is None:
        return []
    if has_keys(document):
        return _by_key(read_output(document, out), slots)
    source = OrderedOutput(document)
    keys: dict[bytes, list[str]] = {}
    for key in reversed(source.units):
        for slot in source.slots(key):
            keys.setdefault(text_hash(slot.text), []).append(key)
    segments, layout = hashes_of_segments(document, out)
    hashes = {translation_hash(text): hash for text, hash in segments}
    records = []
    for old_source, old_translation in slots:
        key = keys[old_source].pop() if keys.get(old_source) else old_source.hex()
        hash = source.units[key].hash if key in source.units else _UNKNOWN
        records.append(Record(key, hash, hashes.get(old_translation, _UNKNOWN), MACHINE))
    if written.frame == hashlib.sha256(read.frame.encode()).digest():
        records.append(Record(LAYOUT, _UNKNOWN, layout, MACHINE))
    return records


def _by_key(output: Output, slots: list[tuple[bytes, bytes]]) -> list[Record]:
    pairs, sources, translations = set(slots), *map(set, zip(*slots, strict=True))
    records = []
    for key, found in output.found.items():
        sentences = [one for one in output.wordings(key, key) if one.segment]
        own = [(text_hash(one.segment), translation_hash(one.translation)) for one in sentences]
        if not own:
            if translation_hash(found.text) in translations:
                records.append(Record(key, _UNKNOWN, found.hash, MACHINE))
        elif all(translation in translations for _, translation in own):
            source = output.units[key].hash if pairs.issuperset(own) else _UNKNOWN
            # What was written without a mark for review came from the memory.
            whose = "approved" if found.needs_review is False else MACHINE
            records.append(Record(key, source, found.hash, whose))
        elif all(source in sources for source, _ in own):
            _, *branches = found.hash.split(".")
            ours = (hash for hash, pair in zip(branches, own, strict=False) if pair in pairs)
            before = ".".join([_UNKNOWN, *ours])
            records.append(Record(key, output.units[key].hash, before, MACHINE))
    return records
