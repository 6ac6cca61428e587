"""COMETkiwi (Rei et al. 2022), PivotE's ranker: quality estimated without a reference."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.records import Json
from ..comet import Comet, Sample, coverage_warning, library_version
from .base import Ranker


class CometKiwi(Ranker):
    default_model = "Unbabel/wmt22-cometkiwi-da"

    def __init__(self, folder: Path, device: Any) -> None:
        self.comet = Comet(folder, device)

    @staticmethod
    def library() -> str:
        return f"unbabel-comet {library_version()}"

    @staticmethod
    def warning(languages: Sequence[str]) -> str | None:
        return coverage_warning(languages)

    def score(self, inputs: list[Json], batch_size: int | None) -> list[float]:
        return self.comet.score([_sample(item) for item in inputs], batch_size)


def _sample(item: Json) -> Sample:
    reference = {"ref": item["reference"]} if "reference" in item else {}
    return {"src": item["source"][1], "mt": item["text"][1], **reference}
