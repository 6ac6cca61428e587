"""How a run tells others what it is doing: progress bars, or the Prefect UI."""

from contextvars import ContextVar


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
