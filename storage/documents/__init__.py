"""Users' files: read as segments, and written back in their own format."""

import logging
import re
from itertools import islice
from pathlib import Path

from ...core.errors import InputError
from ...core.registry import Registry
from ...core.settings.files import FileSettings
from .base import Document
from .source import Source
from .text import TextDocument

__all__ = ["Document", "format_of", "open_document", "read_lines", "text_document"]

FORMATS = Registry(
    "format",
    __name__,
    {
        "text": ".text:TextDocument",
        "csv": ".table:CsvDocument",
        "tsv": ".table:TsvDocument",
        "jsonl": ".json_lines:JsonLinesDocument",
        "srt": ".subtitles:SrtDocument",
        "vtt": ".subtitles:VttDocument",
        "po": ".po:PoDocument",
        "xliff": ".xliff:XliffDocument",
        "json": ".json_messages:JsonDocument",
        "arb": ".json_messages:ArbDocument",
        "yaml": ".yaml_messages:YamlDocument",
    },
)
_OTHER_SUFFIXES = {
    "txt": "text", "tab": "tsv", "ndjson": "jsonl", "pot": "po", "xlf": "xliff", "yml": "yaml",
}  # fmt: skip
# Translating these line by line would break their syntax.
_UNSUPPORTED = re.compile(r"\.(?:x?html?|xml|tmx|ttml|ass|ssa|toml|rtf)")
_SRT_START = re.compile(r"\s*\d+\s*\n\s*\d+:\d\d:\d\d[,.]\d+\s*-->")


def open_document(
    path: Path | None, settings: FileSettings, language: str | None, target: str | None = None
) -> Document:
    """Read and check a whole file, or standard input for None.

    `language` is its FLORES code, and `target` that of the translation, if one will be written.
    """
    named = settings.input_format or (path and format_of(path))
    if path and not named and _UNSUPPORTED.fullmatch(path.suffix.lower()):
        raise InputError(f"{path}: {path.suffix} files are not supported.")
    if settings.input_format or named not in (None, "text"):
        return _format_named(str(named)).read(path, settings, language, target)
    source = Source.read(path, settings.encoding, language)
    named = _sniff(source, has_columns=not named and settings.column is not None)
    return _format_named(named)(source, settings, target)


def text_document(text: str) -> Document:
    """Text given directly, a segment per line."""
    return TextDocument(Source.of_text(text), FileSettings())


def read_lines(path: Path, encoding: str | None = None, language: str | None = None) -> list[str]:
    """A text file's lines, however it was saved. Only LF and CRLF end one, or CR where no LF is.

    A guessed encoding is reported as a warning. The FLORES code `language` improves the guess.
    """
    source = Source.read(path, encoding, language)
    for note in source.notes:
        logging.getLogger("pivotmt").warning(note)
    return list(source.lines())


def format_of(path: Path) -> str | None:
    """The format that a file's name promises."""
    suffix = path.suffix.lower().removeprefix(".")
    return suffix if suffix in FORMATS else _OTHER_SUFFIXES.get(suffix)


def _format_named(name: str) -> type[Document]:
    return FORMATS.load(_OTHER_SUFFIXES.get(name.lower(), name.lower()))


def _sniff(source: Source, has_columns: bool) -> str:
    start = "\n".join(islice(source.lines(), 10))
    if start.startswith("WEBVTT"):
        return "vtt"
    if _SRT_START.match(start):
        return "srt"
    if has_columns:
        return "jsonl" if start.lstrip().startswith("{") else "csv"
    return "text"
