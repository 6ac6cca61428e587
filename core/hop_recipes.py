"""Recipes for other uses of a translator than its beam search."""

from pathlib import Path

from pydantic import Field

from .merging_recipes import LlmRecipe
from .recipes import Recipe, TranslationModel


class ServedRecipe(LlmRecipe):
    """One hop by a served model.

    The input is `DecodeRecipe`'s with one view, which `"source"` repeats. The output is
    `LlmRecipe`'s, with the raw reply as `"text"` too.
    """

    method: str = "served"


class SampleRecipe(Recipe):
    """Epsilon sampling, with the input and output of `DecodeRecipe` for one view.

    The samples after the first are the `"runners_up"`, in the order drawn and with repeats.
    """

    method: str = "sample"
    model: TranslationModel
    samples: int
    epsilon: float = 0.02
    """No token below this probability is drawn."""
    temperature: float = 1.0


class EvaRecipe(Recipe):
    """`model` and `others` voting on each token, with `DecodeRecipe`'s rows for one view."""

    method: str = "eva"
    model: TranslationModel
    others: tuple[TranslationModel, ...]
    mappings: Path = Field(exclude=True)
    """The folder that keeps the mappings between vocabularies."""


class TokenScoresRecipe(Recipe):
    """How likely each token of a translation is under each view.

    Input: `DecodeRecipe`'s, and `"text": [language, text]`.
    Output: `{"pieces": [token, ...], "probabilities": [[p for each view], ...]}`.
    """

    method: str = "token-scores"
    model: TranslationModel


class JointLikelihoodRecipe(Recipe):
    """The mean log-probability per token of a translation, as `multiavg` would score it.

    The input is `TokenScoresRecipe`'s, and the output `LikelihoodRecipe`'s.
    """

    method: str = "joint-likelihood"
    model: TranslationModel
