"""What a person sees on stderr: progress bars, notes, the closing summary and errors."""

import contextlib
import logging
from collections.abc import Iterator

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TextColumn,
    TimeRemainingColumn,
)

from ..core.records import Json
from ..runtime import watchers

# Users' text and file names must never be read as rich's markup or emoji codes.
stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
stdout = Console(markup=False, emoji=False, highlight=False)


class _Bars(watchers.Watcher):
    """A bar for the whole job and one for the stage at work, shown only while a stage computes."""

    def __init__(self) -> None:
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=stderr,
            transient=True,
            redirect_stdout=False,
            speed_estimate_period=3600,  # A large model's chunk outlasts the default of 30 s.
            disable=not stderr.is_terminal,
        )
        self._bars: dict[str, TaskID] = {}

    def overall(self, label: str, done: int, total: int) -> None:
        self._update("overall", label, done, total)
        # Results are printed between windows, and must not land inside the bars.
        if done >= total or stdout.is_terminal:
            self.stop()

    def stage(self, label: str, done: int, total: int) -> None:
        self._update("stage", label, done, total)
        if done >= total:
            self.stop()

    def stop(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()

    def _update(self, bar: str, label: str, done: int, total: int) -> None:
        if bar not in self._bars:
            self._bars[bar] = self._progress.add_task(label, total=total)
        elif done == 0:
            self._progress.reset(self._bars[bar], total=total)
        self._progress.update(self._bars[bar], description=label, completed=done, total=total)
        self._progress.start()


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(self.format(record), style="yellow" if record.levelno > logging.INFO else None)


@contextlib.contextmanager
def watching() -> Iterator[None]:
    """Show the progress and notes of any run inside the block."""
    bars, notes, logger = _Bars(), _Notes(), logging.getLogger("pivotmt")
    token = watchers.terminal.set(bars)
    logger.addHandler(notes)
    logger.setLevel(logging.INFO)
    logger.propagate = False  # Prefect and COMET add root handlers, which would print it twice.
    try:
        yield
    finally:
        bars.stop()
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
    if (llm := summary.get("llm")) and llm["requests"]:
        is_estimate = any(count["missing"] for count in summary["stages"].values())
        verb = "would send" if is_estimate else "sent"
        tokens = f"{'about ' * is_estimate}{llm['tokens']:,} tokens"
        stderr.print(f"LLM: {verb} {llm['requests']:,} requests, {tokens}", style="dim")
    if summary["flags"]:
        counts = ", ".join(f"{flag} {count:,}" for flag, count in summary["flags"].items())
        stderr.print(f"Flagged segments: {counts}. --details FILE shows which.", style="yellow")
