"""The flow of `pivotmt score`."""

from typing import Any

from prefect import flow
from prefect.states import State

from ..evaluation.score import score as work
from .tracking.outcome import FLOW_OPTIONS, run_command


@flow(name="pivotmt-score", **FLOW_OPTIONS)
def score(
    outputs: list[str], reference: str, target: str, settings: dict[str, Any] | None = None
) -> State | None:
    """Score existing translations against a reference."""
    return run_command(work, locals())
