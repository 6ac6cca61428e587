"""One run of a command: its database, cache, models and record."""

import contextlib
import secrets
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from ..core.errors import PivotmtError
from ..core.records import Json
from ..core.settings import Settings
from ..flows.tracking.run_summary import Flagged
from ..storage.database import Database, now
from ..storage.runs import Outputs, begin_run, end_run, record_window
from .cache import StageCache
from .flagged import worst
from .pinning import Models
from .runner import Runner
from .watchers import Watchers


class Run:
    """Creating it is quick, and starts neither a server nor a worker."""

    def __init__(self, command: str, settings: Settings) -> None:
        self.id = f"{now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        self.command = command
        self.settings = settings
        self.database = Database(settings.database_path)
        self.models = Models(self.database, settings.refresh_models)
        self.runner = _runner_for(settings)
        self.watchers = Watchers()
        self.note, self.log = self.watchers.note, self.watchers.log
        self.progress = self.watchers.progress
        self.cache = StageCache(self.database, self.id, self.runner, self.watchers, settings)
        self.flags: Counter[str] = Counter()
        self.worst: list[Flagged] = []
        self.verdict: str | None = None
        """Why the run counts as failed, though its output is worth writing."""
        self.extras: Json = {}
        """Further entries of the summary."""

    @contextlib.contextmanager
    def recorded(self, name: str, parameters: Json) -> Iterator[None]:
        """Enter the block in the table `runs`, with how it ended."""
        if self.settings.dry_run:
            yield
            return
        settings = self.settings.model_dump(mode="json") | parameters
        begin_run(self.database, self.id, self.command, name, settings)
        try:
            with contextlib.closing(self.runner):
                yield
            self.flush()
        except BaseException:
            with contextlib.suppress(PivotmtError):  # The first error is the one to tell.
                end_run(self.database, self.id, "failed", self.summary())
            raise
        end_run(self.database, self.id, "completed", self.summary())

    def flush(self, *outputs: Outputs) -> None:
        """End a window: record its outputs and the rows that it used, and forget them."""
        used = self.cache.end_window()
        if (used or outputs) and not self.settings.dry_run:
            record_window(self.database, self.id, used, *outputs)
            for each in outputs:
                self.flags.update(flag for segment in each.segments for flag in segment.flags)
                self.worst = worst(self.worst, each)

    def summary(self) -> Json:
        stages = {
            stage.name: asdict(count) | {"seconds": round(count.seconds, 3)}
            for stage, count in self.cache.counts.items()
        }
        counts = {"stages": stages, "hops": asdict(self.cache.hops), "flags": dict(self.flags)}
        return {"run": self.id, **counts, **self.extras}


def _runner_for(settings: Settings) -> Runner:
    if settings.runner == "local" and not settings.ray_address:
        return Runner(settings.retries)
    from ..tasks.ray_workers import RayRunner

    return RayRunner(settings)
