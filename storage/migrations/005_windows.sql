-- Runs share what they have in common, so that a rerun adds only a line for each of its windows.
-- A piece is one window's segments, or the keys of the rows that it used. `digest` is the hash of
-- a whole piece. It is NULL for an older run's, which is one piece, and where rows were removed.
CREATE TABLE run_pieces (run VARCHAR NOT NULL, piece VARCHAR NOT NULL, digest BLOB);
INSERT INTO run_pieces
SELECT run, run, NULL FROM (SELECT run FROM run_outputs UNION SELECT run FROM run_rows);

ALTER TABLE run_outputs RENAME TO piece_outputs;
ALTER TABLE piece_outputs RENAME run TO piece;
ALTER TABLE run_rows RENAME TO piece_rows;
ALTER TABLE piece_rows RENAME run TO piece;

CREATE VIEW run_outputs AS
SELECT run, piece_outputs.* EXCLUDE (piece) FROM run_pieces JOIN piece_outputs USING (piece);
CREATE VIEW run_rows AS SELECT run, stage, key FROM run_pieces JOIN piece_rows USING (piece);
