"""The stages of the pipeline, and where each keeps its rows."""

from typing import NamedTuple


class Stage(NamedTuple):
    name: str
    table: str


SELECT = Stage("select", "path_rankings")
RECASE = Stage("recase", "recasings")
GENERATE = Stage("generate", "translations")
ENSEMBLE = Stage("ensemble", "ensembles")
RANK = Stage("rank", "quality")
MERGE = Stage("merge", "merges")
ALIGN = Stage("align", "alignments")
SCORE = Stage("score", "scores")
STAGES = (SELECT, RECASE, GENERATE, ENSEMBLE, RANK, MERGE, ALIGN, SCORE)
