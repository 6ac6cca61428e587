"""The generate and ensemble stages: the translation model's beam search."""

from ..core.recipes import DecodeRecipe, Runtime
from ..core.records import Json, Row
from .decorator import task
from .loaded import translator


@task
def generate(recipe: DecodeRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    """Translate each text by one hop."""
    with translator(recipe.model, runtime) as model:
        return model.translate(recipe, inputs, runtime.batch_size)


@task
def ensemble(recipe: DecodeRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    """Translate each sentence from all its views at once."""
    return generate.fn(recipe, inputs, runtime)
