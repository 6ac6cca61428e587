"""Xcode's plurals in XLIFF: a unit for each form, whose id names the form."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .plurals import CATEGORIES, cldr_forms, exact_zero, match_forms
from .variables import shows_count

# As exported from a string catalog, and from a `.stringsdict` file.
_ID = re.compile(rf"(.*\|==\|(?:.*\.)?plural\.|/.*:dict/)({'|'.join(CATEGORIES)})(|:dict/:string)")


class PluralUnit(NamedTuple):
    id: str
    other_id: str
    """The unit for the form `other`, which a new unit is modelled on."""
    text: str
    samples: tuple[int, ...]


def plural_units(texts: Mapping[str, str], source: str | None, target: str) -> Iterator[PluralUnit]:
    """The units that the target's plurals need, given the text of each unit by its id."""
    plurals: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for unit_id, text in texts.items():
        if found := _ID.fullmatch(unit_id):
            plurals[found[1], found[3]][found[2]] = text
    needed = cldr_forms(target) if plurals else ()
    for (stem, ending), forms in plurals.items():
        if "other" not in forms:
            continue
        counted = {name: shows_count(text) for name, text in forms.items()}
        for wanted in match_forms(needed, source, counted, exact_zero(forms, needed)):
            ids = stem + wanted.name + ending, f"{stem}other{ending}"
            yield PluralUnit(*ids, wanted.text_from(forms), wanted.samples)
