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
    },
)
_OTHER_SUFFIXES = {"txt": "text", "tab": "tsv", "ndjson": "jsonl"}
# Translating these line by line would break their syntax.
_UNSUPPORTED = re.compile(r"\.(?:json|x?html?|xml|xlf|xliff|tmx|ttml|pot?|ass|ssa|ya?ml|toml|rtf)")
_SRT_START = re.compile(r"\s*\d+\s*\n\s*\d+:\d\d:\d\d[,.]\d+\s*-->")


def open_document(path: Path | None, settings: FileSettings, language: str) -> Document:
    """Read and check a whole file, or standard input for None. `language` is its FLORES code."""
    named = settings.input_format or (path and format_of(path))
    source = Source.read(path, settings.encoding, language)
    if path and not named and _UNSUPPORTED.fullmatch(path.suffix.lower()):
        raise InputError(
            f"{path}: {path.suffix} files are not supported. Convert it to text, CSV, JSON Lines, "
            "SRT or VTT, or name its format with --input-format (text goes line by line)."
        )
    if not settings.input_format and named in (None, "text"):
        named = _sniff(source, has_columns=not named and settings.column is not None)
    name = str(named).lower()
    return FORMATS.load(_OTHER_SUFFIXES.get(name, name))(source, settings)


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


def _sniff(source: Source, has_columns: bool) -> str:
    start = "\n".join(islice(source.lines(), 10))
    if start.startswith("WEBVTT"):
        return "vtt"
    if _SRT_START.match(start):
        return "srt"
    if has_columns:
        return "jsonl" if start.lstrip().startswith("{") else "csv"
    return "text"
