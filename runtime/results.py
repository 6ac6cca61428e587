"""What a translating command gives back, and the files that it writes beside its output."""

import contextlib
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast

from ..core.arguments import check_path, is_path, wrong_type
from ..core.errors import InputError, RunFailed
from ..core.records import Json, Segment
from ..core.settings import Settings
from ..storage.atomic import atomic_write, check_writable
from .run import Run

PathLike = str | Path


@dataclass(frozen=True)
class Translation:
    """The result of `translate` or `combine`."""

    summary: Json
    """What `--summary` writes."""
    segments: list[Segment] = field(default_factory=list)
    """Empty when the output went to `out`, so that memory does not grow with the file."""
    targets: dict[str, "Translation"] = field(default_factory=dict)
    """From `translate`: each target's own result, by its code as typed."""

    @property
    def texts(self) -> list[str]:
        """A translation for each item of a list, or each segment of a text or file."""
        if len(self.targets) > 1:
            first = next(iter(self.targets))
            raise InputError(f"There are several targets. Choose one, as in .targets[{first!r}].")
        return [segment.translation for segment in self.segments]

    @property
    def text(self) -> str:
        """The translated segments, one a line."""
        return "\n".join(self.texts)


def as_path(value: PathLike | None, name: str = "path") -> Path | None:
    return None if value is None else check_path(value, name)


def as_destination(out: PathLike | BinaryIO | None) -> Path | BinaryIO | None:
    if out is None or is_path(out):
        return as_path(cast(PathLike | None, out), "out")
    if isinstance(out, io.TextIOBase) or not hasattr(out, "write"):
        raise wrong_type("out", "a path or a binary stream", out)
    return cast(BinaryIO, out)


def check_outputs(
    settings: Settings, inputs: Iterable[Path | None], **outputs: Path | None
) -> None:
    """Refuse an output that cannot be written, or that would replace another file of the run."""
    read = [*inputs, settings.config, settings.memory, settings.glossary]
    taken = [(path, "an input") for path in read if path]
    taken.append((settings.database_path, "the database"))
    for flag, path in outputs.items():
        if path is None:
            continue
        for other, role in taken:
            if _same_regular_file(path, other):
                raise InputError(f"--{flag} {path} would overwrite {role}. Name another file.")
        check_writable(path)
        taken.append((path, f"the file of --{flag}"))


def _same_regular_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.is_file() and one.samefile(other)
    return one.resolve() == other.resolve()


def open_output(out: Path | BinaryIO) -> contextlib.AbstractContextManager[BinaryIO]:
    """A path appears whole or not at all. A stream stays open."""
    return atomic_write(out) if isinstance(out, Path) else contextlib.nullcontext(out)


@contextlib.contextmanager
def optional_file(path: Path | None) -> Iterator[BinaryIO | None]:
    with atomic_write(path) if path else contextlib.nullcontext() as file:
        yield file


def with_details(
    segments: Iterable[Segment], details: BinaryIO | None, whose: Json | None = None
) -> Iterator[Segment]:
    """Pass the segments on, writing a JSON line for each. It begins with the fields of `whose`."""
    for segment in segments:
        if details:
            line = json.dumps((whose or {}) | segment.to_json(), ensure_ascii=False)
            details.write(line.translate(_LINE_BREAKS).encode() + b"\n")
        yield segment


# JSON allows these raw, but many readers would end the line there.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def finish(run: Run, summary: Path | None) -> None:
    """Write `--summary`, then fail the run if its verdict or `--strict` says so."""
    if summary:
        with atomic_write(summary) as file:
            file.write(json.dumps(run.summary(), ensure_ascii=False, indent=2).encode() + b"\n")
    if run.verdict:
        raise RunFailed(run.verdict)
    if run.settings.strict and run.flags:
        counts = ", ".join(f"{flag} {count}" for flag, count in run.flags.most_common())
        raise RunFailed(
            f"Segments were flagged ({counts}), and --strict is on. The output was written; "
            "--details FILE shows which segments."
        )
