"""The assignments for one input: a file, standard input, a string or a list."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ..core.arguments import Column, as_texts
from ..core.errors import InputError
from ..core.languages import language_name
from ..formats import (
    Document,
    check_output_name,
    format_written,
    open_document,
    text_document,
    uses_by_format,
)
from ..formats.items import ItemsDocument
from ..storage.written_files import WrittenFiles, printable
from .keepers import DatabaseKeeper
from .languages import check_translations, detect_language
from .work import Work

Destinations = dict[str, Path | BinaryIO | None]
"""Where each translation goes, by its target as typed."""


def assign_single(
    work: Work, path: Path | None, text: str | Column | None, outs: Destinations
) -> None:
    """With neither `path` nor `text`, the input is standard input."""
    source, has_format = work.languages.source, work.run.settings.input_format is not None
    work.reads_files = text is None or (has_format and isinstance(text, str))
    open_for = _opener(work, path, text)
    if source is None:
        source = detect_language(document := open_for(None, next(iter(outs))))
        name = printable(document.source.name)
        work.run.note(f"The language of {name} was taken to be {language_name(source)} ({source}).")
        if set(work.languages.targets.values()) == {source}:
            raise InputError(f"{name} is in {source} already. Change --to, or name --from.")
    for typed, out in outs.items():
        target = work.languages.targets[typed]
        report = work.new_report(path.name if path else "text", typed)
        if target == source:
            work.skip(report, f"It is in {target} already.")
        else:
            document = open_for(source, typed)
            if document.is_binary and getattr(out, "isatty", bool)():
                raise InputError(f"{report['file']} is a binary file. Name its output with --out.")
            if isinstance(out, Path) and not (path and path.suffix == out.suffix):
                check_output_name(out, format_written(document))
            work.run.note_unused(uses_by_format(document))
            check_translations(document, target)
            # A file that is filled in place is read again, as it may have been edited meanwhile.
            again = partial(open_for, source, typed)
            work.assign(
                report,
                source,
                typed,
                path,
                again if path and out == path else lambda d=document: d,
                out,
            )
    outputs = [out for _, out in work.due_files()]
    work.keeper = DatabaseKeeper(WrittenFiles(work.run.database, outputs, None))


def _opener(
    work: Work, path: Path | None, text: str | Column | None
) -> Callable[[str | None, str], Document]:
    """Gives the document for a source language and a target as typed."""
    settings, languages = work.run.settings, work.languages

    def read(source: str | None, typed: str) -> Document:
        return open_document(path, settings, source, languages.targets[typed], typed)

    if isinstance(text, str):
        document = text_document(text, settings, languages.source)
    elif text is not None:
        document = ItemsDocument(as_texts(text, "text"))
    elif path and path.is_file():
        return read
    else:  # A pipe can be read only once.
        document = read(languages.source, next(iter(languages.targets)))
    return lambda _, typed: document.for_target(languages.targets[typed], typed)
