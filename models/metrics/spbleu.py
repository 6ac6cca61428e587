"""spBLEU (Goyal et al., 2022): BLEU over the pieces of one SentencePiece model."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from sacrebleu import BLEU
from sacrebleu.tokenizers.tokenizer_spm import SPM_MODELS
from sacrebleu.utils import SACREBLEU_DIR
from sentencepiece import SentencePieceProcessor

from ...core.errors import InputError, PivotmtError
from ...core.recipes import Runtime, Weights
from ...core.records import Json
from ...core.score_recipes import SpBleuRecipe
from ...storage.downloads import download
from .base import MetricContext
from .bleu import BleuScore
from .sacre import LIBRARY, signature_of, statistics_of

_OFFICIAL = ("flores200", "flores101")


class SpBleu(BleuScore):
    label = "spBLEU"

    def __init__(self, context: MetricContext) -> None:
        name = context.settings.spbleu_model
        path = _official(name, context) if name in _OFFICIAL else Path(name).expanduser()
        model = _pin(path)
        scorer = BLEU(tokenize="none")
        scorer.tokenizer_signature = name if name in _OFFICIAL else f"spm-{model.fingerprint[:8]}"
        self.recipe = SpBleuRecipe(sentencepiece=model, library=LIBRARY)
        self.signature = signature_of(scorer, context.references)

    @staticmethod
    def measure(recipe: SpBleuRecipe, inputs: list[Json], runtime: Runtime) -> list[list[float]]:
        processor = _load(recipe.sentencepiece.location, recipe.sentencepiece.fingerprint)

        def pieces(text: str) -> str:
            return " ".join(processor.EncodeAsPieces(text.rstrip()))

        return statistics_of(BLEU(tokenize="none", force=True), inputs, pieces)


def _official(name: str, context: MetricContext) -> Path:
    """sacreBLEU's own copy if it has one, or else a download."""
    url = SPM_MODELS[name]["url"]
    theirs = Path(SACREBLEU_DIR, "models", url.rpartition("/")[2])
    # An interrupted download of sacreBLEU's leaves an empty file.
    if theirs.is_file() and theirs.stat().st_size:
        return theirs
    try:
        return download(url, context.settings.download_path)
    except PivotmtError as error:
        raise InputError(
            f"spBLEU needs its SentencePiece model. {error} Or give the file with --spbleu-model."
        ) from error


def _pin(path: Path) -> Weights:
    try:
        fingerprint = hashlib.sha256(path.read_bytes()).hexdigest()
        model = Weights(fingerprint=fingerprint, location=str(path.resolve()))
        _load(model.location, fingerprint)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"Cannot read {path} as spBLEU's SentencePiece model ({error}). Delete it if it is a "
            f"damaged download, or give --spbleu-model a model file, {' or '.join(_OFFICIAL)}."
        ) from error
    return model


@cache
def _load(path: str, fingerprint: str) -> Any:
    """`fingerprint` is only a part of the cache's key, so that a replaced file is read again."""
    processor = SentencePieceProcessor()
    processor.Load(path)
    return processor
