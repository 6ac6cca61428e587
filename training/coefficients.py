"""The coefficients of `auto`'s score, fitted by least squares on differences within a sentence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
FOLDS = 5


def fit_coefficients(features: Sequence[Array], qualities: Sequence[Array]) -> Array:
    """One for each feature, from each sentence's [candidates, features] and [candidates].

    How hard a sentence is says nothing about which candidate to take, so each is centred.
    """
    inputs = np.concatenate([own - own.mean(0) for own in features])
    outputs = np.concatenate([own - own.mean() for own in qualities])
    return np.linalg.lstsq(inputs, outputs, rcond=None)[0]


def choices(features: Sequence[Array], coefficients: Array) -> list[int]:
    return [int((own @ coefficients).argmax()) for own in features]


def cross_validated_choices(features: Sequence[Array], qualities: Sequence[Array]) -> list[int]:
    """Each sentence's choice, under coefficients that were fitted without it."""
    chosen = [0] * len(features)
    for fold in range(FOLDS):
        rest = [place for place in range(len(features)) if place % FOLDS != fold]
        coefficients = fit_coefficients([features[i] for i in rest], [qualities[i] for i in rest])
        chosen[fold::FOLDS] = choices(features[fold::FOLDS], coefficients)
    return chosen
