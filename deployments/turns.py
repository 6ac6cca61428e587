"""What becomes of a run whose deployment is busy with another.

Prefect can make all such runs wait, or cancel them all. So they all wait, and the scheduled ones
are cancelled from here: otherwise one for each tick would pile up behind a long run.
"""

import asyncio
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import UUID

from prefect.client.orchestration import PrefectClient, get_client
from prefect.client.schemas.actions import LogCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.states import Cancelled

DROPPED = "Dropped, since another run of this deployment is still at work."
WAITING = "Another run of this deployment is at work. This one starts when that has ended."
_PAUSE_SECONDS = 2

logger = logging.getLogger("pivotmt")


async def drop_overlapping_runs(deployments: Sequence[UUID]) -> None:
    """Until it is cancelled. Each run that has to wait is told why, in its log."""
    waiting = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": deployments},
            "state": {"name": {"any_": ["AwaitingConcurrencySlot"]}},
        }
    )
    told: set[UUID] = set()
    async with get_client() as client:
        while True:
            await asyncio.sleep(_PAUSE_SECONDS)
            try:
                for run in await client.read_flow_runs(flow_run_filter=waiting):
                    # One that has run before is back because a person resumed or retried it.
                    if run.auto_scheduled and not run.start_time:
                        await _log(client, run.id, DROPPED)
                        await client.set_flow_run_state(run.id, Cancelled(message=DROPPED))
                    elif run.id not in told:
                        await _log(client, run.id, WAITING)
                        told.add(run.id)
            except Exception:  # The server may be restarting. The next round finds the same runs.
                logger.debug("Could not see to the waiting runs.", exc_info=True)


async def _log(client: PrefectClient, flow_run: UUID, message: str) -> None:
    line = LogCreate.model_validate(
        {"name": "pivotmt", "level": logging.INFO, "message": message}
        | {"timestamp": datetime.now(UTC), "flow_run_id": flow_run}
    )
    await client.create_logs([line])
