"""What a person sees: progress, notes, the closing summary and errors, without escape codes."""

import contextlib
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from ..core.errors import RunFailed
from ..core.records import Json
from ..pipeline import watchers
from ..pipeline.progress import Status

# In UTF-8: every control character but the tab and the ends of lines.
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)|\xc2[\x80-\x9f]")


def _defused(data: Any) -> Any:
    """Text or bytes that a terminal shows and does not obey."""
    if isinstance(data, str):
        return _defused(data.encode(errors="replace")).decode()
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}".encode(), data)


class _Console(Console):
    """Only rich's own styles and cursor movements get through."""

    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else Segment(_defused(segment.text), segment.style)


# Users' text and file names must never be read as rich's markup or emoji codes.
stderr = _Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
stdout = _Console(markup=False, emoji=False, highlight=False)


class _Output:
    """Standard output during a command, so that every `print` is defused and can fail clearly."""

    def __init__(self, stream: Any, defuse: bool) -> None:
        self._stream, self._defuse = stream, defuse

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property
    def buffer(self) -> "_Output":
        """Documents go here, and reach a pipe or a file byte for byte."""
        return _Output(self._stream.buffer, self._stream.isatty())

    @property
    def rich_proxied_file(self) -> "_Output":
        """Where rich writes, styles and all."""
        return _Output(self._stream, defuse=False)

    def write(self, data: Any) -> int:
        with self._failing_clearly():
            self._stream.write(_defused(data) if self._defuse else data)
        return len(data)

    def writelines(self, lines: Iterable[Any]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        with self._failing_clearly():
            self._stream.flush()

    @contextlib.contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Or Python would try again at exit, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if isinstance(error, BrokenPipeError):
                raise
            raise RunFailed(
                f"Cannot write to standard output: {error.strerror}. Send it elsewhere; what was "
                "computed is cached."
            ) from None


class _Bar(watchers.Watcher):
    """The whole run's bar, with the stage at work below it."""

    def __init__(self) -> None:
        self._live = Live(console=stderr, transient=True, redirect_stdout=False)

    def show(self, status: Status) -> None:
        # Results are printed between stages, and must not land inside the bar.
        if status.fraction >= 1 or (stdout.is_terminal and not status.stage):
            self.stop()
        elif stderr.is_terminal:
            bar = Table.grid(padding=(0, 1))
            figures = _joined(status.percent, status.time_left, status.rows)
            bar.add_row(ProgressBar(1, status.fraction, width=20), figures)
            self._live.update(Group(bar, _joined(status.where, status.stage)))
            self._live.start(refresh=True)

    def stop(self) -> None:
        self._live.stop()


def _joined(*parts: str) -> Text:
    return Text(" · ".join(filter(None, parts)), no_wrap=True, overflow="ellipsis")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(self.format(record), style="yellow" if record.levelno > logging.INFO else None)


@contextlib.contextmanager
def watching() -> Iterator[None]:
    """Show the progress and notes of any run inside the block, and guard standard output."""
    bar, notes, logger = _Bar(), _Notes(), logging.getLogger("pivotmt")
    token = watchers.terminal.set(bar)
    logger.addHandler(notes)
    logger.setLevel(logging.INFO)
    logger.propagate = False  # Prefect and COMET add root handlers, which would print it twice.
    output: Any = sys.stdout and _Output(sys.stdout, defuse=True)
    try:
        with contextlib.redirect_stdout(output):
            try:
                yield
            finally:
                print(end="", flush=True)
    finally:
        bar.stop()
        logger.propagate = True
        logger.removeHandler(notes)
        watchers.terminal.reset(token)


def show_error(message: str) -> None:
    stderr.print(f"Error: {message}", style="red")


def show_summary(summary: Json) -> None:
    """One line for each stage that had rows, and one for the flags."""
    for name, count in summary["stages"].items():
        parts = [
            f"{count[kind]:,} {word}"
            for kind, word in [
                ("computed", f"computed in {count['seconds']:.1f} s"),
                ("missing", "to compute"),
                ("cached", "cached"),
                ("failed", "failed"),
            ]
            if count[kind]
        ]
        if parts:
            stderr.print(f"{name}: {', '.join(parts)}", style="dim")
    is_estimate = any(count["missing"] for count in summary["stages"].values())
    if (hops := summary["hops"])["needed"]:
        each = (
            f" ({hops['needed'] / hops['sentences']:.1f} a sentence)" if hops["sentences"] else ""
        )
        needed = f"{'about ' * is_estimate}{hops['needed']:,}{each}"
        stderr.print(f"hops: {needed}, of which {hops['new']:,} new", style="dim")
    if (llm := summary.get("llm")) and llm["requests"]:
        verb = "would send" if is_estimate else "sent"
        tokens = f"{'about ' * is_estimate}{llm['tokens']:,} tokens"
        stderr.print(f"LLM: {verb} {llm['requests']:,} requests, {tokens}", style="dim")
    if summary["flags"]:
        counts = ", ".join(f"{flag} {count:,}" for flag, count in summary["flags"].items())
        stderr.print(f"Flagged segments: {counts}. --details FILE shows which.", style="yellow")
