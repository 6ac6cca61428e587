"""A run's progress, artifacts and events, sent to Prefect from a thread of their own."""

import contextvars
import logging
import re
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Self, cast
from uuid import UUID

from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.context import FlowRunContext
from prefect.events import emit_event
from prefect.logging import get_run_logger

from ...report.run_summary import run_artifacts
from ..progress import Status
from ..run import Run
from ..watchers import Watcher
from .server import why_unreachable

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

_INTERVAL_SECONDS = 2.0
_CLOSE_SECONDS = 30.0

logger = logging.getLogger("pivotmt")


class Publisher(Watcher):
    """Enter it inside a flow run. The work never waits for it, and none of its faults is raised."""

    def __init__(self, run: Run, name: str) -> None:
        context = FlowRunContext.get()
        assert context and context.flow_run
        self.flow_run = context.flow_run
        self.connected = True
        self._run, self._client = run, cast("SyncPrefectClient", context.client)
        self._pending: deque[Callable[[], object]] = deque()
        self._percent, self._overall, self._stage = 0.0, "", ""
        self._progress_id: UUID | None = None
        self._progress_sent: tuple[float, str] | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(
            target=contextvars.copy_context().run, args=[self._send_until_closed], daemon=True
        )
        if name != self.flow_run.name:  # A deployment's run began under a plainer one.
            self.flow_run.name = name
            self._pending.append(partial(self._client.set_flow_run_name, self.flow_run.id, name))

    def __enter__(self) -> Self:
        self._run.watchers.members.append(self)
        self._run.runner.is_tracked = lambda: self.connected
        self._thread.start()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        for note in self._run.watchers.notes:
            get_run_logger().warning("%s", note)
        for key, markdown in run_artifacts(self._run.summary(), self._run.watchers.notes).items():
            self.artifact(key, markdown)
        if error_type is None:
            self._percent = 100.0
        self._closing.set()
        self._thread.join(_CLOSE_SECONDS)
        if self._thread.is_alive():
            self.connected = False

    def show(self, status: Status) -> None:
        self._percent = 100 * status.fraction
        self._overall, self._stage = status.time_left, status.rows

    def artifact(self, key: str, markdown: str) -> None:
        self._pending.append(partial(self._create, key, "markdown", markdown))

    def event(self, name: str, payload: dict[str, object]) -> None:
        resource = {
            "prefect.resource.id": f"prefect.flow-run.{self.flow_run.id}",
            "prefect.resource.name": self.flow_run.name,
        }
        self._pending.append(partial(emit_event, name, resource, payload=payload))

    def _create(self, key: str, kind: str, data: Any, description: str | None = None) -> UUID:
        artifact = ArtifactCreate(
            key=re.sub(r"[^a-z0-9]+", "-", key.lower()),  # Prefect allows nothing else.
            type=kind,
            data=data,
            description=description,
            flow_run_id=self.flow_run.id,
        )
        return self._client.create_artifact(artifact).id

    def _send_until_closed(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(_INTERVAL_SECONDS if self._progress_id else 0.2)
            self.connected = self.connected or not why_unreachable()
            if self.connected:
                self._attempt(self._send_progress)
            while self.connected and self._pending:
                self._attempt(self._pending[0])
                if self.connected:
                    self._pending.popleft()

    def _attempt(self, send: Callable[[], object]) -> None:
        try:
            send()
        except Exception:
            logger.debug("Prefect did not take an update.", exc_info=True)
            self.connected = not why_unreachable()

    def _send_progress(self) -> None:
        percent, text = self._percent, " · ".join(filter(None, [self._overall, self._stage]))
        if self._progress_id is None:
            self._progress_id = self._create("progress", "progress", percent, text)
        elif (percent, text) != self._progress_sent:
            update = ArtifactUpdate(data=percent, description=text)
            self._client.update_artifact(self._progress_id, update)
        self._progress_sent = (percent, text)
