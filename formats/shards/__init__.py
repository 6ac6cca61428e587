"""The files of a data set: Parquet, Arrow and JSON Lines, read and written as streams of rows."""
