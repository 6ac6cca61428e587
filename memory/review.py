"""The rows of a review: a run's segments, worst first, and what a reviewer made of each."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import region_of, resolve_language
from ..core.records import Entry, Json, wording
from ..formats import format_of
from ..formats.catalogs.messages import SPARE
from ..storage.database import Database
from ..storage.outputs import worst_outputs
from .corrections import Correction
from .lookup import context_of_form
from .plural_forms import count_of, is_same_plural, shows_count, with_variables
from .table import spelled

COLUMNS = {
    "file": 16, "key": 20, "source": 50, "translation": 50, "correction": 50, "approved": 10,
    "note": 30, "context": 14, "count": 10, "flags": 14, "confidence": 11, "candidates": 50,
    "source_language": 16, "target_language": 16, "fingerprint": 0,
}  # fmt: skip
"""Each with its width in a workbook."""
_OTHER_CANDIDATES = 3
_YES = frozenset({"yes", "y", "x", "ok", "true", "1", "approved", "✓", "✔"})
_NO = frozenset({"", "no", "n", "false", "0"})
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|VALUE!|REF!|N/A|DIV/0!|ERROR!)|Err:\d{3}")
_STYLE = re.compile(r"\*+[^\s*][^*]*\*+|`[^`]+`|\]\(|</\w+>")

Row = Mapping[str, str]


def rows_with_details(
    database: Database, run: str, limit: int | None, target: str | None = None
) -> Iterator[tuple[dict[str, str], Json]]:
    """Each row, and its segment as `--details` has it.

    `target` is a language as typed. Without a region, it stands for all of them.
    """
    only = (resolve_language(target), region_of(target)) if target else ("", "")
    for file, direction, position, *found in worst_outputs(database, run, limit, SPARE, *only):
        before, segment, after = (json.loads(details or "{}") for details in found)
        row, segment = row_of(file, direction, before, segment, after)
        yield row | {"key": row["key"] or str(position + 1)}, segment


def row_of(
    file: str, direction: str, before: Json, segment: Json, after: Json
) -> tuple[dict[str, str], Json]:
    """A segment's row, and the segment that it shows. Its neighbours tell a plural's forms."""
    key, context, count = segment.get("key") or "", segment.get("context", ""), ""
    if after.get("key") == key + SPARE:
        count = count_of(segment["source"], after["source"])
        segment = _real_form(segment, after, count) if count else segment
    elif any(_is_twin(segment, other) for other in (before, after)):
        context = context_of_form(context, key)
    source_language, _, target_language = direction.partition(":")
    confidence = segment["confidence"]
    others = (with_variables(text, count) for text in _other_candidates(segment))
    row = {
        "file": file,
        "key": key,
        "source": segment["source"],
        "translation": segment["translation"],
        "correction": "",
        "approved": "",
        "note": segment.get("note", ""),
        "context": context,
        "count": count,
        "flags": " ".join(segment["flags"]),
        "confidence": "" if confidence is None else f"{confidence:.2f}",
        "candidates": "\n".join(others),
        "source_language": source_language,
        "target_language": spelled(target_language, segment.get("region", "")),
        "fingerprint": f"s{_hash(segment['source'])}t{_hash(segment['translation'])}",
    }
    return row, segment


def correction_of(row: Row) -> Correction | None:
    """The row's `correction`, or else its `translation` if that was edited or approved.

    Raises `InputError` if what the reviewer meant is unclear.
    """
    source, translation, correction, mark, fingerprint = (
        row.get(name, "")
        for name in ("source", "translation", "correction", "approved", "fingerprint")
    )
    if mark.lower() not in _YES | _NO:
        raise InputError(f"It has {mark!r} under `approved`. Write yes, or leave that empty.")
    is_approved = mark.lower() in _YES
    if not (correction or is_approved or is_edited(row)):
        return None
    text = correction or translation
    if not source or (fingerprint and not fingerprint.startswith(f"s{_hash(source)}")):
        raise InputError("Its source is not as it was exported. Put that back.")
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise InputError("The spreadsheet took it for a formula or a date. Type it again as text.")
    if mark and not is_approved and not correction:
        raise InputError("Its translation was edited, but it is marked as not approved.")
    # A page takes its markup from the source, and would show any other as text.
    is_page = format_of(Path(row.get("file", ""))) in ("markdown", "html", "docx")
    if is_page and len(_STYLE.findall(text)) > len(_STYLE.findall(source)):
        raise InputError("It adds markup that its source lacks. Make that edit in the page itself.")
    typed = row.get("source_language", ""), row.get("target_language", "")
    languages = resolve_language(typed[0]), resolve_language(typed[1])
    entry = Entry(*languages, source, text, row.get("context", ""), region_of(typed[1]))
    return Correction(entry, row.get("key", ""), row.get("count", ""))


def is_edited(row: Row) -> bool:
    """Whether its `translation` differs from what was exported. Emptying it is no edit."""
    translation, fingerprint = row.get("translation"), row.get("fingerprint")
    return bool(translation and fingerprint and not fingerprint.endswith(f"t{_hash(translation)}"))


def _hash(text: str) -> str:
    return hashlib.sha256(wording(text).encode(errors="replace")).hexdigest()[:8]


def _real_form(sampled: Json, spare: Json, count: str) -> Json:
    """A plural's form as its file holds it, which is the spare if the sample number was lost."""
    translation = with_variables(sampled["translation"], count)
    if not shows_count(translation, spare["source"], count):
        return spare
    return sampled | {"source": spare["source"], "translation": translation}


def _is_twin(segment: Json, other: Json) -> bool:
    """Two forms of a plural can have one source, and still need different translations."""
    keys = segment.get("key") or "", other.get("key") or ""
    return segment["source"] == other.get("source") and is_same_plural(*keys)


def _other_candidates(segment: Json) -> Iterator[str]:
    for sentence in segment["sentences"]:
        texts = dict.fromkeys(candidate["text"] for candidate in sentence["candidates"])
        yield from [text for text in texts if text != sentence["translation"]][:_OTHER_CANDIDATES]
