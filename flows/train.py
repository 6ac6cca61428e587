"""The flows of `pivotmt train`."""

from typing import Any

from prefect import flow
from prefect.states import State

from ..training.distil import distil as teach
from ..training.fit_ranker import fit_ranker
from ..training.train import train as work
from .tracking.outcome import FLOW_OPTIONS, run_command


@flow(name="pivotmt-train", **FLOW_OPTIONS)
def train(
    method: str,
    source: str,
    target: str,
    train: str,
    out: str,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Fine-tune the direct model, or train a merger."""
    return run_command(work, locals())


@flow(name="pivotmt-train-ranker", **FLOW_OPTIONS)
def train_ranker(
    source: str, target: str, train: str, out: str, settings: dict[str, Any] | None = None
) -> State | None:
    """Fit the weights of auto's score to one direction."""
    return run_command(fit_ranker, locals())


@flow(name="pivotmt-distil", **FLOW_OPTIONS)
def distil(
    input: str,
    out: str,
    source: str,
    target: str,
    config: str | None = None,
    model: str | None = None,
    valid: str | None = None,
    epochs: int | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Learn a direct model from untranslated text, and put it in use unless it is worse.

    Args:
        input: A document or a folder in the source language, as for --text.
        out: The model's folder. A relative path starts at the config's folder.
        source: The source language: de, deu_Latn, German.
        target: The target language.
        config: A TOML file of settings.
        model: A Hugging Face id or a folder.
        valid: A corpus with references, to compare the models on.
        epochs: The most passes over the text.
        summary: A JSON file to write, with what was computed and decided.
        settings: Any other settings by name, such as {"max_steps": 500}.
    """
    return run_command(teach, locals())
