"""One task per stage, and one for training. None touches the database."""

from ..core.registry import Registry

# These take a recipe, a chunk of inputs and a `Runtime`, and give a result or a failure per input.
CHUNK_TASKS = Registry(
    "stage",
    __package__,
    {
        "generate": "..models.chunks.generate:generate",
        "ensemble": "..models.chunks.generate:ensemble",
        "rank": "..models.chunks.rank:rank",
        "merge": "..models.chunks.merge:merge",
        "align": "..models.chunks.markup:align",
        "recase": "..models.chunks.markup:recase",
        "score": "..models.chunks.score:score",
    },
)
