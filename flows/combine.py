"""The flow of `pivotmt combine`."""

from typing import Any

from prefect import flow
from prefect.states import State

from ..files.combine import combine as work
from .tracking.outcome import FLOW_OPTIONS, run_command


@flow(name="pivotmt-combine", **FLOW_OPTIONS)
def combine(
    input: str,
    candidates: list[str],
    source: str,
    target: str,
    out: str,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Rank and merge other systems' translations."""
    return run_command(work, locals())
