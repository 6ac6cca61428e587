"""What a person sees on stderr: progress bars, notes, the closing summary and errors."""

import contextlib
import logging
from collections.abc import Iterator

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ..core.records import Json
from ..runtime import watchers
from ..runtime.progress import Status

# Users' text and file names must never be read as rich's markup or emoji codes.
stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
stdout = Console(markup=False, emoji=False, highlight=False)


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
            figures = _joined(f"{int(100 * status.fraction)}%", status.time_left, status.rows)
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
    """Show the progress and notes of any run inside the block."""
    bar, notes, logger = _Bar(), _Notes(), logging.getLogger("pivotmt")
    token = watchers.terminal.set(bar)
    logger.addHandler(notes)
    logger.setLevel(logging.INFO)
    logger.propagate = False  # Prefect and COMET add root handlers, which would print it twice.
    try:
        yield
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
    if (llm := summary.get("llm")) and llm["requests"]:
        is_estimate = any(count["missing"] for count in summary["stages"].values())
        verb = "would send" if is_estimate else "sent"
        tokens = f"{'about ' * is_estimate}{llm['tokens']:,} tokens"
        stderr.print(f"LLM: {verb} {llm['requests']:,} requests, {tokens}", style="dim")
    if summary["flags"]:
        counts = ", ".join(f"{flag} {count:,}" for flag, count in summary["flags"].items())
        stderr.print(f"Flagged segments: {counts}. --details FILE shows which.", style="yellow")
