"""What a cluster's worker process runs. Its models stay loaded from one chunk to the next."""

from collections.abc import Callable

from ..core.errors import PivotmtError
from ..core.process import tune_process
from ..core.recipes import Recipe, Runtime
from ..core.records import Json, Row
from ..core.startup import measuring
from ..core.version import VERSION
from ..models.chunks import CHUNKS


class Worker:
    def __init__(self) -> None:
        tune_process()

    def version(self) -> str:
        return VERSION

    def compute(
        self, stage: str, recipe: Recipe, inputs: list[Json], runtime: Runtime
    ) -> tuple[list[Row] | PivotmtError, float]:
        """The rows, and the seconds spent starting up.

        An error for the user is returned, since Ray would wrap it in a traceback.
        """
        if runtime.device.startswith("cuda"):  # A worker sees only the GPU that it was given.
            runtime = runtime.model_copy(update={"device": "cuda"})
        try:
            with measuring() as startup:
                rows = CHUNKS.load(stage)(recipe, inputs, runtime)
            return rows, startup.seconds
        except PivotmtError as error:
            return error, 0.0

    def run(self, work: Callable[[], object]) -> object:
        """Do a whole job, such as a data set's unit. Here too an error for the user is returned."""
        try:
            return work()
        except PivotmtError as error:
            return error
