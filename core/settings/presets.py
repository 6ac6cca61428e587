"""Named bundles of settings. A flag, a variable or a config key overrides a preset."""

from typing import Any

# The papers translate benchmark lines as they are, in full precision, and choose by score alone.
_AS_IN_THE_PAPERS = {
    "precision": "fp32",
    "beam": 5,
    "split": False,
    "preprocess": False,
    "guards": "flag",
}
_RANK_AND_MERGE = {"pivots": ("selected",), "ranker": "cometkiwi", "top_k": 3, "strategy": "llm"}

PRESETS: dict[str, dict[str, Any]] = {
    "lite": {"model": "google/flan-t5-base"},
    "multipivot": {
        **_AS_IN_THE_PAPERS,
        "model": "facebook/m2m100_418M",
        "strategy": "maxens",
        "metrics": ("spbleu", "hallucination", "tng"),
        "spbleu_model": "flores101",
        "hallucination_chrf": "chrf+++",
    },
    "pivote": {
        **_AS_IN_THE_PAPERS,
        **_RANK_AND_MERGE,
        "candidates": ("pivots",),
        "metrics": ("bleu", "chrf++", "comet"),
    },
    "full": {
        **_RANK_AND_MERGE,
        "candidates": ("direct", "pivots", "multiavg", "maxens"),
        "metrics": ("bleu", "chrf++", "comet", "hallucination", "unfaithful"),
    },
}
PAPERS = ("multipivot", "pivote")
"""The presets that keep every beam, in any precision."""
