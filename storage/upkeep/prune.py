"""What `prune` removes: old runs, and the rows that no remaining run used."""

from datetime import timedelta

from duckdb import DuckDBPyConnection

from ...core.stages import STAGES
from ..database import now
from .removal import KEPT_PIECES, LLM_REPLIES, Mark

# What the next run of each experiment will be compared with.
_BASELINES = """
    SELECT arg_max(run, started_at) FROM evaluation_systems JOIN runs ON runs.id = run
    WHERE json_exists(summary, '$.comparisons') GROUP BY experiment, system, direction
"""


def older_than(age: timedelta, llm_replies: bool) -> Mark:
    cutoff = now() - age

    def mark(connection: DuckDBPyConnection) -> None:
        connection.execute(
            "INSERT INTO doomed_runs SELECT id FROM runs "
            f"WHERE coalesce(finished_at, started_at) < ? AND id NOT IN ({_BASELINES})",
            [cutoff],
        )
        connection.execute(
            "INSERT INTO doomed_outputs SELECT rowid FROM piece_outputs "
            f"WHERE piece NOT IN ({KEPT_PIECES})"
        )
        unpaid = "true" if llm_replies else f"key NOT IN ({LLM_REPLIES})"
        for stage in STAGES:
            connection.execute(
                f"INSERT INTO doomed_rows SELECT $stage, key FROM {stage.table} "
                f"WHERE created_at < $cutoff AND {unpaid} AND key NOT IN (SELECT key FROM run_rows "
                "WHERE stage = $stage AND run NOT IN (SELECT id FROM doomed_runs))",
                {"stage": stage.table, "cutoff": cutoff},
            )

    return mark
