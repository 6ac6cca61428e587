"""Settings for where and how a run executes. None changes a result."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path

from .changes import NOTHING
from .fields import Group, UserPath, setting
from .panels import COMMON, RUN


class OperationSettings(Group):
    db: UserPath | None = setting(None, RUN, NOTHING, "doctor", "report", "cache", shared=True)
    """The DuckDB file. The default is one per user, in the platform's data folder."""
    tracking: bool = setting(True, RUN, NOTHING, "doctor")
    """Record the run in Prefect. `--no-tracking` runs the same code without a server."""
    artifact_text: bool | None = setting(None, RUN, NOTHING)
    """Send Prefect flagged segments, warnings and errors. Unset, only our own server gets them."""
    dry_run: bool = setting(False, COMMON, NOTHING, "score", "check", "cache")
    """Only say what would be computed and sent."""
    retries: int = setting(2, RUN, NOTHING, ge=0)
    """How often a chunk is tried again after a temporary fault."""
    runner: Literal["local", "ray"] = setting("local", RUN, NOTHING, "doctor")
    """Where chunks are computed: in this process, or on Ray workers (the extra `ray`)."""
    ray_address: str | None = setting(None, RUN, NOTHING, "doctor")
    """A running Ray cluster: HOST:PORT, ray://HOST:PORT or auto. It implies `--runner ray`."""
    workers: int | None = setting(None, RUN, NOTHING, ge=1)
    """Ray workers, each with its own models. The default is one per GPU, or else per machine."""

    @property
    def database_path(self) -> Path:
        return self.db or user_data_path("pivotmt", appauthor=False) / "pivotmt.duckdb"
