"""The commands that measure: evaluate, score, select and precision, and their report."""
