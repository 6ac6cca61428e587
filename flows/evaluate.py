"""The flow of `pivotmt evaluate`."""

from typing import Any

from prefect import flow
from prefect.states import State

from ..evaluation.evaluate import evaluate as work
from .tracking.outcome import FLOW_OPTIONS, run_command


@flow(name="pivotmt-evaluate", **FLOW_OPTIONS)
def evaluate(
    config: str | None = None,
    experiment: str | None = None,
    corpus: str | None = None,
    directions: list[str] | None = None,
    strategies: list[str] | None = None,
    model: str | None = None,
    metrics: list[str] | None = None,
    limit: int | None = None,
    fail_on_regression: bool | None = None,
    out: str | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Evaluate an experiment, and compare it with its previous run.

    Args:
        config: A TOML file of settings and systems.
        experiment: The name under which runs are compared.
        corpus: A parallel corpus, such as flores200 or data/val.{lang}.
        directions: Each as SOURCE:TARGET, such as de:cs.
        strategies: The strategies to compare; the first is the baseline.
        model: A Hugging Face id or a folder.
        metrics: The metrics to score with, such as bleu and chrf++.
        limit: The most lines of the corpus to use.
        fail_on_regression: Fail the run if a score dropped significantly.
        out: A report to write: .html, .md, .csv or .tex. {run} in its name is the run's id.
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"beam": 4}.
    """
    return run_command(work, locals())
