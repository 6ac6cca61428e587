"""What a cluster's worker process runs. Its models stay loaded from one chunk to the next."""

from importlib.metadata import version

from ..core.errors import PivotmtError
from ..core.process import tune_process
from ..core.recipes import Recipe, Runtime
from ..core.records import Json, Row
from . import CHUNK_TASKS


class Worker:
    def __init__(self) -> None:
        tune_process()

    def version(self) -> str:
        return version("pivotmt")

    def compute(
        self, stage: str, recipe: Recipe, inputs: list[Json], runtime: Runtime
    ) -> list[Row] | PivotmtError:
        """An error for the user is returned, since Ray would wrap it in a traceback."""
        if runtime.device.startswith("cuda"):  # A worker sees only the GPU that it was given.
            runtime = runtime.model_copy(update={"device": "cuda"})
        try:
            return CHUNK_TASKS.load(stage).fn(recipe, inputs, runtime)
        except PivotmtError as error:
            return error
