"""Ray actors that compute chunks, or whole units. The database and Prefect stay in the flow.

They are actors and not Ray's tasks, because a loaded model must stay with its GPU. Ray places each
one, keeps it waiting while there is no room, and tells when it has died.
"""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

from ..core.errors import InputError, PivotmtError, RunFailed
from ..core.recipes import Recipe, Runtime
from ..core.records import Json, Row
from ..core.settings import Settings
from ..core.startup import started_elsewhere, starting
from ..core.version import VERSION
from ..pipeline.runner import Compute, Result, Workers
from . import ray_cluster
from .ray_actor import CALLS_AT_ONCE, Worker

_START_SECONDS = 600


@dataclass(eq=False)
class _Actor:
    handle: Any
    greeting: Any
    """The call that ends when the actor has started."""
    ready: bool = False
    busy: int = 0


class RayWorkers(Workers):
    are_local = False

    def __init__(self, settings: Settings) -> None:
        if find_spec("ray") is None:
            raise InputError("--runner ray needs Ray. In pivotmt's clone: pip install '.[ray]'.")
        self._settings = settings
        self._actors: list[_Actor] = []
        self._placement: ray_cluster.Placement | None = None
        self._owns_connection = False
        self._lock = threading.Lock()
        self._first_in_line = threading.Lock()
        """Held while waiting for an actor, or new units would overtake a lost one until the end."""

    @property
    def slots(self) -> int:
        if self._placement is None:
            self._start()
        elif self._settings.workers is None:
            self._use_new_machines()
        return len(self._actors)

    def function_for(self, stage: str) -> Compute:
        return partial(self._compute_on_actor, stage)

    def run(self, work: Callable[[], Result]) -> Result:
        result = self._call("run", work)
        if isinstance(result, PivotmtError):
            raise result
        return result

    def _compute_on_actor(
        self, stage: str, recipe: Recipe, inputs: list[Json], runtime: Runtime
    ) -> list[Row]:
        rows, startup_seconds = self._call("compute", stage, recipe, inputs, runtime)
        started_elsewhere(startup_seconds)
        if isinstance(rows, PivotmtError):
            raise rows
        return rows

    def _call(self, method: str, *arguments: object) -> Any:
        import ray
        from ray.exceptions import RayActorError, RayTaskError

        with starting():
            actor = self._take_living_actor()
        try:
            return ray.get(getattr(actor.handle, method).remote(*arguments))
        except RayTaskError as error:
            raise error.cause from None
        except RayActorError as error:
            self._replace(actor)
            raise RuntimeError("its Ray worker died") from error
        finally:
            with self._lock:
                actor.busy -= 1

    def close(self) -> None:
        with self._lock:
            actors, self._actors, self._placement = self._actors, [], None
        if actors or self._owns_connection:
            import ray

            for actor in actors:
                ray.kill(actor.handle)
            if self._owns_connection:
                self._owns_connection = False
                ray.shutdown()

    def _start(self) -> None:
        settings = self._settings
        self._owns_connection = ray_cluster.connect(settings.ray_address)
        self._placement = ray_cluster.place(_machines(), settings.workers, settings.device)
        self._actors = [self._new_actor() for _ in range(self._placement.workers)]

    def _use_new_machines(self) -> None:
        with contextlib.suppress(InputError):  # For now the cluster may have no machine at all.
            wanted = ray_cluster.place(_machines(), None, self._settings.device).workers
            with self._lock:
                self._actors += [self._new_actor() for _ in range(wanted - len(self._actors))]

    def _new_actor(self) -> _Actor:
        import ray

        assert self._placement
        handle: Any = (
            ray.remote(Worker)
            .options(
                num_cpus=self._placement.cpus_each,
                num_gpus=self._placement.gpus_each,
                max_concurrency=CALLS_AT_ONCE,
                scheduling_strategy="SPREAD",
            )
            .remote()
        )
        return _Actor(handle, handle.version.remote())

    def _replace(self, dead: _Actor) -> None:
        import ray

        with self._lock:
            if dead in self._actors:
                self.lost += 1
                ray.kill(dead.handle)  # It may only be out of reach, and still hold its share.
                self._actors[self._actors.index(dead)] = self._new_actor()

    def _take_living_actor(self) -> _Actor:
        """Actors that died while idle, as all on a lost machine do, must not use up retries."""
        import ray
        from ray.exceptions import RayActorError

        while True:
            with self._first_in_line:
                actor = self._take_actor()
            try:
                ray.get(actor.handle.version.remote())
                return actor
            except RayActorError:
                self._replace(actor)

    def _take_actor(self) -> _Actor:
        """An idle actor, or once all have started the least busy. A late one holds nothing up."""
        deadline = time.monotonic() + _START_SECONDS
        while True:
            with self._lock:
                starting = [actor for actor in self._actors if not actor.ready]
                ready = [actor for actor in self._actors if actor.ready]
                best = min(ready, key=lambda actor: actor.busy, default=None)
                if best and not (best.busy and starting):
                    best.busy += 1
                    return best
            if not starting:
                raise RunFailed("The run has ended.")
            if not ready and time.monotonic() > deadline:
                raise RunFailed(
                    f"No Ray worker started within {_START_SECONDS} s. See `ray status`: other "
                    "jobs may hold the cluster's CPUs or GPUs."
                )
            self._greet(starting)

    def _greet(self, actors: list[_Actor]) -> None:
        import ray
        from ray.exceptions import RayActorError

        done, _ = ray.wait([actor.greeting for actor in actors], timeout=0.1)
        for actor in (actor for actor in actors if actor.greeting in done):
            try:
                theirs = ray.get(actor.greeting)
            except RayActorError as error:
                if "ModuleNotFoundError" not in str(error):
                    self._replace(actor)
                    continue
                theirs = "missing"
            if theirs != VERSION:
                raise InputError(
                    f"On a Ray worker pivotmt is {theirs}, and here it is {VERSION}. "
                    "Install the same on every machine."
                )
            actor.ready = True


def _machines() -> list[dict[str, float]]:
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]]
