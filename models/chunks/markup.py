"""The align and recase stages: what the translation model knows about a sentence's form."""

from ...core.markup_recipes import AlignRecipe, RecaseRecipe
from ...core.recipes import Runtime
from ...core.records import Json, Row
from ...text.capitals import usual_case
from ..loaded import translator


def align(recipe: AlignRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    """Link the words of each translation to those of its source."""
    from ...engine import alignment

    with translator(recipe.model, runtime) as model:
        return alignment.align(model, inputs, recipe.depth, runtime.batch_size)


def recase(recipe: RecaseRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    """Write each text in capitals as it would usually be written."""
    with translator(recipe.model, runtime) as model:
        tokens = model.vocabulary.text_tokens
        return [{"text": usual_case(item["given"][1], item["given"][0], tokens)} for item in inputs]
