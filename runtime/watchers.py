"""How a run tells others what it is doing: progress bars, or the Prefect UI."""

import logging
from contextvars import ContextVar

logger = logging.getLogger("pivotmt")


class Watcher:
    """Override what is of interest."""

    def overall(self, label: str, done: int, total: int) -> None:
        """Progress through the whole job, in segments or steps."""

    def stage(self, label: str, done: int, total: int) -> None:
        """Progress through the rows that one stage has to compute."""

    def artifact(self, key: str, markdown: str) -> None:
        """A table or text worth keeping with the run."""

    def event(self, name: str, payload: dict[str, object]) -> None:
        """Something that an automation may react to, such as `pivotmt.regression`."""


# The command line sets this, so that the public functions need no parameter for it.
terminal: ContextVar[Watcher | None] = ContextVar("terminal", default=None)


class Watchers(Watcher):
    """All who watch one run."""

    def __init__(self) -> None:
        self.members = [watcher] if (watcher := terminal.get()) else []
        self.notes: list[str] = []

    def note(self, message: str) -> None:
        """Warn the user, once per run."""
        if message not in self.notes:
            self.notes.append(message)
            logger.warning(message)

    def overall(self, label: str, done: int, total: int) -> None:
        for watcher in self.members:
            watcher.overall(label, done, total)

    def stage(self, label: str, done: int, total: int) -> None:
        for watcher in self.members:
            watcher.stage(label, done, total)

    def artifact(self, key: str, markdown: str) -> None:
        for watcher in self.members:
            watcher.artifact(key, markdown)

    def event(self, name: str, payload: dict[str, object]) -> None:
        for watcher in self.members:
            watcher.event(name, payload)
