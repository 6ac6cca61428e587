"""Users' files: read as segments, and written back in their own format."""

import logging
import re
from collections.abc import Hashable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.registry import Registry
from ..core.settings.files import FileSettings
from ..core.settings.unused import Use, flag
from .base import Document, Reviewed
from .refusals import is_never_written, refusal_by_content, refusal_by_name
from .source import Source
from .text import direct_text

__all__ = [
    "Document",
    "Reviewed",
    "check_output_name",
    "format_of",
    "format_written",
    "open_document",
    "read_lines",
    "text_document",
    "uses_by_format",
]

FORMATS = Registry(
    "format",
    __name__,
    {
        "text": ".text:TextDocument",
        "csv": ".tables.table:CsvDocument",
        "tsv": ".tables.table:TsvDocument",
        "jsonl": ".tables.json_lines:JsonLinesDocument",
        "srt": ".subtitles.subtitles:SrtDocument",
        "vtt": ".subtitles.subtitles:VttDocument",
        "markdown": ".pages.markdown:MarkdownDocument",
        "html": ".pages.html_page:HtmlDocument",
        "docx": ".word.word_file:DocxDocument",
        "po": ".catalogs.po:PoDocument",
        "xliff": ".catalogs.xliff:XliffDocument",
        "json": ".catalogs.json_messages:JsonDocument",
        "arb": ".catalogs.json_messages:ArbDocument",
        "yaml": ".catalogs.yaml_messages:YamlDocument",
    },
)
_OTHER_SUFFIXES = {
    "txt": "text", "tab": "tsv", "ndjson": "jsonl", "pot": "po", "xlf": "xliff", "yml": "yaml",
    **dict.fromkeys(("md", "mdown", "mkd", "rmd", "qmd"), "markdown"),
    "htm": "html", "xhtml": "html", "docm": "docx", "dotx": "docx",
}  # fmt: skip
SUFFIXES = sorted(f".{suffix}" for suffix in [*FORMATS.entries, *_OTHER_SUFFIXES])
_READ_ONLY_BY = {
    "column": ("csv", "tsv", "jsonl", "json", "yaml"),
    "skip": ("jsonl",),
    "target_column": ("csv", "tsv", "jsonl"),
    **dict.fromkeys(("delimiter", "skip_rows", "header", "escape_formulas"), ("csv", "tsv")),
    "unwrap": ("text",),
}
# Other formats whose names an output may bear, as their readers take it too.
_ALSO_PASSES_AS = {"text": "markdown", "tsv": "csv", "jsonl": "json", "json": "arb", "arb": "json"}
_SRT_START = re.compile(r"\s*\d+\s*\n\s*\d+:\d\d:\d\d[,.]\d+\s*-->")
_MARKS = {
    "html": re.compile(r"\A\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+)?html\b", re.IGNORECASE),
    "xliff": re.compile(r"\A\s*(?:<[?!][^>]*>\s*)*<xliff\b"),
    "po": re.compile(r'^msgid ".*\n(?:".*\n)*msg(?:str|id_plural) "', re.MULTILINE),
}


def open_document(
    path: Path | None,
    settings: FileSettings,
    language: str | None,
    target: str | None = None,
    spelling: str = "",
    only: Mapping[Hashable, Any] | None = None,
) -> Document:
    """Read and check a whole file, or standard input for None.

    `language` is its FLORES code, and `target` that of the translation, if one will be written.
    `spelling` is the target as typed: with `pt-BR`, the file will state that, and not just `pt`.
    """
    named = settings.input_format or (path and format_of(path))
    if settings.input_format or named not in (None, "text"):
        return _format_named(str(named)).read(path, settings, language, target, spelling, only)
    if path and (refusal := refusal_by_name(path)):
        raise InputError(f"{path}: {refusal}")
    source = Source.read(path, settings.encoding)
    return _format_named(_sniff(source, settings, path))(
        source, settings, language, target, spelling, only
    )


def text_document(text: str, settings: FileSettings, language: str | None = None) -> Document:
    """Text given directly. With `--input-format`, it is read as a file of that format."""
    if settings.input_format is None:
        return direct_text(text, settings)
    kind = _format_named(settings.input_format)
    if kind.is_binary:
        raise InputError(f"--text cannot hold {settings.input_format}. Give the file instead.")
    return kind(Source.of_text(text), settings, language)


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """A text file's lines, however it was saved. Only LF and CRLF end one, or CR where no LF is.

    A guessed encoding is reported as a warning.
    """
    source = Source.read(path, encoding)
    for note in source.notes:
        logging.getLogger("pivotmt").warning(note)
    return list(source.lines())


def format_of(path: Path) -> str | None:
    """The format that a file's name promises."""
    suffix = path.suffix.lower().removeprefix(".")
    return suffix if suffix in FORMATS else _OTHER_SUFFIXES.get(suffix)


def format_written(document: Document) -> str:
    kind = f":{type(document).__name__}"
    name = next((name for name, entry in FORMATS.entries.items() if entry.endswith(kind)), "text")
    has_tabs = name == "csv" and any("\t" in line for line in islice(document.source.lines(), 9))
    return "tsv" if has_tabs else name


def check_output_name(path: Path, written: str, flag: str = "out") -> None:
    """Refuse a name that promises another format than the one that will be `written`."""
    fitting = [None, written, _ALSO_PASSES_AS.get(written), None if written == "docx" else "text"]
    if format_of(path) not in fitting or is_never_written(path.suffix.lower()[1:]):
        ending = {"text": "txt", "markdown": "md"}.get(written, written)
        raise InputError(
            f"--{flag} {path} would hold {written}, not what {path.suffix} promises: pivotmt "
            f"neither converts nor compresses it. End the name with .{ending}."
        )


def uses_by_format(document: Document) -> Iterator[Use]:
    """For each given setting that depends on the format: whether this file's reads it."""
    for name, formats in _READ_ONLY_BY.items():
        if getattr(document.settings, name) != FileSettings.model_fields[name].default:
            is_read = isinstance(document, tuple(map(FORMATS.load, formats)))
            yield Use(flag(name), is_read, f"It is for the formats {', '.join(formats)}.")


def _format_named(name: str) -> type[Document]:
    return FORMATS.load(_OTHER_SUFFIXES.get(name.lower(), name.lower()))


def _sniff(source: Source, settings: FileSettings, path: Path | None) -> str:
    lines = [line[:1000] for line in islice(source.lines(), 60)]
    start = "\n".join(lines)
    if start.startswith("WEBVTT"):
        return "vtt"
    if _SRT_START.match(start):
        return "srt"
    if path and format_of(path):
        return "text"
    if settings.column is not None:
        return "jsonl" if start.lstrip().startswith("{") else "csv"
    if named := next((name for name, mark in _MARKS.items() if mark.search(start)), None):
        return named
    if refusal := refusal_by_content(lines, path):
        raise InputError(f"{source.name}: {refusal}")
    return "text"
