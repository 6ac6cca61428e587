"""The best that any ranker could do: each candidate's score against the reference."""

from importlib import metadata

from ...core.records import Json
from ...core.settings import Settings
from .base import Ranker
from .cometkiwi import CometKiwi


class ChrfOracle(Ranker):
    """Sentence chrF++."""

    reads = "reference"

    @staticmethod
    def library() -> str:
        return f"sacrebleu {metadata.version('sacrebleu')}"

    def score(self, inputs: list[Json], batch_size: int | None) -> list[float]:
        from sacrebleu.metrics import CHRF

        chrf = CHRF(word_order=2)
        return [chrf.sentence_score(item["text"][1], [item["reference"]]).score for item in inputs]


class CometOracle(CometKiwi):
    """COMET-22: the row COMET* of PivotE's Table 9."""

    reads = "reference"

    @classmethod
    def model(cls, settings: Settings) -> str:
        return settings.comet_model
