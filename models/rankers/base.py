"""What the rank stage asks of a ranker. A ranker's module imports torch only when it is built."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal

from ...core.records import Json
from ...core.settings import Settings


class Ranker(ABC):
    """A ranker with a `model` is built from `(folder, device)`; others take no arguments."""

    reads: ClassVar[Literal["source", "pair", "reference"]] = "source"
    """What a candidate is judged against, besides the source: another one, or the reference."""
    default_model: ClassVar[str | None] = None

    @classmethod
    def model(cls, settings: Settings) -> str | None:
        """The name of its weights."""
        return cls.default_model and (settings.ranker_model or cls.default_model)

    @staticmethod
    def library() -> str | None:
        """The scoring library and its version. Raises InputError if it is not installed."""
        return None

    @staticmethod
    def warning(languages: Sequence[str]) -> str | None:
        return None

    @abstractmethod
    def score(self, inputs: list[Json], batch_size: int | None) -> list[float]:
        """A number for each input of `RankRecipe`; higher is better."""
