"""Review sheets: a run's segments, worst first, and the corrections that come back."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InputError
from ..core.languages import resolve_language
from ..core.records import Entry, Json, wording
from ..formats.source import Source
from ..storage.database import Database
from ..storage.outputs import worst_outputs
from .sheets import Sheet, cell_of, text_of

COLUMNS = (
    "file", "key", "source", "translation", "correction", "flags", "confidence", "candidates",
    "source_language", "target_language",
)  # fmt: skip
_OTHER_CANDIDATES = 3


def review_rows(database: Database, run: str, limit: int | None) -> Iterator[dict[str, str]]:
    for file, direction, position, details in worst_outputs(database, run, limit):
        segment = json.loads(details)
        source_language, _, target_language = direction.partition(":")
        confidence = segment["confidence"]
        yield {
            "file": file,
            "key": segment.get("key") or str(position + 1),
            "source": segment["source"],
            "translation": segment["translation"],
            "correction": "",
            "flags": " ".join(segment["flags"]),
            "confidence": "" if confidence is None else f"{confidence:.2f}",
            "candidates": "\n".join(_other_candidates(segment)),
            "source_language": source_language,
            "target_language": target_language,
        }


def write_sheet(rows: Iterable[dict[str, str]], delimiter: str, out: BinaryIO) -> int:
    """Gives the number of rows."""
    out.write((delimiter.join(COLUMNS) + "\n").encode("utf-8-sig"))  # Excel needs the mark.
    count = 0
    for row in rows:
        out.write((delimiter.join(cell_of(row[column]) for column in COLUMNS) + "\n").encode())
        count += 1
    return count


def read_corrections(
    path: Path, encoding: str | None, languages: tuple[str | None, str | None]
) -> tuple[list[Entry], list[str]]:
    """The entries, and notes for the user. `languages` serve where a row names none."""
    source = Source.read(path, encoding)
    sheet = Sheet(path, source, ("source", "correction"))
    places = [sheet.place_of(name) for name in (*Entry._fields[:3], "correction")]
    entries: dict[tuple[str, ...], tuple[int, Entry]] = {}
    for number, cells in sheet.rows():
        *named, text, correction = ("" if at is None else text_of(cells[at]) for at in places)
        if not correction or (text, correction) == ("source", "correction"):
            continue
        if not text:
            raise source.error(number, "it has a correction, but no source. Put that back.")
        spellings = [own or given or "" for own, given in zip(named, languages, strict=True)]
        if not all(spellings):
            raise source.error(number, "it does not name its languages. Give --from and --to.")
        try:
            source_language, target_language = map(resolve_language, spellings)
        except InputError as error:
            raise source.error(number, str(error)) from None
        entry = Entry(source_language, target_language, text, correction)
        line, first = entries.setdefault(entry.key, (number, entry))
        if wording(first.translation) != wording(correction):
            raise source.error(
                number, f"line {line} corrects the same source differently. Keep one of the two."
            )
    return [entry for _, entry in entries.values()], source.notes


def _other_candidates(segment: Json) -> Iterator[str]:
    for sentence in segment["sentences"]:
        texts = dict.fromkeys(candidate["text"] for candidate in sentence["candidates"])
        yield from [text for text in texts if text != sentence["translation"]][:_OTHER_CANDIDATES]
