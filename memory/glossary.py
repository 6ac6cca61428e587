"""The file of `--glossary`, which is only read: a column per language, DeepL's rows, or TBX."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import language_name, resolve_language, short_code
from ..core.records import wording
from ..core.terms import Concept
from ..formats.source import Source
from ..formats.tables.records import Records
from ..formats.xml_tree import parse_xml, read_xml_source
from .sheets import DELIMITERS, SUFFIXES, Sheet, delimiter_of, text_of
from .tbx import is_unfinished, is_withdrawn, wanted_wordings

Note = Callable[[str], None]

_MOST_TITLE_LINES = 20
_REMARKS = re.compile(r"note|comment|remark|descri|defini|context|example|^(id|no\.?|#)$", re.I)
_QUALIFIED = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")
# `id` and `no` name languages too, but not above keys such as `T-01` or `menu.save`.
_KEY = re.compile(r"[\d_]|\w\.\w|[a-z][A-Z]")
_DEEPL_CODE = re.compile(r"[A-Za-z]{2}(?:[-_]\w{2,4})?")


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
    if rows := _deepl_rows(path, source):
        yield from _deepl_concepts(source, rows, note)
        return
    named = _language_names(path, source)
    sheet = Sheet(path, source, named)
    names = [name.strip() for name in sheet.layout.names]
    rows = [(n, [wording(text_of(c)) for c in sheet.row({}, cells)]) for n, cells in sheet.rows()]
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
    terms = [cells[place] for _, cells in rows for place in languages]
    if len(languages) > 1 and terms and all(map(_is_code, terms)):
        raise InputError(
            f"{path} has language codes where its terms should be. Give each language a column "
            "under a header such as en,de, or use DeepL's order: term, translation, two codes."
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


def _deepl_rows(path: Path, source: Source) -> list[tuple[int, list[str]]]:
    """The rows, if each holds a term, its translation and their two languages, as DeepL's do."""
    for delimiter in dict.fromkeys(delimiter_of(path) + DELIMITERS):
        with suppress(InputError):  # Under a wrong delimiter, quotes need not pair up.
            records = Records(source, delimiter)
            rows = [(line, [wording(text_of(cell)) for cell in cells]) for line, cells in records]
            rows = [(line, cells) for line, cells in rows if any(cells)]
            entries = [cells for _, cells in rows if _is_deepl_entry(cells)]
            if entries and 2 * len(entries) >= len(rows) and not _is_header(entries[0]):
                # A title or a header may stand above the entries.
                return list(dropwhile(lambda row: not _is_deepl_entry(row[1]), rows))
    return []


def _is_header(cells: list[str]) -> bool:
    return all(_language(name) or _REMARKS.search(name) for name in cells[:2])


def _is_deepl_entry(cells: list[str]) -> bool:
    codes = cells[2:4]
    return len(codes) == 2 and all(map(_DEEPL_CODE.fullmatch, codes)) and any(map(_is_code, codes))


def _is_code(text: str) -> bool:
    return bool(_DEEPL_CODE.fullmatch(text) and _language(text))


def _deepl_concepts(
    source: Source, rows: list[tuple[int, list[str]]], note: Note
) -> Iterator[Concept]:
    for line, cells in rows:
        if not _is_deepl_entry(cells):
            raise source.error(
                line,
                "like the other rows, it needs a term, its translation and two language codes.",
            )
        sides = list(zip(cells[2:4], cells[:2], strict=True))
        for tag in (tag for tag, _ in sides if not _language(tag)):
            note(f"{source.name}: the language {tag!r} is unknown, and its terms are not used.")
        if all(text for _, text in sides):
            yield _concept(line, [(_language(tag) or tag, [text]) for tag, text in sides])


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
                cells.append((language or tag, wanted_wordings(side)))
        is_usable = not is_withdrawn(entry) and (len(cells) > 1 or not is_unfinished(entry))
        if is_usable and any(texts for _, texts in cells):
            yield _concept(number, cells)
