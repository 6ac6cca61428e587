"""Recipes of the align and recase stages."""

from .recipes import Recipe, TranslationModel


class AlignRecipe(Recipe):
    """Where the model looks in `given` while it is made to write `text`.

    Input: `{"given": [language, text], "text": [language, text]}`.
    Output: `{"links": [[start, end, given's start, given's end, weight], ...]}`, in characters.
    The weights of one token of `text` add up to 1 at most.
    """

    method: str = "cross_attention"
    model: TranslationModel
    depth: float = 2 / 3
    """How far up the decoder the layer lies. Others have found this one the best on NLLB."""


class RecaseRecipe(Recipe):
    """A text in capitals, with each word in the case that the model's vocabulary knows best.

    Input: `{"given": [language, text]}`. Output: `{"text"}`.
    """

    method: str = "vocabulary"
    model: TranslationModel
