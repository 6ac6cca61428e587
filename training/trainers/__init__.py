"""Training: one loop, and a `Trainer` for each method."""

from ...core.registry import Registry

TRAINERS = Registry(
    "training method",
    __package__,
    {
        "direct": ".direct:DirectTrainer",
        "distil": ".distil:StudentTrainer",
        "fid": ".fid:FidTrainer",
        "trice": ".trice:TriceTrainer",
        "llm": ".llm:LlmTrainer",
    },
)
