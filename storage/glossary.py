"""The file of `--glossary`: a table with a column per language, or TBX. It is only read."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import resolve_language
from ..core.records import wording
from ..core.terms import Concept
from .documents.records import Records
from .documents.source import Source
from .documents.xml_tree import XML_ENCODING, Element, parse_xml
from .sheets import SUFFIXES, Sheet, delimiter_of, text_of

Note = Callable[[str], None]

_MOST_TITLE_LINES = 20
_DELIMITERS = ",;\t|"
_REMARKS = re.compile(r"note|comment|remark|descri|defini|context|example|^(id|no\.?|#)$", re.I)
_UNWANTED = re.compile(r"deprecated|superseded|forbidden|notRecommended|obsolete", re.I)


def read_glossary(path: Path, note: Note) -> list[Concept]:
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, ".tbx"):
        raise InputError(f"--glossary {path} must end in .csv, .tsv or .tbx, to show its format.")
    is_tbx = suffix == ".tbx"
    source = Source.read(path, None, None, XML_ENCODING if is_tbx else None)
    for text in source.notes:
        note(text)
    return list((_tbx_concepts if is_tbx else _table_concepts)(path, source, note))


def _concept(place: int, cells: list[tuple[str, list[str]]]) -> Concept:
    """From each filled cell's language and wordings."""
    if len(cells) == 1:
        return Concept(place, {}, tuple(cells[0][1]))
    wordings: dict[str, tuple[str, ...]] = {}
    for language, texts in cells:
        if texts:
            wordings[language] = (*wordings.get(language, ()), *texts)
    return Concept(place, wordings)


def _language(name: str) -> str | None:
    with suppress(InputError):
        return resolve_language(name)
    return None


def _table_concepts(path: Path, source: Source, note: Note) -> Iterator[Concept]:
    named = _language_names(path, source)
    sheet = Sheet(path, source, named)
    names = [name.strip() for name in sheet.layout.names]
    rows = [(line, [wording(text_of(cell)) for cell in cells]) for line, cells in sheet.rows()]
    # Joining two glossaries leaves the second one's header among the rows.
    rows = [(line, cells) for line, cells in rows if cells != names]
    # `id` and `no` are languages too, but not above a column of numbers.
    worded = [p for p in range(len(names)) if any(_has_letter(cells[p]) for _, cells in rows)]
    languages = {place: code for place in worded if (code := _language(names[place]))}
    unknown = [names[p] for p in worded if p not in languages and not _REMARKS.search(names[p])]
    if unknown:
        problem = f"{path}: no language is called {' or '.join(map(repr, unknown))}"
        if len(named) < 2:  # Every term would be taken for a name, and left untranslated.
            raise InputError(f"{problem}. Head the column with a code such as de, or with `note`.")
        note(f"{problem}, so what stands below is not used.")
    for line, cells in rows:
        if filled := [(code, [cells[p]]) for p, code in languages.items() if cells[p]]:
            yield _concept(line, filled)


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def _language_names(path: Path, source: Source) -> list[str]:
    """The languages in the first row that names any, which is the header."""
    found: list[tuple[int, list[str]]] = []
    for delimiter in dict.fromkeys(delimiter_of(path) + _DELIMITERS):
        with suppress(InputError):  # Under a wrong delimiter, quotes need not pair up.
            for line, cells in islice(Records(source, delimiter), _MOST_TITLE_LINES):
                plain = (text for text in map(text_of, cells) if set(text).isdisjoint(_DELIMITERS))
                if names := [text for text in plain if text and _language(text)]:
                    found.append((line, names))
                    break
        if found and len(found[-1][1]) > 1:
            return found[-1][1]
    if not found:
        raise InputError(f"{path} needs a header that names each column's language, such as en,de.")
    return min(found)[1]


def _tbx_concepts(path: Path, source: Source, note: Note) -> Iterator[Concept]:
    root = parse_xml(source.text(), str(path))
    if root.name not in ("martif", "tbx"):
        raise InputError(f"{path} is not TBX: it must start with <martif> or <tbx>.")
    for number, entry in enumerate(root.descendants("termEntry", "conceptEntry")):
        cells = []
        for side in entry.elements("langSet", "langSec"):
            tag = side.attributes.get("xml:lang") or side.attributes.get("lang", "")
            if (language := _language(tag)) is None:
                note(f"{path}: the language {tag!r} is unknown, and its terms are not used.")
            if any(term.text().strip() for term in side.descendants("term")):
                cells.append((language or tag, _wanted_wordings(side)))
        if cells and not _UNWANTED.search(entry.attributes.get("weblate-flags", "")):
            yield _concept(number, cells)


def _wanted_wordings(side: Element) -> list[str]:
    """The preferred first, and none that the file warns against."""
    found = []
    for group in side.elements("tig", "ntig", "termSec"):
        status = " ".join(
            remark.text()
            for remark in group.descendants("termNote", "administrativeStatus")
            if re.search("status|authorization", remark.attributes.get("type", remark.name), re.I)
        )
        text = "".join(wording(term.text()) for term in group.descendants("term"))
        if text and not _UNWANTED.search(status):
            found.append(("preferred" not in status, text))
    return [text for _, text in sorted(found, key=lambda pair: pair[0])]
