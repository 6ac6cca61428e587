"""The panels of `--help`, in order, and the commands that their settings belong to."""

from typing import NamedTuple

# "train" stands for every method, and "train fid" for that one alone.
TRANSLATING = ("translate", "evaluate", "precision", "train distil")
_READING = ("translate", "precision", "train distil")
MERGING = (*TRANSLATING, "combine")
PIVOTING = (*TRANSLATING, "train fid", "train llm")
GENERATING = (*PIVOTING, "train trice", "train ranker")
DECODING = (*MERGING, "select", "train")
COMPUTING = (*DECODING, "score", "check")


class Panel(NamedTuple):
    title: str
    commands: tuple[str, ...]
    """Those that a setting in this panel belongs to, unless it says otherwise."""
    described_in: tuple[str, ...] = ()
    """If given, the help of any other command lists only the names, to stay short."""


PANELS = (
    COMMON := Panel("Common settings", DECODING),
    TRAIN := Panel("Training", ("train",)),
    CORPUS := Panel("Corpus", ("evaluate", "select"), ("evaluate", "select", "score")),
    METRICS := Panel("Metrics", ("evaluate", "score"), ("evaluate", "score")),
    TEXT := Panel("Files and text", (*_READING, "cache forget"), ("translate",)),
    SELECT := Panel("Selecting pivots", (*PIVOTING, "select", "train ranker"), ("select",)),
    RANK := Panel("Ranking and merging", (*PIVOTING, "combine"), ("combine",)),
    LLM := Panel("LLM", (*PIVOTING, "combine"), ("combine",)),
    MODEL := Panel("Model and decoding", DECODING, ("translate",)),
    RUN := Panel("Running", COMPUTING, ("select",)),
)
