"""Recipes of the score and select stages."""

from .merging_recipes import MergeRecipe, PluginRecipe
from .recipes import Recipe, Weights
from .records import Json

PLUGIN = "FILE.py:CLASS"


class ScoreRecipe(Recipe):
    """One segment's statistics under the metric `method`.

    Input: those of `source`, `translation` and `reference` that the metric reads. Several
    references are a list under `references`.
    Output: `{"statistics": [number, ...]}`.
    """

    library: str | None = None
    """The name and version of the code that does the counting."""


class BleuRecipe(ScoreRecipe):
    method: str = "bleu"
    tokenizer: str


class SpBleuRecipe(ScoreRecipe):
    method: str = "spbleu"
    sentencepiece: Weights


class ChrfRecipe(ScoreRecipe):
    method: str = "chrf"
    word_order: int


class ModelScoreRecipe(ScoreRecipe):
    weights: Weights


class PluginScoreRecipe(ScoreRecipe):
    method: str = PLUGIN
    plugin: PluginRecipe
    source: str | None
    target: str


class PluginMbrRecipe(MergeRecipe):
    """MBR with a user's metric as its utility."""

    method: str = "mbr-plugin"
    plugin: PluginRecipe
    source: str
    target: str


class TopNgramRecipe(ScoreRecipe):
    method: str = "tng"
    order: int = 4
    source_unit: str
    output_unit: str


class OffTargetRecipe(ScoreRecipe):
    method: str = "off_target"
    language: str


class SelectRecipe(Recipe):
    """A ranking of paths by `method`, which is `race` or `exhaustive`.

    Input: `{"direction", "paths", "corpus": the hash of its sentences}`.
    Output: `{"ranking": [{"path", "score", "sentences"}, ...]}`, best first.
    """

    decoding: Json
    metric: Json
    """The recipe of the scores."""
    top: int | None
    """How many best paths the race looks for. An exhaustive ranking does not depend on it."""
