"""A run's progress, log, artifacts and events, sent to Prefect from a thread of their own."""

import contextvars
import logging
import re
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self, cast
from uuid import UUID

from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.context import FlowRunContext
from prefect.events import emit_event
from prefect.logging import get_run_logger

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

logger = logging.getLogger("pivotmt")


class _Card(NamedTuple):
    """An artifact. A number is a progress bar's percentage, and a text is Markdown."""

    data: float | str
    description: str


class Publisher(Watcher):
    """Enter it inside a flow run. The work never waits for it, and none of its faults is raised."""

    def __init__(self, run: Run, name: str) -> None:
        context = FlowRunContext.get()
        assert context and context.flow_run
        self.flow_run = context.flow_run
        self.connected = True
        self._run, self._client = run, cast("SyncPrefectClient", context.client)
        self._with_text = may_quote_text(run.settings.artifact_text)
        self._logger = get_run_logger(context)
        self._pending: deque[Callable[[], object]] = deque()
        self._status, self._flags_shown = Status(), 0
        self._cards = {"progress": _Card(0.0, "Starting")}
        self._sent: dict[str, tuple[UUID, _Card]] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(
            target=contextvars.copy_context().run, args=[self._send_until_closed], daemon=True
        )
        if name != self.flow_run.name:  # The run began under a plainer one.
            self.flow_run.name = name
            self._pending.append(partial(self._client.set_flow_run_name, self.flow_run.id, name))

    def __enter__(self) -> Self:
        run, settings = self._run, self._run.settings
        run.watchers.members.append(self)
        self._thread.start()
        self.log(f"Run {run.id}, in the database {run.database.path}.")
        if run.command in ("translate", "select"):
            strategy = f", strategy {settings.strategy}" if run.command == "translate" else ""
            self.log(f"Model {settings.model}{strategy}.")
        for note in run.watchers.notes:
            self.note(note)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        run = self._run
        artifacts = run_artifacts(run.summary(), run.watchers.notes, self._with_text)
        for key, artifact in artifacts.items():
            self.artifact(key, *artifact)
        self._show_flags()
        if "files" in artifacts:
            self.log(f"Files: {artifacts['files'].description}.")
        self.log(f"Rows: {artifacts['stages'].description}.")
        if run.flags:
            flagged = f"Flagged segments: {counted(run.flags)}."
            self.log(f"{flagged} The artifact `flags` lists the worst.", logging.WARNING)
        self._show_end(error_type)
        self._closing.set()
        self._thread.join(_CLOSE_SECONDS)
        if self._thread.is_alive():
            self.connected = False

    def show(self, status: Status) -> None:
        if status.rows != self._status.rows:
            self.artifact("stages", *stages_artifact(self._run.summary()))
        self._status = status
        headline = ", ".join(filter(None, [status.percent, status.time_left]))
        self._show_progress(status.fraction, headline, status.where, status.stage)
        if self._run.flags.total() != self._flags_shown:
            self._show_flags()

    def log(self, message: str, level: int = logging.INFO) -> None:
        self._logger.log(level, "%s", printable(message))

    def note(self, message: str) -> None:
        self.log(message if self._with_text else f"A warning. {WITHHELD}", logging.WARNING)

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

    def _show_end(self, error_type: type[BaseException] | None) -> None:
        status = self._status
        if error_type is None:
            self._show_progress(1.0, "Done")
        elif issubclass(error_type, Exception):
            self._show_progress(status.fraction, f"Failed at {status.percent}", status.where)
        else:
            cancelled = f"Cancelled at {status.percent}"
            self._show_progress(status.fraction, cancelled, status.where)
            self.log(f"{cancelled}. The next run goes on from what is cached.", logging.WARNING)

    def _show_progress(self, fraction: float, *parts: str) -> None:
        """What moves comes first, since the card cuts the text off."""
        text = " · ".join(filter(None, [*parts, self._status.rows]))
        self._cards["progress"] = _Card(round(100 * fraction, 1), as_markdown_text(printable(text)))

    def _show_flags(self) -> None:
        run = self._run
        self._flags_shown = run.flags.total()
        self.artifact("flags", *flags_artifact(run.flags, run.worst, self._with_text))

    def _send_until_closed(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(INTERVAL_SECONDS if self._sent else 0.0)
            self.connected = self.connected or not why_unreachable()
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
