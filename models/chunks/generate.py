"""The generate and ensemble stages: what translators write, and how sure they were."""

import math

from ...core.hop_recipes import EvaRecipe, SampleRecipe, ServedRecipe, TokenScoresRecipe
from ...core.recipes import DecodeRecipe, Runtime
from ...core.records import Failure, Json, Row
from ..loaded import translator
from .merge import merge


def generate(
    recipe: DecodeRecipe | SampleRecipe | ServedRecipe, inputs: list[Json], runtime: Runtime
) -> list[Row]:
    """Translate each text by one hop."""
    if isinstance(recipe, ServedRecipe):
        rows = merge(recipe, inputs, runtime)
        return [row if isinstance(row, Failure) else row | {"text": row["reply"]} for row in rows]
    with translator(recipe.model, runtime) as model:
        if isinstance(recipe, SampleRecipe):
            from ...engine.sampling import sample

            return sample(model, recipe, inputs, runtime.batch_size)
        return model.translate(recipe, inputs, runtime.batch_size)


def ensemble(recipe: DecodeRecipe | EvaRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    """Translate each sentence from all its views, or with several models, at once."""
    if isinstance(recipe, EvaRecipe):
        from .eva import vote_on_tokens

        return vote_on_tokens(recipe, inputs, runtime)
    return generate(recipe, inputs, runtime)


def token_scores(recipe: TokenScoresRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    rows: list[Row] = []
    with translator(recipe.model, runtime) as model:
        for item in inputs:
            pairs = model.forced_pairs([{"given": v, "text": item["text"]} for v in item["views"]])
            scores = model.token_scores(pairs)  # [views][tokens]
            pieces = list(map(model.vocabulary.piece, pairs[0].sequence[-len(scores[0]) :]))
            shares = [[round(math.exp(s), 4) for s in token] for token in zip(*scores, strict=True)]
            rows.append({"pieces": pieces, "probabilities": shares})
    return rows
