"""The one way from a person's correction or approval into the memory."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..core.records import Entry, wording
from .checks import check_correction
from .file import add_to_memory
from .lookup import context_of_form
from .plural_forms import form_of, is_for_one_number, shows_count, with_numbers, with_variables


class Correction(NamedTuple):
    """A person's translation of one segment. An approval has the text that was approved."""

    entry: Entry
    key: str = ""
    """The segment's key in its file."""
    sample: str = ""
    """For a plural's form, the number that stands for its variable in the memory: `%d = 2`."""


Refused = dict[Correction, str]
"""Each correction that was left out, with the reason."""


def save_corrections(
    memory: Path, corrections: Iterable[Correction], encoding: str | None = None
) -> Refused:
    """The good ones are on disk when this returns, whoever else is writing to the memory."""
    entries, refused = sort_out(corrections)
    if entries:
        add_to_memory(memory, entries, encoding)
    return refused


def sort_out(corrections: Iterable[Correction]) -> tuple[list[Entry], Refused]:
    """The entries that the good corrections make, and the others."""
    refused: Refused = {}
    rivals: dict[tuple[str, ...], list[tuple[Correction, Entry]]] = defaultdict(list)
    for correction in corrections:
        if problems := _problems(correction):
            refused[correction] = f"It {' and '.join(problems)}."
            continue
        for entry in _entries(correction):
            rivals[entry.key].append((correction, entry))
    entries = []
    for alike in rivals.values():
        if kept := _kept_apart(alike):
            entries += kept
        else:
            reason = "The same source is corrected differently elsewhere. Keep one of the two."
            refused |= {correction: reason for correction, _ in alike}
    return entries, refused


def _problems(correction: Correction) -> list[str]:
    entry, key, count = correction
    if not entry.translation.strip():
        return ["is empty"]
    problems = check_correction(entry.source, entry.translation, entry.target_language, key)
    if not problems and not shows_count(entry.translation, entry.source, count):
        # ICU's `#` is a variable only inside a plural, so the check above knows nothing of it.
        is_one = is_for_one_number(form_of(key), entry.target_language)
        return [] if is_one else [f"needs {count.partition(' = ')[0]} as the source has it"]
    return problems


def _entries(correction: Correction) -> list[Entry]:
    entry, key, count = correction
    if not count:
        return [entry]
    source, translation = (with_numbers(text, count) for text in (entry.source, entry.translation))
    sampled = entry._replace(source=source, translation=translation)
    # The spare is written where the number cannot be told from the rest of the wording.
    spare = entry._replace(context=context_of_form(entry.context, key))
    is_clear = with_variables(translation, count) == entry.translation
    is_enough = is_clear and shows_count(entry.translation, entry.source, count)
    return [sampled] if is_enough else [sampled, spare]


def _kept_apart(alike: list[tuple[Correction, Entry]]) -> list[Entry] | None:
    """Different translations of one source each get their form, or else their key, as a context.

    None if neither tells them apart. A line's number will not do, since it does not last.
    """
    ways = (
        [entry.context for _, entry in alike],
        [context_of_form(entry.context, one.key) for one, entry in alike],
        [
            entry.context if one.key.isdecimal() else one.key or entry.context
            for one, entry in alike
        ],
    )
    for contexts in ways:
        placed = [one._replace(context=own) for (_, one), own in zip(alike, contexts, strict=True)]
        if len({(one.context, wording(one.translation)) for one in placed}) == len(set(contexts)):
            return list({one.context: one for one in placed}.values())
    return None
