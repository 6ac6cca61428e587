"""The tasks that run the translation model: generate, ensemble, and likelihoods for rank."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from ..core.cards import TranslatorFacts
from ..core.recipes import (
    DecodeRecipe,
    LikelihoodRecipe,
    Precision,
    Runtime,
    TranslationModel,
    Weights,
)
from ..core.records import Json, Row
from ..storage.weights import local_folder
from .loaded import using

if TYPE_CHECKING:
    from ..engine.translator import Translator


def decode(recipe: DecodeRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    with translator(recipe.model, runtime) as model:
        return model.translate(recipe, inputs, runtime.batch_size)


def likelihood(recipe: LikelihoodRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    with translator(recipe.model, runtime) as model:
        return model.likelihoods(inputs, runtime.batch_size)


def translator(model: TranslationModel, runtime: Runtime) -> "AbstractContextManager[Translator]":
    from ..engine.devices import set_threads
    from ..engine.loading import load_translator

    set_threads(runtime.threads)
    return using(
        (model, runtime.device),
        lambda: load_translator(
            local_folder(model.weights), model.family, model.precision, runtime.device
        ),
    )


def describe(weights: Weights, family: str | None) -> TranslatorFacts:
    from ..engine.inspection import describe_translator

    return describe_translator(local_folder(weights), weights.location, family)


def choose_precision(weights: Weights, family: str, runtime: Runtime) -> Precision:
    from ..engine.precision import fastest_safe_precision

    return fastest_safe_precision(local_folder(weights), family, runtime.device)
