"""What a cluster's worker process runs. Its models stay loaded from one chunk to the next."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ..core.errors import PivotmtError
from ..core.process import tune_process
from ..core.recipes import Recipe, Runtime
from ..core.records import Json, Row
from ..core.startup import measuring
from ..core.version import VERSION
from ..models.chunks import CHUNKS

# For tasks that mostly wait, such as an LLM's. Models take turns all the same.
CALLS_AT_ONCE = 64

Result = TypeVar("Result")


class Worker:
    def __init__(self) -> None:
        tune_process()
        # Ray gives each call another thread, and each thread keeps memory of its own. This pool
        # starts one only while the others are busy.
        self._threads = ThreadPoolExecutor(CALLS_AT_ONCE)

    def version(self) -> str:
        return VERSION

    def compute(
        self, stage: str, recipe: Recipe, inputs: list[Json], runtime: Runtime
    ) -> tuple[list[Row] | PivotmtError, float]:
        """The rows, and the seconds spent starting up."""
        if runtime.device.startswith("cuda"):  # A worker sees only the GPU that it was given.
            runtime = runtime.model_copy(update={"device": "cuda"})

        def work() -> tuple[list[Row], float]:
            with measuring() as startup:
                rows = CHUNKS.load(stage)(recipe, inputs, runtime)
            return rows, startup.seconds

        result = self.run(work)
        return (result, 0.0) if isinstance(result, PivotmtError) else result

    def run(self, work: Callable[[], Result]) -> Result | PivotmtError:
        """Do a job, such as a data set's unit.

        An error for the user is returned, since Ray would wrap it in a traceback.
        """
        try:
            return self._threads.submit(work).result()
        except PivotmtError as error:
            return error
