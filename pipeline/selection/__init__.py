"""Ranking a direction's paths on a corpus, for `select` and `--pivots selected`."""
