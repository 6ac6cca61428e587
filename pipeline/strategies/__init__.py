"""Strategies: short functions that compose stages.

Each takes a `Plan`, refuses bad settings at once, and returns the function that translates a
window of sentences, together with what that function needs.
"""

from ...core.errors import InputError
from ...core.plugins import Own
from ...core.registry import Registry
from ...core.strategy import Strategy
from ...models.plugins import is_plugin
from ..needs import Needs
from ..plan import Plan
from .checking import with_meaning_checked

OWN = "FILE.py:CLASS"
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
        OWN: ".own:own",
    },
)


def check_strategy(name: str) -> str:
    """The name's entry in the table. This needs no model, so it can be asked first."""
    if isinstance(name, Own) or is_plugin(name):
        return OWN
    if name == "pivot":
        raise InputError("The strategy `pivot` needs a language, as in pivot:en.")
    entry = "pivot:LANG" if name.startswith("pivot:") else name
    STRATEGIES.check(entry)
    return entry


def prepare_strategy(plan: Plan) -> tuple[Strategy, Needs]:
    return with_meaning_checked(plan, STRATEGIES.load(check_strategy(plan.settings.strategy)))
