"""The flow of `pivotmt select`."""

from typing import Any

from prefect import flow
from prefect.states import State

from ..evaluation.select import select as work
from .tracking.outcome import FLOW_OPTIONS, run_command


@flow(name="pivotmt-select", **FLOW_OPTIONS)
def select(
    source: str,
    target: str,
    config: str | None = None,
    corpus: str | None = None,
    pool: list[str] | None = None,
    limit: int | None = None,
    select_top: int | None = None,
    model: str | None = None,
    out: str | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Rank a direction's pivots again, for runs that use the selected ones.

    Args:
        source: The source language: de, deu_Latn or German.
        target: The target language.
        config: A TOML file of settings.
        corpus: The parallel corpus to rank on.
        pool: The pivot languages to rank.
        limit: The most lines of the corpus to use.
        select_top: How many paths to select.
        model: A Hugging Face id or a folder.
        out: A report to write: .html, .md, .csv or .tex.
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"exhaustive": true}.
    """
    return run_command(work, locals())
