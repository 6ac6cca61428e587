"""What the database holds."""

from ...core.records import Json
from ...core.stages import STAGES
from ..database import Database
from .removal import LLM_REPLIES


def statistics(database: Database) -> Json:
    with database.connect(read_only=True) as connection:

        def row(query: str) -> tuple:
            return connection.execute(query).fetchall()[0]

        stages = {}
        for stage in STAGES:
            rows, seconds = row(f"SELECT count(*), coalesce(sum(seconds), 0) FROM {stage.table}")
            stages[stage.name] = {"rows": rows, "seconds": round(seconds, 3)}
        replies, tokens = row(
            "SELECT count(*), coalesce(sum((output ->> '$.tokens')::BIGINT), 0) FROM "
            "(SELECT key, output FROM merges UNION ALL SELECT key, output FROM translations) "
            f"WHERE key IN ({LLM_REPLIES})"
        )
        runs, segments = row("SELECT count(*), (SELECT count(*) FROM run_outputs) FROM runs")
        models = connection.execute(
            "SELECT name, card ->> '$.fingerprint' FROM model_cards ORDER BY name"
        ).fetchall()
    return {
        "database": str(database.path),
        "bytes": database.path.stat().st_size,
        "runs": runs,
        "segments": segments,
        "stages": stages,
        "llm": {"replies": replies, "tokens": tokens},
        "models": dict(models),
    }
