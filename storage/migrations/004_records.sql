-- An output's record now has a line for each segment, with its key and whose translation it is.
-- Older rows keep their `slots`, which the next run that reads the output turns into such lines.
ALTER TABLE written_files ADD COLUMN segments VARCHAR;
ALTER TABLE written_files ADD COLUMN is_whole BOOLEAN DEFAULT true;
