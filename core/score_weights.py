"""The weights of `auto`'s score: the defaults, and the file that `train ranker` writes.

Each log p is a mean per token. The *first view* is the source, or a person's translation.

    backward   log p(first view | candidate), less a penalty for words left untranslated
    forward    log p(candidate | first view)
    pivots     the mean of log p(candidate | view) over the other views
    together   log p(candidate), where a token's p is its mean over all the views
    likeness   the mean chrF against all candidates, from 0 to 1
    length     the logarithm of the number of characters

The last two are measured from their mean over the texts being compared.
"""

import json
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import BaseModel, Field, FiniteFloat

from .errors import InputError
from .records import Json

Feature: TypeAlias = Literal["backward", "forward", "pivots", "together", "likeness", "length"]
Features: TypeAlias = dict[Feature, float]
Coefficients: TypeAlias = dict[Feature, float]

USUAL_WEIGHTS: Coefficients = {"backward": 0.5, "forward": 0.25, "pivots": 0.25}
HIGH_WEIGHTS: Coefficients = {"backward": 0.5, "together": 0.5}
FREE_FEATURES: tuple[Feature, ...] = ("likeness", "length")
"""Features that need no model. They help only some directions, so the defaults leave them out."""


class RankerFile(BaseModel):
    source: str
    target: str
    model: str
    model_fingerprint: str
    effort: str
    weights: dict[Feature, FiniteFloat] = Field(min_length=1)
    learnt: bool
    """False if cross-validation showed no gain, so that `weights` are the defaults."""
    cross_validation: Json


def weighted(features: Features, weights: Coefficients) -> float:
    return round(sum(weight * features[name] for name, weight in weights.items()), 6)


def read_ranker_file(path: Path) -> RankerFile:
    try:
        return RankerFile.model_validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(
            f"Cannot read the ranker {path}: {error.strerror}. `pivotmt train ranker` writes one."
        ) from None
    except ValueError:
        raise InputError(
            f"{path} is damaged, or was not written by `pivotmt train ranker`. Train it again."
        ) from None
