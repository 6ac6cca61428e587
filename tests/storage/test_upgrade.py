"""A database of format 1 opens whole."""

import duckdb

from pivotmt.core.stages import STAGES
from pivotmt.storage.database import Database
from pivotmt.storage.schema import MIGRATIONS, latest_version, stored_version

FILLED = """
    INSERT INTO schema_version VALUES (1);
    INSERT INTO translations VALUES ('k', 'r', '{"target": "ces_Latn"}', '{}', 1, 'one', now());
    INSERT INTO written_files VALUES ('out.txt', 'digest', 'in.txt', 'made');
    INSERT INTO run_outputs VALUES ('one', 'auto', 'de:cs', 1, 'Hund', 'pes', 'Pes', '{}');
    INSERT INTO evaluation_systems VALUES (
        'one', NULL, 0, 'auto', 'de:cs',
        '{"lead_metric": "chrf", "segment_scores": [9, 41.5]}', NULL
    );
"""


def test_format_1_keeps_its_rows_and_gains_what_is_new(tmp_path):
    path = tmp_path / "old.duckdb"
    with duckdb.connect(path) as old:
        for script in sorted(MIGRATIONS.glob("001_*.sql")):
            old.execute(script.read_text(encoding="utf-8"))
        old.execute(FILLED)
        before = [old.sql(f"FROM {table}").fetchall() for table in ("translations", "segments")]

    with Database(path).connect(read_only=True) as new:
        assert stored_version(new) == latest_version() > 1
        assert [new.sql(f"FROM {t}").fetchall() for t in ("translations", "segments")] == before
        assert sum(len(new.sql(f"FROM {stage.table}").fetchall()) for stage in STAGES) == 1
        assert new.sql("SELECT path, made_from, slots FROM written_files").fetchall() == [
            ("out.txt", b"made", None)
        ]
        scores = "SELECT segment, metric, score, translation FROM segment_scores ORDER BY segment"
        assert new.sql(scores).fetchall() == [(1, "chrf", 9, None), (2, "chrf", 41.5, "pes")]
