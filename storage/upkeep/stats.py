"""What the database holds."""

from ...core.records import Json
from ...core.stages import STAGES
from ..database import Database
from .removal import LLM_REPLIES


def statistics(database: Database) -> Json:
    stages = {}
    for stage in STAGES:
        query = f"SELECT count(*), coalesce(sum(seconds), 0) FROM {stage.table}"
        [(rows, seconds)] = database.read(query)
        stages[stage.name] = {"rows": rows, "seconds": round(seconds, 3)}
    [(replies, tokens)] = database.read(
        "SELECT count(*), coalesce(sum((output ->> '$.tokens')::BIGINT), 0) FROM "
        "(SELECT key, output FROM merges UNION ALL SELECT key, output FROM translations) "
        f"WHERE key IN ({LLM_REPLIES})"
    )
    [(runs, segments)] = database.read(
        "SELECT count(*), (SELECT count(*) FROM piece_outputs) FROM runs"
    )
    models = database.read("SELECT name, card ->> '$.fingerprint' FROM model_cards ORDER BY name")
    return {
        "database": str(database.path),
        "bytes": database.path.stat().st_size,
        "runs": runs,
        "segments": segments,
        "stages": stages,
        "llm": {"replies": replies, "tokens": tokens},
        "models": dict(models),
    }
