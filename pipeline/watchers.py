"""How a run tells others what it is doing: the terminal, or the Prefect UI."""

import logging
from contextvars import ContextVar

from ..core.evaluation import Selection
from .progress import Progress, Status

logger = logging.getLogger("pivotmt")


class Watcher:
    """Override what is of interest."""

    def show(self, status: Status) -> None:
        """The run has moved on."""

    def log(self, message: str, level: int = logging.INFO) -> None:
        """A line for the run's log in Prefect."""

    def note(self, message: str) -> None:
        """A warning, which unlike a line of the log may quote the user's text."""

    def artifact(self, key: str, markdown: str, description: str = "") -> None:
        """A table or text worth keeping with the run."""

    def selected(self, selection: Selection) -> None:
        """A direction's paths have been ranked."""

    def report(self, verdict: str) -> None:
        """The run's results are stored, so its report can be drawn."""

    def event(self, name: str, payload: dict[str, object]) -> None:
        """Something that an automation may react to, such as `pivotmt.regression`."""


# The command line sets this, so that the public functions need no parameter for it.
terminal: ContextVar[Watcher | None] = ContextVar("terminal", default=None)


class Watchers(Watcher):
    """All who watch one run."""

    def __init__(self, notes: list[str] | None = None) -> None:
        """`notes` are the warnings that were given already, and are not to be repeated."""
        self.members = [watcher] if (watcher := terminal.get()) else []
        self.notes = [] if notes is None else notes
        self.may_quote = True
        """Whether a warning may give a fault's own message, which can hold the user's text."""
        self.progress = Progress(self.show)

    def note(self, message: str) -> None:
        """Warn the user, once per run."""
        if message not in self.notes:
            self.notes.append(message)
            logger.warning(message)
            for watcher in self.members:
                watcher.note(message)

    def show(self, status: Status) -> None:
        for watcher in self.members:
            watcher.show(status)

    def log(self, message: str, level: int = logging.INFO) -> None:
        for watcher in self.members:
            watcher.log(message, level)

    def artifact(self, key: str, markdown: str, description: str = "") -> None:
        for watcher in self.members:
            watcher.artifact(key, markdown, description)

    def selected(self, selection: Selection) -> None:
        for watcher in self.members:
            watcher.selected(selection)

    def report(self, verdict: str) -> None:
        for watcher in self.members:
            watcher.report(verdict)

    def event(self, name: str, payload: dict[str, object]) -> None:
        for watcher in self.members:
            watcher.event(name, payload)
