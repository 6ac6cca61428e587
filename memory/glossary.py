"""The file of `--glossary`: a table with a column per language, or TBX. It is only read."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import language_name, resolve_language, short_code
from ..core.records import wording
from ..core.terms import Concept
from ..formats.source import Source
from ..formats.tables.records import Records
from ..formats.xml_tree import Element, parse_xml, read_xml_source
from .sheets import DELIMITERS, SUFFIXES, Sheet, delimiter_of, text_of

Note = Callable[[str], None]

_MOST_TITLE_LINES = 20
_REMARKS = re.compile(r"note|comment|remark|descri|defini|context|example|^(id|no\.?|#)$", re.I)
_QUALIFIED = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")
# `id` and `no` name languages too, but not above keys such as `T-01` or `menu.save`.
_KEY = re.compile(r"[\d_]|\w\.\w|[a-z][A-Z]")
_UNWANTED = re.compile(r"deprecated|superseded|forbidden|notRecommended|obsolete", re.I)


def read_glossary(path: Path, note: Note, encoding: str | None = None) -> list[Concept]:
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, ".tbx"):
        raise InputError(f"--glossary {path} must end in .csv, .tsv or .tbx, to show its format.")
    is_tbx = suffix == ".tbx"
    source = read_xml_source(path, encoding) if is_tbx else Source.read(path, encoding)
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
    """Also for a name with a region or a script after it, such as `Chinese (Traditional)`."""
    with suppress(InputError):
        return resolve_language(name)
    found = _QUALIFIED.fullmatch(name)
    if not found or _REMARKS.search(found[2]) or not (code := _language(found[1])):
        return None
    if (coded := _language(found[2])) and coded[:3] == code[:3]:  # As in `Chinese (zh-TW)`.
        return coded
    import langcodes

    qualifier = found[2].partition(",")[0].strip()
    for kind in ("script", "territory"):
        with suppress(LookupError):
            subtag = getattr(langcodes.find_name(kind, qualifier, "en"), kind)
            return _language(f"{short_code(code)}-{subtag}")
    return _language(f"{short_code(code)}-{qualifier}") or code


def _table_concepts(path: Path, source: Source, note: Note) -> Iterator[Concept]:
    named = _language_names(path, source)
    sheet = Sheet(path, source, named)
    names = [name.strip() for name in sheet.layout.names]
    rows = [(line, [wording(text_of(cell)) for cell in cells]) for line, cells in sheet.rows()]
    # Joining two glossaries leaves the second one's header among the rows.
    rows = [(line, cells) for line, cells in rows if cells != names]
    worded = [p for p in range(len(names)) if any(_has_letter(cells[p]) for _, cells in rows)]
    languages = {place: code for place in worded if (code := _language(names[place]))}
    for place in [place for place in languages if _REMARKS.search(names[place])]:
        others = [names[p] for p in languages if p != place]
        texts = [cells[place] for _, cells in rows if cells[place]]
        if 2 * sum(bool(_KEY.search(text)) for text in texts) > len(texts):
            del languages[place]
        elif len(others) > 1 and (place == 0 or not _is_cased_like(names[place], others)):
            note(
                f"{path}: the column {names[place]!r} is taken for ids. If it holds a language, "
                f"head it {language_name(languages.pop(place))}."
            )
    unknown = [names[p] for p in worded if p not in languages and not _REMARKS.search(names[p])]
    if unknown:
        problem = f"{path}: no language is called {' or '.join(map(repr, unknown))}"
        if len(named) < 2:  # Every term would be taken for a name, and left untranslated.
            raise InputError(f"{problem}. Head the column with a code such as de, or with `note`.")
        note(f"{problem}, so what stands below is not used.")
    for line, cells in rows:
        if filled := [(code, [cells[p]]) for p, code in languages.items() if cells[p]]:
            yield _concept(line, filled)


def _is_cased_like(name: str, others: list[str]) -> bool:
    return name.islower() or (name.isupper() and all(map(str.isupper, others)))


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def _language_names(path: Path, source: Source) -> list[str]:
    """The languages in the first row that names any, which is the header."""
    found: list[tuple[int, list[str]]] = []
    for delimiter in dict.fromkeys(delimiter_of(path) + DELIMITERS):
        with suppress(InputError):  # Under a wrong delimiter, quotes need not pair up.
            for line, cells in islice(Records(source, delimiter), _MOST_TITLE_LINES):
                plain = (text for text in map(text_of, cells) if set(text).isdisjoint(DELIMITERS))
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
