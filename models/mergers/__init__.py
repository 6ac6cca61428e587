"""Mergers that run in this process, by the `method` of their recipe.

Each is built from `(folder, device)`, or from nothing if its recipe has no weights, and has
`merge(recipe, inputs, batch_size) -> list[Row]`.
"""

from ...core.registry import Registry

MERGERS = Registry(
    "merger",
    __package__,
    {
        "mbr-chrf": ".mbr:ChrfMbr",
        "mbr-comet": ".mbr:CometMbr",
        "mbr-metricx": ".mbr:MetricXMbr",
        "mbr-plugin": ".mbr:PluginMbr",
        "genfuser": ".genfuser:GenFuser",
        "fid": ".fid:load_fid",
        "trice": ".trice:load_trice",
        "local-llm": ".local_llm:LocalLlm",
    },
)
