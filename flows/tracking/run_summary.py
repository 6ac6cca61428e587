"""What every run leaves in the Prefect UI, as Markdown."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...core.records import Json
from ...formats.exports import Cell, Table, as_markdown_text, to_markdown
from ...pipeline.flagged import Flagged
from ...pipeline.run import Run

WITHHELD = (
    "The message may quote your text, so only the process that ran it has printed it. "
    "--artifact-text sends such messages here."
)

_MOST_FILES = 200
_MOST_CHARACTERS = 300


class Artifact(NamedTuple):
    markdown: str
    description: str = ""
    """For its card, which has room for about 30 characters."""


def run_artifacts(
    summary: Json, notes: Sequence[str], with_text: bool, worded: Callable[[str], str]
) -> dict[str, Artifact]:
    artifacts = {"stages": stages_artifact(summary)}
    if "files" in summary:
        artifacts["files"] = _files(summary["files"], with_text, worded)
    if notes:
        text = verbatim("\n".join(map(worded, notes))) if with_text else worded(WITHHELD)
        artifacts["notes"] = Artifact(text, f"Warnings: {len(notes):,}")
    return artifacts


def flags_artifact(run: Run, with_text: bool, worded: Callable[[str], str]) -> Artifact:
    if not (flags := run.flags):
        text = f"No flags in {run.checked:,} segment{'s' * (run.checked != 1)}"
        return Artifact(f"{text}.", text)
    counts = [[Cell(flag), Cell(f"{count:,}")] for flag, count in flags.items()]
    table = to_markdown([Table("Flags", ["Flag", "Segments"], counts)])
    note = worded("The file of --details lists every segment.")
    # A corpus has a segment on each line, and the report counts them as lines.
    unit = "line" if run.command in ("evaluate", "score") else "segment"
    records = [_record(flagged, unit, with_text) for flagged in run.worst]
    heading = ["", "### The worst segments", ""] if records else []
    markdown = "\n".join([table, note, *heading, *records])
    return Artifact(markdown, counted(flags))


def _record(flagged: Flagged, unit: str, with_text: bool) -> str:
    """No table, since the UI does not wrap its cells."""
    origin, number, segment = flagged
    key = (with_text and segment.key) or str(number)  # A key can be text too, as a PO context is.
    place = f"{origin}, {'line' if key.isdigit() and key == segment.key else unit} {key}"
    confidence = "" if segment.confidence is None else f"; confidence {segment.confidence:.2f}"
    lines = [f"- **{_shortened(place)}**: {', '.join(segment.flags)}{confidence}"]
    if with_text:
        lines.append(f"  - Source: {_shortened(segment.source)}")
        lines.append(f"  - Translation: {_shortened(segment.translation)}")
    return "\n".join(lines)


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in Counter(counts).most_common())


def verbatim(text: str) -> str:
    """File names and errors must not be read as Markdown or HTML."""
    fence = "```" + max(re.findall("`+", text), key=len, default="")
    return f"{fence}\n{text}\n{fence}"


def stages_artifact(summary: Json) -> Artifact:
    rows = [
        f"| {name} | {c['computed']:,} | {c['cached']:,} | {c['failed']:,} | {c['seconds']:.1f} |"
        for name, c in summary["stages"].items()
        if c["computed"] or c["cached"] or c["failed"]
    ]
    header = ["| Stage | Computed | Cached | Failed | Seconds |", "| --- | --: | --: | --: | --: |"]
    table = "\n".join(header + rows) if rows else "There was nothing to do."
    computed, cached = (
        sum(count[kind] for count in summary["stages"].values()) for kind in ("computed", "cached")
    )
    markdown = f"{table}\n\nRun `{summary['run']}` in the database."
    return Artifact(markdown, f"{computed:,} computed, {cached:,} cached")


def _files(files: Sequence[Json], with_text: bool, worded: Callable[[str], str]) -> Artifact:
    counts = counted(Counter(entry["status"] for entry in files)) or "No files"
    news = [
        entry | {"reason": worded(entry.get("reason") or "")}
        for entry in files
        if entry["status"] != "up to date"
    ]
    news.sort(key=lambda entry: entry["status"] != "skipped")
    columns = {"File": "file", "Into": "target", "Status": "status"}
    columns |= {"Reason": "reason"} if with_text else {}  # It may quote the file.
    rows = [
        [Cell(entry.get(name) or "") for name in columns.values()] for entry in news[:_MOST_FILES]
    ]
    note = worded("\nThe file of --summary lists them all.") if len(rows) < len(files) else ""
    table = Table(counts, list(columns), rows, text_columns=len(columns))
    return Artifact(to_markdown([table]) + note if rows else counts, counts)


def _shortened(text: str) -> str:
    return as_markdown_text(text[:_MOST_CHARACTERS] + "…" * (len(text) > _MOST_CHARACTERS))
