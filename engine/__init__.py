"""Beam search, the models that it steps through, and scoring a given translation."""
