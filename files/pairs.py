"""Reading sources beside their translations, for `check`."""

from pathlib import Path
from typing import NamedTuple

from ..core.arguments import as_texts, check_path, is_path
from ..core.errors import InputError
from ..formats import format_of, open_document, read_lines
from ..formats.corpora.corpus import check_aligned
from ..formats.outputs import LAYOUT, WHOLE, holds_its_source, read_output
from ..memory.file import read_memory
from ..pipeline.plan import Plan
from ..text.placeholders import find_placeholders
from .combine import Lines


class Given(NamedTuple):
    """A source and someone's translation of it, as typed."""

    key: str
    source: str
    translation: str

    @property
    def prose(self) -> tuple[str, str]:
        """Both without their tags and addresses, which would make any two texts look alike."""
        return _without_placeholders(self.source), _without_placeholders(self.translation)

    @property
    def needs_judging(self) -> bool:
        return all(any(map(str.isalpha, text)) for text in self.prose)


def file_of(lines: object) -> Path | None:
    return check_path(lines, "input") if is_path(lines) else None


def read_pairs(plan: Plan, input: Lines, translation: Lines | None) -> list[Given]:
    settings, path, other = plan.settings, file_of(input), file_of(translation)
    if translation is None:
        if path is None:
            raise InputError("After the list of sources, give the list of their translations.")
        is_bilingual = holds_its_source(path, settings)
        pairs = _of_documents(plan, path, path) if is_bilingual else _of_memory(plan, path)
    elif path and other and (settings.input_format or format_of(path)) not in (None, "text"):
        pairs = _of_documents(plan, path, other)
    else:
        pairs = _of_lines(plan, {"input": input, "translation": translation})
    if not pairs:
        raise InputError(
            f"{other or path or 'The list'} has no translation for {plan.direction}, so there is "
            "nothing to check. Look at --from and --to."
        )
    return pairs


def _of_lines(plan: Plan, given: dict[str, Lines]) -> list[Given]:
    columns = [
        (path, read_lines(path, plan.settings.encoding))
        if (path := file_of(lines))
        else (name, as_texts(lines, name))
        for name, lines in given.items()
    ]
    check_aligned(columns)
    rows = zip(columns[0][1], columns[1][1], strict=True)
    return [Given(str(number), *row) for number, row in enumerate(rows, 1)]


def _of_memory(plan: Plan, path: Path) -> list[Given]:
    if path.suffix.lower() not in (".csv", ".tsv", ".tmx") or not path.exists():
        raise InputError(
            f"{path} is no memory, PO or XLIFF file. Name its translation after it."
            if path.exists()
            else f"There is no file {path}."
        )
    entries = read_memory(path, plan.workspace.note, plan.settings.encoding)
    return [
        Given(str(number), entry.source, entry.translation)
        for number, entry in enumerate(entries, 1)
        if (entry.source_language, entry.target_language) == (plan.source, plan.target)
    ]


def _of_documents(plan: Plan, path: Path, translated: Path) -> list[Given]:
    """Messages are paired by their keys, and a page's paragraphs by their order."""
    if not translated.is_file():
        raise InputError(f"There is no file {translated}.")
    document = open_document(path, plan.settings, plan.source, plan.target)
    output = read_output(document, translated)
    if WHOLE in output.found or not all(found.is_placed for found in output.found.values()):
        raise InputError(
            f"{translated} is laid out differently from {path}, so their segments cannot be "
            "paired. Give both as plain text, with a segment a line."
        )
    pairs = []
    for key, unit in output.units.items():
        if key == LAYOUT or not output.slots(key):
            continue
        wordings = output.wordings(key, key) if key in output.found else []
        own = [pair for wording in wordings for pair in wording.pairs()]
        whole = output.found[key].text if key in output.found else ""
        pairs += [Given(unit.name, *pair) for pair in own or [(unit.source, whole)]]
    return pairs


def _without_placeholders(text: str) -> str:
    for placeholder in sorted(set(find_placeholders(text)), key=len, reverse=True):
        if placeholder.startswith("<") or "://" in placeholder:
            text = text.replace(placeholder, "")
    return text.strip()
