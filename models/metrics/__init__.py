"""Metrics, by name. Each turns a segment into statistics, and summed statistics into a score."""

from ...core.registry import Registry
from ...core.score_recipes import PLUGIN

METRICS = Registry(
    "metric",
    __package__,
    {
        "bleu": ".bleu:Bleu",
        "spbleu": ".spbleu:SpBleu",
        "chrf": ".chrf:Chrf",
        "chrf++": ".chrf:ChrfPlusPlus",
        "comet": ".judged:CometMetric",
        "metricx": ".judged:MetricXMetric",
        "metricx_qe": ".judged:MetricXQe",
        "hallucination": ".hallucination:Hallucination",
        "unfaithful": ".unfaithful:Unfaithful",
        "tng": ".top_ngram:TopNgram",
        "off_target": ".off_target:OffTarget",
        PLUGIN: ".judged:PluginMetric",
    },
)
