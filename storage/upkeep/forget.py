"""What `forget` removes: every row that holds the given texts, or was computed from them."""

from collections.abc import Collection, Sequence

from duckdb import DuckDBPyConnection

from ...core.stages import STAGES
from .. import bulk
from ..database import Database
from .readings import Reading
from .removal import Mark

# An item is a stage's row, or a run's segment under the stage 'outputs'. It `reads`, `holds` or
# `gives` each of its texts: if it reads a forgotten text, the texts it gives are forgotten too.
_ROW_TEXTS = """
    SELECT '{table}' AS stage, key, NULL::BIGINT AS id, text, CASE
        WHEN '{table}' = 'merges' AND text <> (input ->> '$.source[1]') THEN 'holds' ELSE 'reads'
    END AS role
    FROM (SELECT key, input, unnest(json_extract_string(input, '$..*')) AS text FROM {table})
    UNION ALL
    SELECT '{table}', key, NULL, unnest(
        json_extract_string(output, '$..text') || json_extract_string(output, '$..reply')
    ), 'gives' FROM {table}
"""
_SEGMENT_TEXTS = """
    SELECT 'outputs', NULL, rowid, unnest(json_extract_string(details, '$..source')), 'reads'
    FROM piece_outputs
    UNION ALL
    SELECT 'outputs', NULL, rowid, unnest(
        [reference] || json_extract_string(details, '$..text')
        || json_extract_string(details, '$..via')
    ), 'holds'
    FROM piece_outputs
    UNION ALL
    SELECT 'outputs', NULL, rowid, unnest(json_extract_string(details, '$..translation')), 'gives'
    FROM piece_outputs
"""
_UNEXPLAINED = """
    INSERT INTO doomed SELECT DISTINCT item, stage, key, id FROM links
    WHERE item NOT IN (SELECT item FROM doomed) AND id IN (
        SELECT piece_outputs.rowid FROM piece_outputs JOIN run_pieces USING (piece)
        WHERE run IN (SELECT run FROM batch WHERE NOT is_source)
    );
    CREATE TEMP TABLE remaining AS SELECT piece_outputs.rowid AS id, run
    FROM piece_outputs JOIN run_pieces USING (piece)
    WHERE piece_outputs.rowid NOT IN (SELECT id FROM doomed WHERE id IS NOT NULL);
    CREATE TEMP TABLE doubtful AS SELECT id FROM runs WHERE id IN (SELECT run FROM batch) AND NOT (
        status = 'completed' AND json_exists(settings, '$.working_folder')
        AND id IN (SELECT run FROM remaining)
    );
    CREATE TEMP TABLE suspects AS SELECT key FROM ({}) WHERE run IN (FROM doubtful);
    CREATE TEMP TABLE explained AS SELECT DISTINCT item, stage, key, id FROM links
    WHERE role = 'reads' AND text IN (SELECT text FROM links SEMI JOIN remaining USING (id));
""".format(
    " UNION ALL ".join(
        f"SELECT key, run FROM {table}" for table in ["run_rows", *(one.table for one in STAGES)]
    )
)


def source_languages(database: Database) -> list[str]:
    """Every language that a stored row or segment was translated from."""
    found = database.read(
        "SELECT source_language FROM hops UNION SELECT input ->> '$.source[0]' FROM merges "
        "UNION SELECT view_languages[1] FROM ensemble_translations "
        "UNION SELECT split_part(direction, ':', 1) FROM run_outputs"
    )
    return sorted(language for (language,) in found if language and "_" in language)


def languages_of(database: Database, texts: Collection[str]) -> set[str]:
    """The languages that runs translated these segments from."""
    query = "SELECT DISTINCT split_part(direction, ':', 1) FROM run_outputs SEMI JOIN batch"
    found = database.read(f"{query} USING (source)", source=[text for text in texts if text])
    return {language for (language,) in found if "_" in language}


def unknown_marks(database: Database) -> list[str]:
    """For each model on record, the punctuation that was replaced before it read a text."""
    found = database.read(
        "SELECT DISTINCT unnest(json_extract_string(card, '$..unknown_marks')) FROM model_cards"
    )
    return [marks for (marks,) in found]


def derived_from(texts: Collection[str], readings: Sequence[Reading]) -> Mark:
    def mark(connection: DuckDBPyConnection) -> None:
        # Why a file was skipped may quote its first row, which is not among its texts.
        connection.execute(
            "INSERT INTO doomed_reasons SELECT id FROM runs "
            "WHERE list_count(json_extract_string(summary, '$.files[*].reason')) > 0"
        )
        if not texts and not readings:
            return
        _link_items_to_texts(connection)
        with bulk.batch(connection, text=["", *texts]):
            connection.execute(
                "CREATE TEMP TABLE doomed AS SELECT DISTINCT item, stage, key, id FROM links "
                "WHERE text IN (SELECT md5_number(text) FROM batch)"
            )
        _add_derived(connection, "doomed")
        _add_unexplained(connection, readings)
        connection.execute(
            "INSERT INTO doomed_rows SELECT stage, key FROM doomed WHERE key IS NOT NULL;"
            "INSERT INTO doomed_outputs SELECT id FROM doomed WHERE id IS NOT NULL"
        )

    return mark


def _add_derived(connection: DuckDBPyConnection, table: str) -> None:
    """Add the items that read what the table's items gave, until there are no more."""
    while connection.execute(
        f"""
        INSERT INTO {table} SELECT DISTINCT item, stage, key, id FROM links
        WHERE role = 'reads' AND item NOT IN (SELECT item FROM {table}) AND text IN (
            SELECT text FROM links WHERE role = 'gives' AND item IN (SELECT item FROM {table})
        )
        """
    ).fetchall()[0][0]:
        pass


def _add_unexplained(connection: DuckDBPyConnection, readings: Sequence[Reading]) -> None:
    """Add the remaining rows of the runs that read the file, unless another segment led to them.

    This reaches the rows of a run that was killed before it recorded its segments, and of an
    earlier release, which prepared text in other ways. A run that read the file as a reference or
    as a system's output loses all of its segments.
    """
    if not readings:
        return
    runs, _, are_sources = zip(*readings, strict=True)
    with bulk.batch(connection, run=runs, is_source=are_sources):
        connection.execute(_UNEXPLAINED)
    _add_derived(connection, "explained")
    connection.execute(
        "INSERT INTO doomed SELECT DISTINCT item, stage, key, id FROM links "
        "WHERE key IN (FROM suspects) "
        "AND item NOT IN (SELECT item FROM explained UNION SELECT item FROM doomed)"
    )


def _link_items_to_texts(connection: DuckDBPyConnection) -> None:
    """Create the table `links`. It holds hashes and no text, since it may spill to the disk."""
    parts = [_ROW_TEXTS.format(table=stage.table) for stage in STAGES] + [_SEGMENT_TEXTS]
    connection.execute(
        "CREATE TEMP TABLE links AS SELECT coalesce(key, encode(id::VARCHAR)) AS item, "
        f"stage, key, id, role, md5_number(text) AS text FROM ({' UNION ALL '.join(parts)}) "
        # Blanks and language codes are in every row, so they must not link rows together.
        r"WHERE NOT regexp_full_match(text, '\s*|[a-z]{3}_[A-Z][a-z]{3}')"
    )
