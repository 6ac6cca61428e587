"""Finding out, without labels, how well a translation model tells translations from strangers."""

from functools import lru_cache
from statistics import fmean
from typing import TYPE_CHECKING

from .. import guards
from ..core.contrast import EVERYDAY_SENTENCES
from ..core.languages import ENGLISH
from ..core.meaning import Calibration, explained, pairs_to_score
from ..core.recipes import DecodeRecipe, Runtime, TranslationModel
from ..core.records import Failure, Row, View
from .loaded import translator

if TYPE_CHECKING:
    from ..engine.model import LoadedModel

_CLUELESS = Calibration(mismatched=0.0, matched=0.0)


@lru_cache(maxsize=256)
def calibrate(model: TranslationModel, *languages: str, runtime: Runtime) -> Row:
    """The model translates everyday sentences into both languages, and judges them in pairs."""
    with translator(model, runtime) as loaded:
        sides = []
        for language in languages:
            sides.append(_everyday_sentences(loaded, model, language))
            if not sides[-1]:
                return _CLUELESS._asdict()
        first, second = sides
        pairs = [
            *zip(first, second, strict=True),
            *zip(first, second[1:] + second[:1], strict=True),
        ]
        inputs = [
            {"given": [given.language, given.text], "text": [text.language, text.text]}
            for pair in pairs
            for given, text in pairs_to_score(*pair)
        ]
        rows = loaded.likelihoods(inputs)
    scores = [row["score"] for row in rows if not isinstance(row, Failure)]
    if len(scores) < len(rows):
        return _CLUELESS._asdict()
    measures = [explained(scores[start : start + 4]) for start in range(0, len(scores), 4)]
    return Calibration(fmean(measures[len(first) :]), fmean(measures[: len(first)]))._asdict()


def _everyday_sentences(
    loaded: "LoadedModel", model: TranslationModel, language: str
) -> list[View]:
    """None if most look broken: a model that copies or loops would seem to agree with itself."""
    if language == ENGLISH:
        return [View(ENGLISH, text) for text in EVERYDAY_SENTENCES]
    inputs = [{"views": [[ENGLISH, text]], "target": language} for text in EVERYDAY_SENTENCES]
    rows = loaded.translate(DecodeRecipe(method="beam", model=model, beam=1), inputs)
    texts = ["" if isinstance(row, Failure) else row["text"] for row in rows]
    broken = sum(
        bool(set(guards.check(source, ENGLISH, text, language)) - {"unknown_characters"})
        for source, text in zip(EVERYDAY_SENTENCES, texts, strict=True)
    )
    return [] if 2 * broken > len(texts) else [View(language, text) for text in texts]
