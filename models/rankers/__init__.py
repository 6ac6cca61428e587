"""The rankers whose scores are stored. `agreement` and `fixed` are in pipeline/stages/rank.py."""

from collections.abc import Callable, Iterable
from importlib import metadata
from typing import Literal, NamedTuple

from ...core.settings import Settings
from ..comet_model import coverage_warning, library_version


class Ranker(NamedTuple):
    """What must be known of a ranker before it is loaded."""

    model: Callable[[Settings], str | None]
    """The name of its weights, if it has any."""
    reads: Literal["source", "pair", "reference"] = "source"
    """What a candidate is compared with: its source alone, another candidate, or the reference."""
    library: Callable[[], str | None] = lambda: None
    """The scoring library and its version. It raises InputError if that is not installed."""
    warning: Callable[[Iterable[str]], str | None] = lambda languages: None


_COMETKIWI = Ranker(
    lambda settings: settings.ranker_model or "Unbabel/wmt22-cometkiwi-da",
    library=lambda: f"unbabel-comet {library_version()}",
    warning=coverage_warning,
)

RANKERS = {
    "cometkiwi": _COMETKIWI,
    "metricx": Ranker(lambda settings: settings.ranker_model or settings.metricx_model),
    "embedding": Ranker(lambda settings: settings.ranker_model or "sentence-transformers/LaBSE"),
    "pairranker": Ranker(lambda settings: settings.ranker_model or "llm-blender/PairRM-hf", "pair"),
    # An oracle reads the reference, and so shows the best that any ranker could do.
    "oracle": Ranker(
        lambda settings: None, "reference", lambda: f"sacrebleu {metadata.version('sacrebleu')}"
    ),
    "oracle-comet": _COMETKIWI._replace(
        model=lambda settings: settings.comet_model, reads="reference"
    ),
}
