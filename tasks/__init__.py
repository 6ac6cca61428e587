"""One thin task per stage: a recipe and a batch in, a result or a failure per row out."""

from ..core.recipes import LikelihoodRecipe, Recipe, Runtime
from ..core.records import Json, Row
from ..core.registry import Registry

TASKS = Registry(
    "stage",
    __package__,
    {
        "generate": ".generate:decode",
        "ensemble": ".generate:decode",
        "likelihood": ".generate:likelihood",
        "rank": ".rank:rank",
        "merge": ".merge:merge",
        "score": ".score:score",
    },
)


def run_task(stage: str, recipe: Recipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    """Compute one chunk of a stage. It touches no database, so it can run on any worker."""
    name = recipe.method if isinstance(recipe, LikelihoodRecipe) else stage
    return TASKS.load(name)(recipe, inputs, runtime)
