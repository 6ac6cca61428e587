"""Comparing a trained model's card with the use that it is put to."""

from pathlib import Path

from ..core.recipes import Weights
from ..core.training import TrainingCard, read_card
from ..storage.weights import local_folder
from .workspace import Workspace


def folder_of(weights: Weights) -> Path:
    """Where to read a model's small files. Unlike `local_folder`, it never hashes the weights."""
    return local_folder(weights) if weights.revision else Path(weights.location)


def card_for(workspace: Workspace, name: str, direction: str) -> TrainingCard | None:
    """The model's card, if it has one, with a warning if it was trained for another direction."""
    card = read_card(folder_of(workspace.models.weights(name)))
    if card and (trained := f"{card.source}:{card.target}") != direction:
        advice = f" Use it as --direct-model for {trained} alone."
        advice *= card.method in ("direct", "distil")
        workspace.note(
            f"{name} was trained for {trained}, not {direction}. Expect worse translations.{advice}"
        )
    return card
