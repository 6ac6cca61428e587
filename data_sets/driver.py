"""Handing out the units that are due, and telling how far they are."""

import contextvars
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import NamedTuple

from ..core.errors import PivotmtError
from ..core.records import Json
from ..core.stages import GENERATE
from ..formats.shards.reading import Damaged
from ..pipeline.run import Run
from ..pipeline.runner import Result
from ..pipeline.translator import Translator
from ..storage.marks import Mark, Tally
from ..storage.written_files import printable
from .division import Unit
from .unit import OnSegment, Output, do_unit
from .worker import Report, Setup

_SECONDS_BETWEEN_NEWS = 1.0


class Job(NamedTuple):
    unit: Unit
    outputs: list[Output]
    """Those that are not finished."""


class Driver:
    def __init__(self, run: Run, translator: Translator, source: str) -> None:
        self._run, self._translator, self._source = run, translator, source
        self._began, self._done, self._tally = time.monotonic(), 0, Tally()
        self.failed: list[str] = []
        """The names of the units that could not be done."""

    def do(
        self, jobs: Sequence[Job], on_segment: OnSegment | None
    ) -> Iterator[tuple[Job, list[Mark]]]:
        """Each job that ends well. One that fails is named, and the others go on."""
        run, self._began = self._run, time.monotonic()
        is_here = run.runner.workers.are_local or run.settings.dry_run
        for job, marks in self._here(jobs, on_segment) if is_here else self._on_workers(jobs):
            if isinstance(marks, Exception):
                self._fail(job.unit, marks)
            else:
                self._done += 1
                self._tally = sum((mark.tally for mark in marks), self._tally)
                yield job, marks
            self._show(len(jobs))

    def news(self) -> Json:
        seconds = max(time.monotonic() - self._began, 1e-9)
        return {
            "units_done": self._done,
            "units_failed": len(self.failed),
            "rows_done": self._tally.rows,
            "rows_a_second": round(self._tally.rows / seconds, 1),
            "lost_workers": self._run.runner.workers.lost,
        }

    def _here(
        self, jobs: Sequence[Job], on_segment: OnSegment | None
    ) -> Iterator[tuple[Job, list[Mark] | Exception]]:
        total = sum(job.unit.range.length for job in jobs)
        for number, job in enumerate(jobs, 1):
            work = partial(do_unit, self._translator, self._source, *job, on_segment)
            label = f"unit {number:,} of {len(jobs):,}, {self._headline()}"
            with self._run.progress.part(job.unit.range.length, total, label):
                outcome = self._attempt(job.unit, work)
            yield job, outcome

    def _on_workers(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, list[Mark] | Exception]]:
        """As many units are in flight as there are workers, each awaited by a thread."""
        run, waiting, flying = self._run, deque(jobs), 0
        workers, setup = run.runner.workers, Setup.of(self._translator, self._source)
        landed: SimpleQueue[tuple[Job, Report | BaseException]] = SimpleQueue()

        def fly(job: Job) -> None:
            try:
                landed.put(
                    (job, self._attempt(job.unit, partial(workers.run, partial(setup.do, *job))))
                )
            except BaseException as error:
                landed.put((job, error))

        with run.progress.stage(GENERATE, "units", 0, len(jobs)) as advance:
            while waiting or flying:
                for _ in range(min(workers.slots - flying, len(waiting))):
                    context, flying = contextvars.copy_context(), flying + 1
                    # A daemon, so that Ctrl-C need not wait for a unit.
                    Thread(target=context.run, args=(fly, waiting.popleft()), daemon=True).start()
                run.progress.reach(len(jobs) - len(waiting) - flying, len(jobs), self._headline())
                try:
                    job, outcome = landed.get(timeout=_SECONDS_BETWEEN_NEWS)
                except Empty:
                    self._show(len(jobs))
                    continue
                flying -= 1
                if isinstance(outcome, Report):
                    self._count(outcome)
                    yield job, outcome.marks
                elif isinstance(outcome, Exception) and not _ends_the_run(outcome):
                    yield job, outcome
                else:
                    raise outcome
                advance(1)

    def _attempt(self, unit: Unit, work: Callable[[], Result]) -> Result | Exception:
        try:
            return self._run.runner.call("unit", printable(unit.name), work)
        except Exception as error:
            if _ends_the_run(error):
                raise
            return error

    def _fail(self, unit: Unit, error: Exception) -> None:
        reason = str(error).partition("\n")[0]
        reason = reason if isinstance(error, Damaged) else f"{type(error).__name__}: {reason}"
        self.failed.append(unit.name)
        self._run.note(printable(f"{unit.shard.place} was not translated. {reason}"))

    def _count(self, report: Report) -> None:
        """Add a worker's counts to the run's own."""
        run, summary = self._run, report.summary
        stages = [(own, summary["stages"][stage.name]) for stage, own in run.cache.counts.items()]
        for own, more in [
            *stages,
            (run.cache.hops, summary["hops"]),
            (run.llms.usage, summary["llm"]),
        ]:
            vars(own).update({name: getattr(own, name) + count for name, count in more.items()})
        if run.llms.usage.requests:
            run.extras["llm"] = asdict(run.llms.usage)
        run.flags.update(summary["flags"])
        for note in report.notes:
            run.note(note)

    def _headline(self) -> str:
        news = self.news()
        parts = [f"{news['rows_done']:,} rows done", f"{news['rows_a_second']:,.0f} a second"]
        parts += [f"{self._tally.flagged_rows:,} flagged"] if self._tally.flagged_rows else []
        parts += [f"workers lost: {news['lost_workers']}"] if news["lost_workers"] else []
        return ", ".join(parts)

    def _show(self, due: int) -> None:
        news = self.news()
        figures = {
            "Units done": f"{self._done:,} of {due:,}",
            "Units failed": f"{len(self.failed):,}",
            "Rows done": f"{news['rows_done']:,}",
            "Rows a second": f"{news['rows_a_second']:,}",
            "Flagged rows": f"{self._tally.flagged_rows:,}",
            "Bad rows": f"{self._tally.bad_rows:,}",
            "Lost workers": f"{news['lost_workers']:,}",
        }
        lines = (f"- {name}: **{figure}**" for name, figure in figures.items())
        self._run.watchers.artifact("units", "\n".join(lines), f"{figures['Units done']} units")


def _ends_the_run(error: Exception) -> bool:
    """An error for the user would meet every other unit too, unless it is about this shard."""
    return isinstance(error, PivotmtError) and not isinstance(error, Damaged)
