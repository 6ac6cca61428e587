"""What a worker computes for one chunk of each stage. None of it touches the database."""

from ...core.registry import Registry

# These take a recipe, a chunk of inputs and a `Runtime`, and give a result or a failure per input.
CHUNKS = Registry(
    "stage",
    __package__,
    {
        "generate": ".generate:generate",
        "ensemble": ".generate:ensemble",
        "rank": ".rank:rank",
        "merge": ".merge:merge",
        "align": ".markup:align",
        "recase": ".markup:recase",
        "score": ".score:score",
    },
)
