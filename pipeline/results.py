"""What a translating command gives back, and the files that it writes beside its output."""

import contextlib
import io
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast

from ..core.arguments import check_path, is_path, wrong_type
from ..core.errors import InputError, RunFailed
from ..core.records import Json, Segment
from ..core.settings import Settings
from ..formats import check_output_name
from ..storage.atomic import check_writable
from ..storage.user_files import Protected, write_user_file
from ..storage.written_files import ABOUT_A_RUN
from .run import Run
from .workspace import Workspace

PathLike = str | Path
_FORMAT_OF_FLAG = {"details": "jsonl", "summary": "json"}


@dataclass(frozen=True)
class Translation:
    """The result of `translate` or `combine`."""

    summary: Json
    """What `--summary` writes."""
    segments: list[Segment] = field(default_factory=list)
    """Empty when the output went to `out`, so that memory does not grow with the file."""
    targets: dict[str, "Translation"] = field(default_factory=dict)
    """From `translate`: each target's own result, by its code as typed."""
    document: str | None = None
    """The whole translated file, if the input was one. Of a Word file, only the words."""

    @property
    def texts(self) -> list[str]:
        """A translation for each item of a list, or each segment of a text or file."""
        if len(self.targets) > 1:
            first = next(iter(self.targets))
            raise InputError(f"There are several targets. Choose one, as in .targets[{first!r}].")
        return [segment.translation for segment in self.segments]

    @property
    def text(self) -> str:
        """What `out` would have got for a file. For text or a list, the segments, one a line."""
        return "\n".join(self.texts) if self.document is None else self.document


def as_path(value: PathLike | None, name: str = "path") -> Path | None:
    return None if value is None else check_path(value, name)


def as_destination(out: PathLike | BinaryIO | None) -> Path | BinaryIO | None:
    if out is None or is_path(out):
        return as_path(cast(PathLike | None, out), "out")
    if isinstance(out, io.TextIOBase) or not hasattr(out, "write"):
        raise wrong_type("out", "a path or a binary stream", out)
    return cast(BinaryIO, out)


def protected_files(settings: Settings, inputs: Iterable[Path | None]) -> Protected:
    """A run's `inputs`, its database, and each file that a setting names."""
    protected, database = Protected(), settings.database_path
    protected.add([database, Path(f"{database.resolve()}.wal")], "the database")
    protected.add(inputs, "an input")
    for name, about in settings.about().items():
        value = getattr(settings, name)
        for one in value if isinstance(value, tuple) else [value]:
            if isinstance(one, Path):
                protected.add([one], "an input")
            elif about.file and one:
                file = Path(re.sub(r"(?<=\.py):\w+$", "", one)).expanduser()
                protected.add([file] if os.path.isfile(file) else [], "an input")
    return protected


def check_outputs(
    settings: Settings, inputs: Iterable[Path | None], **outputs: Path | list[Path] | None
) -> None:
    """Refuse an output that cannot be written, or that would replace another file of the run."""
    protected = protected_files(settings, inputs)
    for flag, paths in outputs.items():
        for path in [paths] if isinstance(paths, Path) else paths or []:
            protected.check(path, flag)
            check_writable(path)
            if flag in _FORMAT_OF_FLAG:
                check_output_name(path, _FORMAT_OF_FLAG[flag], flag)
            protected.add([path], f"the file of --{flag}")


def optional_file(
    run: Run, path: Path | None
) -> contextlib.AbstractContextManager[BinaryIO | None]:
    """The file of `--details`, if one was asked for and this is no dry run."""
    if path is None or run.settings.dry_run:
        return contextlib.nullcontext()
    return write_user_file(run.database, path, run.note, ABOUT_A_RUN)


def open_output(run: Run, out: Path | BinaryIO) -> contextlib.AbstractContextManager[BinaryIO]:
    """A path appears whole or not at all. A stream stays open."""
    if isinstance(out, Path):
        return write_user_file(run.database, out, run.note)
    return contextlib.nullcontext(out)


def write_details(details: BinaryIO | None, segment: Segment, whose: Json | None = None) -> None:
    """Write a segment's JSON line, which begins with the fields of `whose`."""
    if details:
        line = json.dumps((whose or {}) | segment.to_json(), ensure_ascii=False)
        details.write(line.translate(_LINE_BREAKS).encode() + b"\n")


# JSON allows these raw, but many readers would end the line there.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def finish(run: Run, summary: Path | None) -> None:
    """Write `--summary`, then fail the run if its verdict or `--strict` says so."""
    if summary:
        with write_user_file(run.database, summary, run.note, ABOUT_A_RUN) as file:
            file.write(json.dumps(run.summary(), ensure_ascii=False, indent=2).encode() + b"\n")
    raise_if_failed(run)


def raise_if_failed(workspace: Workspace) -> None:
    if workspace.verdict:
        raise RunFailed(workspace.verdict)
    if workspace.settings.strict and workspace.flags:
        counts = ", ".join(f"{flag} {count}" for flag, count in workspace.flags.most_common())
        raise RunFailed(
            f"Segments were flagged ({counts}), and --strict is on. The output was written; "
            "--details FILE shows which segments."
        )
