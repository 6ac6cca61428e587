-- Two more stages, in the shape that all share.
CREATE TABLE alignments (
    key BLOB PRIMARY KEY, recipe BLOB NOT NULL, input JSON NOT NULL, output JSON NOT NULL,
    seconds DOUBLE NOT NULL, run VARCHAR NOT NULL, created_at TIMESTAMP NOT NULL
);
CREATE TABLE recasings (
    key BLOB PRIMARY KEY, recipe BLOB NOT NULL, input JSON NOT NULL, output JSON NOT NULL,
    seconds DOUBLE NOT NULL, run VARCHAR NOT NULL, created_at TIMESTAMP NOT NULL
);

-- What is needed to find people's edits in an output; NULL in older rows. `slots` holds a hash of
-- each slot's source and of its translation, and `frame` one of all else.
ALTER TABLE written_files ADD COLUMN direction VARCHAR;
ALTER TABLE written_files ADD COLUMN slots BLOB;
ALTER TABLE written_files ADD COLUMN frame BLOB;

-- Each evaluated segment under its run's lead metric. The texts are NULL once they are removed.
CREATE VIEW segment_scores AS
SELECT run, system, direction, segment, metric, score, source, translation, reference
FROM (
    SELECT
        run, system, direction, metric,
        generate_subscripts(scores, 1) AS segment, unnest(scores) AS score
    FROM (
        SELECT
            run, system, direction, record ->> '$.lead_metric' AS metric,
            (record -> '$.segment_scores')::DOUBLE[] AS scores
        FROM evaluation_systems
    )
) LEFT JOIN segments USING (run, system, direction, segment);
