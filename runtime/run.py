"""One run of a command: its database, models, counts and record."""

import contextlib
import logging
import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import TypeVar

from ..core.errors import PivotmtError
from ..core.recipes import Recipe, Runtime
from ..core.records import Failure, Json, Row
from ..core.settings import Settings
from ..core.settings.load import revise
from ..core.stages import STAGES, Stage
from ..storage.database import Database, now
from ..storage.runs import Outputs, begin_run, end_run, record_window
from . import watchers
from .cache import Plan, cached
from .models import Models
from .runner import runner_for

Result = TypeVar("Result")

logger = logging.getLogger("pivotmt")


@dataclass
class StageCount:
    """What this run did in a stage, in rows. Only a dry run leaves rows `missing`."""

    computed: int = 0
    cached: int = 0
    seconds: float = 0.0
    failed: int = 0
    missing: int = 0


def runtime_of(settings: Settings) -> Runtime:
    return Runtime(device=settings.device, batch_size=settings.batch_size, threads=settings.threads)


class Run:
    """Create it, check the inputs against it, and only then `execute` the long work."""

    def __init__(self, command: str, settings: Settings) -> None:
        self.id = f"{now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        self.command = command
        self.settings = settings
        self.runtime = runtime_of(settings)
        self.database = Database(settings.database_path)
        self.models = Models(self.database, settings.refresh_models)
        self.runner = runner_for(settings)
        self.watchers = [watcher] if (watcher := watchers.terminal.get()) else []
        self.counts = {stage: StageCount() for stage in STAGES}
        self.flags: Counter[str] = Counter()
        self.notes: list[str] = []
        self.silent = False
        self.first_failure: Failure | None = None
        self.verdict: str | None = None
        """Why the run counts as failed, though its output is worth writing."""
        self.extras: Json = {}
        """Further entries of the summary."""
        self.seconds_used: dict[Stage, float] = dict.fromkeys(STAGES, 0.0)
        """What the rows used so far took when they were computed, by this run or an earlier one."""
        self.tokens_used: dict[Stage, int] = dict.fromkeys(STAGES, 0)
        self.window: dict[Stage, dict[bytes, Row]] = {stage: {} for stage in STAGES}
        """The rows met since the last `flush`."""

    def execute(
        self,
        name: str,
        body: Callable[[], Result],
        parameters: Json | None = None,
        warm_up: Callable[[], None] | None = None,
    ) -> Result:
        """Run `body` as a Prefect flow, unless tracking is off, and record the run.

        `parameters` are shown in the UI: paths and names, never text. `warm_up` is worth doing
        while a server starts.
        """
        if self.settings.dry_run:
            return body()
        parameters = parameters or {}

        def recorded() -> Result:
            shown = self.settings.model_dump(mode="json") | parameters
            begin_run(self.database, self.id, self.command, name, shown)
            try:
                result = body()
                self.flush()
            except BaseException:
                with contextlib.suppress(PivotmtError):  # The first error is the one to tell.
                    end_run(self.database, self.id, "failed", self.summary())
                raise
            end_run(self.database, self.id, "completed", self.summary())
            return result

        with contextlib.closing(self.runner):
            if not self.settings.tracking:
                return recorded()
            from .tracking import run_tracked

            return run_tracked(self, name, recorded, parameters, warm_up)

    def rehearsal(self) -> "Run":
        """A silent dry run with the same models, to find out what this one will have to compute."""
        rehearsal = Run(self.command, revise(self.settings, dry_run=True))
        rehearsal.models, rehearsal.watchers, rehearsal.silent = self.models, [], True
        return rehearsal

    def cached(
        self, stage: Stage, recipe: Recipe, inputs: Sequence[Json], plan: Plan | None = None
    ) -> list[Row]:
        return cached(self, stage, recipe, inputs, plan or Plan())

    def use(self, stage: Stage, key: bytes, output: Json, seconds: float) -> None:
        self.window[stage][key] = output
        self.seconds_used[stage] += seconds
        self.tokens_used[stage] += output.get("tokens") or 0

    def fail(self, stage: Stage, key: bytes, failure: Failure) -> None:
        self.window[stage][key] = failure
        self.counts[stage].failed += 1
        if self.counts[stage].failed == 1:
            self.note(f"A row of {stage.name} failed: {failure.reason}")
        self.first_failure = self.first_failure or failure

    def flush(self, outputs: Outputs | None = None) -> None:
        """End a window: record its outputs and the rows that it used, and forget them."""
        used = [
            (stage.table, key)
            for stage, rows in self.window.items()
            for key, row in rows.items()
            if not isinstance(row, Failure)
        ]
        if (used or outputs) and not self.settings.dry_run:
            record_window(self.database, self.id, used, outputs)
            if outputs:
                self.flags.update(flag for segment in outputs.segments for flag in segment.flags)
        for rows in self.window.values():
            rows.clear()

    def summary(self) -> Json:
        stages = {
            stage.name: asdict(count) | {"seconds": round(count.seconds, 3)}
            for stage, count in self.counts.items()
        }
        return {"run": self.id, "stages": stages, "flags": dict(self.flags), **self.extras}

    def note(self, message: str) -> None:
        """Warn the user, once per run."""
        if message not in self.notes and not self.silent:
            self.notes.append(message)
            logger.warning(message)

    def report_overall(self, label: str, done: int, total: int) -> None:
        for watcher in self.watchers:
            watcher.overall(label, done, total)

    def report_stage(self, label: str, done: int, total: int) -> None:
        for watcher in self.watchers:
            watcher.stage(label, done, total)

    def artifact(self, key: str, markdown: str) -> None:
        for watcher in self.watchers:
            watcher.artifact(key, markdown)

    def event(self, name: str, payload: Json) -> None:
        for watcher in self.watchers:
            watcher.event(name, payload)
