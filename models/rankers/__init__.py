"""Rankers whose scores are rows of the rank stage. `agreement` and `fixed` are in flows."""

from ...core.registry import Registry

RANKERS = Registry(
    "ranker",
    __package__,
    {
        "cometkiwi": ".cometkiwi:CometKiwi",
        "metricx": ".metricx:MetricXRanker",
        "embedding": ".embedding:Embedding",
        "pairranker": ".pairranker:PairRanker",
        "oracle": ".oracle:ChrfOracle",
        "oracle-comet": ".oracle:CometOracle",
    },
)
