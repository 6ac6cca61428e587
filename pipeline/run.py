"""One run of a command: a workspace whose work is recorded in the database."""

import contextlib
from collections.abc import Callable, Iterator

from ..core.errors import PivotmtError
from ..core.records import Json
from ..core.settings import Settings
from ..storage.runs import Outputs, begin_run, end_run, record_window
from .flagged import Flagged, worst
from .runner import Runner
from .workspace import Workspace


class Run(Workspace):
    def __init__(self, command: str, settings: Settings, runner: Runner | None = None) -> None:
        super().__init__(command, settings, runner)
        self.worst: list[Flagged] = []
        self.checked = 0
        """The segments that are done, and whose flags have been counted."""

    @contextlib.contextmanager
    def recorded(self, name: str, parameters: Json) -> Iterator[None]:
        """Enter the block in the table `runs`, with how it ended. A command's checks come first.

        `name` is like `translate news.txt deu→fra`. `parameters` are paths and names, never text.
        """
        if self.settings.dry_run:
            yield
            return
        settings = self.settings.model_dump(mode="json") | parameters
        begin_run(self.database, self.id, self.command, name, settings)
        try:
            with contextlib.closing(self.runner):
                yield
            self.end_window()
        except BaseException as error:
            with contextlib.suppress(PivotmtError):  # The first error is the one to tell.
                end_run(self.database, self.id, self.status_after(error), self.summary())
            raise
        end_run(self.database, self.id, "completed", self.summary())

    def status_after(self, error: BaseException) -> str:
        """What the table `runs` says of a run that this ended. Ctrl-C and signals are no faults."""
        return "failed" if isinstance(error, Exception) else "cancelled"

    def end_window(self, *outputs: Outputs) -> None:
        """A run also records the outputs, and which rows led to them."""
        used = self.cache.used_rows()
        if (used or outputs) and not self.settings.dry_run:
            record_window(self.database, self.id, used, *outputs)
            for each in outputs:
                self.worst = worst(self.worst, each)
                self.checked += len(each.segments)
        super().end_window(*outputs)


NewRun = Callable[[str, Settings], Run]
"""Makes a command's run. Whoever calls the command decides here whether Prefect follows it."""
