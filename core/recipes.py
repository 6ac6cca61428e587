"""A recipe holds all that changes a stage's result. With a row's input, it makes the cache key."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from .records import Json

Precision = Literal["fp32", "bf16", "fp16", "int8", "int8-screened"]
"""The last is int8 with a screened vocabulary: only the likeliest tokens are scored exactly."""

_ENCODER = json.JSONEncoder(
    sort_keys=True, ensure_ascii=False, separators=(",", ":"), allow_nan=False
)


def canonical_json(value: Any) -> str:
    return _ENCODER.encode(value)


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=())


class Weights(Frozen):
    """An exact set of model files. A folder may move or be renamed and keep its rows."""

    fingerprint: str
    """`hub-id@commit`, or the hash of a folder's content."""
    location: str = Field(exclude=True)
    """The hub id, or the folder's absolute path."""

    @property
    def revision(self) -> str | None:
        """The hub commit; None for a folder."""
        return self.fingerprint.partition("@")[2] or None


class TranslationModel(Frozen):
    """A translation model as it is run."""

    weights: Weights
    family: str
    precision: Precision
    version: int = Field(default=1, exclude_if=lambda version: version == 1)
    """The family's `version`. Stored hops have keys without the first, so it is left out."""


class Recipe(Frozen):
    """A method with its settings. Raise a subclass's `version` to discard its stored rows.

    A field with `exclude=True` reaches the task but neither the key nor the database.
    """

    method: str
    version: int = 1

    def to_json(self) -> str:
        return canonical_json(self.model_dump(mode="json"))

    def keys(self, inputs: Iterable[Json]) -> list[bytes]:
        recipe = self.to_json()
        return [digest(recipe + canonical_json(item)) for item in inputs]


class DecodeRecipe(Recipe):
    """Beam search under the rule `method`.

    Input: `{"views": [[language, text], ...], "target": language}`, and for contrastive decoding
    `"other_sources": [[language, text], ...]` and `"wrong_languages": [language, ...]`.
    With `"terms"` (see `core/terms.py`), the search is steered to hold them.
    Output: `{"text", "score", "flags", "tokens", "runners_up": [{"text", "score", "flags"}, ...]}`.
    """

    model: TranslationModel
    beam: int
    margin: float | None = Field(default=None, exclude_if=lambda margin: margin is None)
    """A beam this far behind its sentence's best, in log p, is dropped. None keeps every beam."""
    source_contrast: float = 0.0
    language_contrast: float = 0.0


class LikelihoodRecipe(Recipe):
    """The mean log-probability per token of `text` as a translation of `given`.

    Input: `{"given": [language, text], "text": [language, text]}`. Output: `{"score"}`.
    """

    method: str = "likelihood"
    model: TranslationModel


class Runtime(Frozen):
    """How a task runs. None of it may change a result, so none of it is in a key."""

    device: str = "auto"
    batch_size: int | None = None
    threads: int | None = None
