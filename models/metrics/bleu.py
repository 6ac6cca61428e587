"""BLEU (Papineni et al., 2002), through sacreBLEU, with the target language's tokenizer."""

from collections.abc import Sequence

from sacrebleu import BLEU

from ...core.errors import InputError
from ...core.languages import language_name, script_of, uses_spaces
from ...core.recipes import Runtime
from ...core.records import Json
from ...core.score_recipes import BleuRecipe
from .base import Metric, MetricContext
from .sacre import LIBRARY, score_of, signature_of, statistics_of

_TOKENIZERS = {"Hang": "ko-mecab", "Jpan": "ja-mecab", "Hans": "zh", "Hant": "zh"}
_CORPUS_LEVEL = BLEU()
_SEGMENT_LEVEL = BLEU(effective_order=True)


class BleuScore(Metric):
    """The arithmetic of BLEU, whatever the tokenizer."""

    def score(self, totals: Sequence[float]) -> float:
        return score_of(_CORPUS_LEVEL, totals)

    def segment_score(self, row: Sequence[float]) -> float:
        return score_of(_SEGMENT_LEVEL, row)


class Bleu(BleuScore):
    label = "BLEU"

    def __init__(self, context: MetricContext) -> None:
        tokenizer = _TOKENIZERS.get(script_of(context.target), "13a")
        if tokenizer == "13a" and not uses_spaces(context.target):
            context.warn(
                f"BLEU counts words between spaces, which {language_name(context.target)} does not "
                "use, so it will be near 0. Use spBLEU or chrF: --metrics (or --select-metric) "
                "spbleu or chrf."
            )
        try:
            scorer = BLEU(tokenize=tokenizer)
        except RuntimeError as error:
            raise InputError(
                f"BLEU for {context.target} needs the {tokenizer} tokenizer. "
                "Install it with: pip install 'sacrebleu[ja,ko]'"
            ) from error
        # MeCab's version is part of the tokenizer's signature, and may change the counts.
        library = f"{LIBRARY} {scorer.tokenizer_signature}"
        self.recipe = BleuRecipe(tokenizer=tokenizer, library=library)
        self.signature = signature_of(scorer, context.references)

    @staticmethod
    def measure(recipe: BleuRecipe, inputs: list[Json], runtime: Runtime) -> list[list[float]]:
        return statistics_of(BLEU(tokenize=recipe.tokenizer, force=True), inputs)
