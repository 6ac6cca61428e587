"""The flow of `pivotmt select`."""

from typing import Any

from prefect import flow
from prefect.states import State

from ..evaluation.select import select as work
from .tracking.outcome import FLOW_OPTIONS, run_command


@flow(name="pivotmt-select", flow_run_name="select {source}→{target}", **FLOW_OPTIONS)
def select(
    source: str,
    target: str,
    config: str | None = None,
    corpus: str | None = None,
    pool: list[str] | None = None,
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
        model: A Hugging Face id or a folder.
        out: A report to write: .html, .md, .csv or .tex.
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"select_top": 3}.
    """
    return run_command(work, locals())
