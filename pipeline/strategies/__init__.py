"""Strategies: short functions that compose stages.

Each takes a `Plan`, refuses bad settings at once, and returns the function that translates a
window of sentences.
"""

from ...core.errors import InputError
from ...core.records import Sentence, SentenceResult
from ...core.registry import Registry
from ...core.strategy import Strategy
from ..plan import Plan
from ..unread import warning_of_unread

STRATEGIES = Registry(
    "strategy",
    __package__,
    {
        "auto": ".auto:auto",
        "direct": ".paths:direct",
        "pivot:LANG": ".paths:pivot",
        "multiavg": ".paths:ensemble",
        "maxens": ".paths:ensemble",
        "logavg": ".paths:ensemble",
        "multiavg-raw": ".paths:ensemble",
        "maxens-raw": ".paths:ensemble",
        "eva": ".eva:eva",
        "best": ".selection:best",
        "mbr": ".selection:mbr",
        "fuse": ".selection:fuse",
        "genfuser": ".genfuser:genfuser",
        "llm": ".llm:llm",
        "llm-direct": ".llm:llm_direct",
        "fid": ".trained:fid",
        "trice": ".trained:trice",
    },
)


def check_strategy(name: str) -> str:
    """The name's entry in the table. This needs no model, so it can be asked first."""
    if name == "pivot":
        raise InputError("The strategy `pivot` needs a language, as in pivot:en.")
    entry = "pivot:LANG" if name.startswith("pivot:") else name
    STRATEGIES.check(entry)
    return entry


def prepare_strategy(plan: Plan) -> Strategy:
    strategy = warning_of_unread(
        plan, STRATEGIES.load(check_strategy(plan.settings.strategy))(plan)
    )

    def counted(sentences: list[Sentence]) -> list[SentenceResult]:
        plan.run.cache.hops.sentences += len(sentences)
        return strategy(sentences)

    return counted
