"""The link from a run's page to its report.

A browser opens no file from a web page. So our own server draws the report when it is asked for
(see `server_main.py`), from the database that a small file in `PREFECT_HOME` names for the run.
"""

import os
import shlex
from typing import TYPE_CHECKING

from prefect.settings import get_current_settings

from ...formats.exports import as_markdown_text
from ...pipeline.run import Run
from .run_summary import Artifact, verbatim

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient


def report_artifact(client: "SyncPrefectClient", run: Run, verdict: str) -> Artifact:
    database = run.database.path.absolute()
    command = ["pivotmt", "report", run.id, "--db", str(database), "--out", f"{run.id}.html"]
    parts = [as_markdown_text(verdict), "This writes the run's report as a file:"]
    parts.append(verbatim(shlex.join(command)))
    if not _is_served(client, run.id, os.fsencode(database)):
        return Artifact("\n\n".join(parts), "How to open this run's report")
    link = f"[Open this run's report](/api/reports/{run.id})"
    return Artifact("\n\n".join([link, *parts]), link)


def _is_served(client: "SyncPrefectClient", run: str, database: bytes) -> bool:
    pointer = get_current_settings().home / "pivotmt-reports" / run
    try:
        pointer.parent.mkdir(exist_ok=True)
        pointer.write_bytes(database)
        client.request("HEAD", f"/reports/{run}")  # pyright: ignore[reportArgumentType]
    except Exception:  # Another's server, or ours with another home.
        if pointer.exists():
            pointer.unlink()
        return False
    return True
