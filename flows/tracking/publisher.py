"""A run's progress, log, artifacts and events, sent to Prefect from a thread of their own."""

import contextvars
import logging
import math
import re
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self, cast
from uuid import UUID

from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.filters import ArtifactFilter
from prefect.context import FlowRunContext
from prefect.events import emit_event
from prefect.logging import get_run_logger
from prefect.logging.handlers import APILogHandler
from prefect.utilities.urls import url_for

from ...core.evaluation import Selection
from ...evaluation.report.tables import selection_table
from ...formats.exports import as_markdown_text, to_markdown
from ...pipeline.progress import Status
from ...pipeline.run import Run
from ...pipeline.watchers import Watcher
from ...storage.written_files import printable
from .home import may_quote_text
from .report_links import report_artifact
from .run_summary import WITHHELD, counted, flags_artifact, run_artifacts, stages_artifact
from .server import why_unreachable

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

INTERVAL_SECONDS = 1.0
_CLOSE_SECONDS = 30.0
# Between two lines of progress in the log. The gap grows with the run, to keep a long one's short.
_LEAST_GAP_SECONDS, _MOST_GAP_SECONDS = 5.0, 300.0

logger = logging.getLogger("pivotmt")
# Warnings are printed where they arise. Prefect's own logger would print them a second time.
_page_only = logging.Logger("pivotmt")
_page_only.addHandler(APILogHandler())


class RunPage(NamedTuple):
    """What follows, for a run's page, from how the run was started."""

    keeps_name: bool
    worded: Callable[[str], str]
    """Gives a message with its options named as whoever started the run knows them."""


class _Card(NamedTuple):
    """An artifact. A number is a progress bar's percentage, and a text is Markdown."""

    data: float | str
    description: str


class Publisher(Watcher):
    """Enter it inside a flow run. The work never waits for it, and none of its faults is raised."""

    def __init__(self, run: Run, name: str, page: RunPage) -> None:
        context = FlowRunContext.get()
        assert context and context.flow_run
        self.flow_run = context.flow_run
        self.connected = True
        self._run, self._client = run, cast("SyncPrefectClient", context.client)
        self._with_text = may_quote_text(run.settings.artifact_text)
        self._logger, self._worded = get_run_logger(context), page.worded
        self._pending: deque[Callable[[], object]] = deque()
        self._status, self._flags_shown = Status(), (0, 0)
        self._began = self._next_line = time.monotonic()
        self._logged = self._status
        self._cards = {"progress": _Card(0.0, "Starting")}
        self._sent: dict[str, tuple[UUID, _Card]] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(
            target=contextvars.copy_context().run, args=[self._send_until_closed], daemon=True
        )
        if not page.keeps_name:
            self.flow_run.name = name
            self._pending.append(partial(self._client.set_flow_run_name, self.flow_run.id, name))
        if self.flow_run.deployment_id:
            self._pending.append(self._remove_earlier_cards)

    def __enter__(self) -> Self:
        run, settings = self._run, self._run.settings
        run.watchers.members.append(self)
        self._thread.start()
        if address := url_for(self.flow_run):
            self._logger.info("Its page is %s", address, extra={"send_to_api": False})
        self.log(f"Run {run.id}, in the database {run.database.path}.")
        if run.command in ("translate", "select"):
            strategy = f", strategy {settings.strategy}" if run.command == "translate" else ""
            self.log(f"Model {settings.model}{strategy}.")
        for note in run.watchers.notes:
            self.note(note)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        run, self._next_line = self._run, math.inf
        artifacts = run_artifacts(run.summary(), run.watchers.notes, self._with_text, self._worded)
        for key, artifact in artifacts.items():
            self.artifact(key, *artifact)
        self._show_flags()
        if "files" in artifacts:
            self.log(f"Files: {artifacts['files'].description}.")
        self.log(f"Rows: {artifacts['stages'].description}.")
        if run.flags:
            flagged = f"Flagged segments: {counted(run.flags)}."
            self.log(f"{flagged} The artifact `flags` lists the worst.", logging.WARNING)
        self._show_end(error)
        self._closing.set()
        self._thread.join(_CLOSE_SECONDS)
        if self._thread.is_alive():
            self.connected = False

    def show(self, status: Status) -> None:
        if status.rows != self._status.rows:
            self.artifact("stages", *stages_artifact(self._run.summary()))
        self._status = status
        self._show_progress(status.fraction, _headline(status), status.where, status.stage)
        self._show_flags()

    def log(self, message: str, level: int = logging.INFO) -> None:
        self._logger.log(level, "%s", printable(message))

    def note(self, message: str) -> None:
        text = self._worded(printable(message) if self._with_text else f"A warning. {WITHHELD}")
        _page_only.warning("%s", text, extra={"flow_run_id": str(self.flow_run.id)})

    def artifact(self, key: str, markdown: str, description: str = "") -> None:
        key = re.sub(r"[^a-z0-9]+", "-", key.lower())  # Prefect allows nothing else.
        self._cards[key] = _Card(printable(markdown), description)

    def selected(self, selection: Selection) -> None:
        self.artifact(f"selection-{selection.direction}", to_markdown([selection_table(selection)]))

    def report(self, verdict: str) -> None:
        self._pending.append(
            lambda: self.artifact("report", *report_artifact(self._client, self._run, verdict))
        )

    def event(self, name: str, payload: dict[str, object]) -> None:
        resource = {
            "prefect.resource.id": f"prefect.flow-run.{self.flow_run.id}",
            "prefect.resource.name": self.flow_run.name,
        }
        self._pending.append(partial(emit_event, name, resource, payload=payload))

    def _show_end(self, error: BaseException | None) -> None:
        if error is None:
            return self._show_progress(1.0, "Done")
        status, ending = self._status, self._run.status_after(error)
        headline = f"{ending.capitalize()} at {status.percent}"
        self._show_progress(status.fraction, headline, status.where)
        if ending != "failed":
            who = "Once resumed, it" if ending == "paused" else "The next run"
            self.log(f"{headline}. {who} goes on from what is cached.", logging.WARNING)

    def _log_progress(self) -> None:
        """The log is where a page opens, and what Prefect's UI refreshes on any server."""
        status, now = self._status, time.monotonic()
        if (status.stage or status.where) and status != self._logged and now >= self._next_line:
            gap = min(max((now - self._began) / 10, _LEAST_GAP_SECONDS), _MOST_GAP_SECONDS)
            self._logged, self._next_line = status, now + gap
            self.log(" · ".join(filter(None, [_headline(status), status.where, status.stage])))

    def _show_progress(self, fraction: float, *parts: str) -> None:
        """What moves comes first, since the card cuts the text off."""
        text = " · ".join(filter(None, [*parts, self._status.rows]))
        self._cards["progress"] = _Card(round(100 * fraction, 1), as_markdown_text(printable(text)))

    def _show_flags(self) -> None:
        """There is no card until something has been checked."""
        if (counts := (self._run.checked, self._run.flags.total())) != self._flags_shown:
            self._flags_shown = counts
            self.artifact("flags", *flags_artifact(self._run, self._with_text, self._worded))

    def _remove_earlier_cards(self) -> None:
        """A run that is resumed or retried begins again on the same page."""
        own = ArtifactFilter.model_validate({"flow_run_id": {"any_": [self.flow_run.id]}})
        for artifact in self._client.read_artifacts(artifact_filter=own):
            self._client.delete_artifact(artifact.id)

    def _send_until_closed(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(INTERVAL_SECONDS if self._sent else 0.0)
            self.connected = self.connected or not why_unreachable()
            if self.connected:
                self._log_progress()
            while self.connected and self._pending:
                self._attempt(self._pending[0])
                if self.connected:
                    self._pending.popleft()
            for key, card in self._cards.copy().items():
                if self.connected:
                    self._attempt(partial(self._send, key, card))

    def _attempt(self, send: Callable[[], object]) -> None:
        try:
            send()
        except Exception:
            logger.debug("Prefect did not take an update.", exc_info=True)
            self.connected = not why_unreachable()

    def _send(self, key: str, card: _Card) -> None:
        if key not in self._sent:
            kind = "markdown" if isinstance(card.data, str) else "progress"
            new = ArtifactCreate(key=key, type=kind, flow_run_id=self.flow_run.id, **card._asdict())
            self._sent[key] = self._client.create_artifact(new).id, card
        elif self._sent[key][1] != card:
            self._client.update_artifact(self._sent[key][0], ArtifactUpdate(**card._asdict()))
            self._sent[key] = self._sent[key][0], card


def _headline(status: Status) -> str:
    return ", ".join(filter(None, [status.percent, status.time_left]))
