"""What a training is given, and what its folder records."""

import unicodedata
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from .errors import InputError
from .merging_recipes import MergeRecipe
from .recipes import digest
from .records import Json
from .settings.effects import without_defaults

Method: TypeAlias = Literal["direct", "fid", "trice", "llm", "distil"]

USES = {
    "direct": "--direct-model",
    "distil": "--direct-model",
    "fid": "--strategy fid --merger-model",
    "trice": "--strategy trice --merger-model",
    "llm": "--strategy llm --merger-model",
    "llm-direct": "--strategy llm-direct --merger-model",
}
"""The flags that go before a trained folder's name."""

CARD_FILE = "training.json"
IN_USE = "current"
"""In a distilled model's folder: the link to the version in use."""
STATE_FILE = "state.pt"
SEEN_FILE = "training_sentences.txt"
"""The `sentence_hash` of every source that the model was trained on, one a line."""


class Example(NamedTuple):
    item: Json
    """An input of `MergeRecipe`; without candidates where the model only translates."""
    reference: str


PhaseNumber = Annotated[int, Field(validation_alias=AliasChoices("phase", "stage"))]
"""Counted from 1. In the folders of earlier releases, its key is `stage`."""


class Validation(BaseModel):
    """A model's scores on the validation data. `loss` is in nats per reference token."""

    phase: PhaseNumber
    step: int
    bleu: float
    loss: float


class CorpusRecord(BaseModel):
    name: str
    pairs: int
    fingerprint: str


class TrainingSpec(BaseModel):
    """Everything that affects the trained model. A checkpoint resumes only under an equal spec."""

    method: Method
    source: str
    target: str
    base: str
    base_fingerprint: str
    family: str | None
    train: CorpusRecord
    valid: CorpusRecord
    settings: Json
    top_k: int | None = None
    candidates: Json | None = None
    """The models and settings that gave the candidates, or a distilled model's teacher."""
    prompt: str | None = None

    def differences(self, other: "TrainingSpec") -> list[str]:
        """Names of what differs. Files may have moved, as long as their content is the same."""
        ours, theirs = self.essentials(), other.essentials()
        return [name for name in ours | theirs if ours.get(name) != theirs.get(name)]

    def essentials(self) -> Json:
        return {
            **self.model_dump(include={"method", "source", "target", "family", "top_k", "prompt"}),
            "base": self.base_fingerprint,
            "train": self.train.fingerprint,
            "valid": self.valid.fingerprint,
            **without_defaults(self.settings | (self.candidates or {})),
        }


class Trial(BaseModel):
    """One system on the validation sentences."""

    bleu: float | None
    chrf_plus_plus: float | None
    """Both are None for the teacher, where its own translations are the references."""
    flagged: int
    seconds: float
    """What the translations took when they were computed, without loading models."""


class StudentComparison(BaseModel):
    """A distilled model beside its rivals, and what was decided."""

    against: Literal["references", "teacher"]
    sentences: int
    systems: dict[str, Trial]
    """`student`, `untuned`, `teacher`, and `in use` if the folder had a model."""
    version_in_use: str | None
    promoted: bool
    reason: str


class TrainingCard(TrainingSpec):
    """The content of `training.json`."""

    validation: Validation
    """The scores of the weights that were kept."""
    history: list[Validation]
    bleu_signature: str
    files: list[str]
    comparison: StudentComparison | None = None
    """Only a distilled model has one."""


class LocalLlmRecipe(MergeRecipe):
    """A reply from a language model in this process.

    The input is `MergeRecipe`'s. Output, raw: `{"reply", "finish_reason", "tokens"}`.
    """

    method: str = "local-llm"
    version: int = 2
    prompt: str
    temperature: float = 0.0
    reply_tokens: int | None = None
    """None lets the source's length decide."""


def read_card(folder: Path) -> TrainingCard | None:
    path = folder / CARD_FILE
    try:
        return TrainingCard.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError:
        raise InputError(
            f"{path} is damaged, or was not written by `pivotmt train`. "
            "Restore it, or train into another folder."
        ) from None


def sentence_hash(text: str) -> str:
    """Equal for sentences that differ only in case, spacing and punctuation."""
    kept = (sign for sign in text.casefold() if unicodedata.category(sign)[0] not in "PZC")
    return digest(unicodedata.normalize("NFC", "".join(kept) or text))[:8].hex()


def read_seen(folder: Path) -> set[str]:
    path = folder / SEEN_FILE
    return set(path.read_text().split()) if path.is_file() else set()
