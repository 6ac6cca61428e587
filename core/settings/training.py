"""Settings of `train` alone. They are flags and keywords, but neither variables nor config keys."""

from typing import Any, Literal

from pydantic import ValidationError

from ..errors import InputError
from .changes import DATA, NOTHING, TRAINING
from .fields import Group, ModelName, UserPath, setting
from .load import describe_problem
from .panels import TRAIN

_DISTIL = ("train distil",)
_WITH_ADAPTERS = ("train llm", "train distil")
_ON_PAIRS = ("train direct", "train fid", "train trice", "train llm")


class TrainingSettings(Group):
    text: UserPath | None = setting(None, TRAIN, DATA, only=_DISTIL)
    """A document or a folder in the source language, for the teacher to translate."""
    reword: bool | None = setting(None, TRAIN, TRAINING, only=_DISTIL)
    """Also learn from each sentence as it comes back from a pivot language. This doubles the
    teacher's work, so it is the default only up to 300 million parameters."""
    keep_share: float = setting(0.6, TRAIN, TRAINING, only=_DISTIL, gt=0, le=1)
    """The share of unflagged translations to learn from: those that `auto` trusts most."""
    blend: float = setting(0.6, TRAIN, TRAINING, only=_DISTIL, gt=0, le=1)
    """How far the saved weights lie from the untuned towards the trained. 1 is all the way."""
    train: ModelName | None = setting(None, TRAIN, DATA)
    """People's translations: a pattern such as `data/train.{lang}`, opus:NAME, hf:NAME, ..."""
    valid: ModelName | None = setting(None, TRAIN, DATA)
    """The validation corpus. By default up to a tenth of the sentences is held out."""
    valid_limit: int | None = setting(None, TRAIN, DATA, ge=1)
    """Validate on only the first lines. --limit does the same for training."""
    drop_overlap: bool = setting(False, TRAIN, DATA, only=_ON_PAIRS)
    """Leave out training pairs whose source is also validated on, instead of refusing them."""
    max_pair_tokens: int = setting(256, TRAIN, TRAINING, ge=1, le=1000)
    """Pairs with a longer source or reference are left out."""
    base: ModelName | None = setting(None, TRAIN, DATA)
    """The model to start from. By default --model; for fid mT5-base, and for llm Llama-3-8B."""
    task: Literal["merge", "translate"] = setting("merge", TRAIN, TRAINING, only=("train llm",))
    """For llm: learn the merge prompt, or the baseline's prompt without candidates."""
    learning_rate: float | None = setting(None, TRAIN, TRAINING, gt=0, allow_inf_nan=False)
    """AdamW's rate. By default 2e-5 for direct, 1e-4 for fid, 5e-5 for trice, 2e-4 for llm;
    for distil it goes by the model's size."""
    train_batch_size: int = setting(2, TRAIN, TRAINING, ge=1)
    """Sentence pairs per step."""
    dropout: float = setting(0.1, TRAIN, TRAINING, ge=0, lt=1)
    """The dropout of the model, or for llm of its adapters."""
    epochs: int | None = setting(None, TRAIN, TRAINING, ge=1)
    """The most passes over the data, per phase. With a limit, the rate falls linearly to zero."""
    max_steps: int | None = setting(None, TRAIN, TRAINING, ge=1)
    """The most steps, per phase."""
    warmup_steps: int = setting(0, TRAIN, TRAINING, ge=0)
    """Steps over which the rate first rises."""
    validate_every: int | None = setting(None, TRAIN, TRAINING, ge=1)
    """Steps between validations. By default 30,000, or one epoch if that is shorter."""
    patience: int = setting(3, TRAIN, TRAINING, ge=1)
    """Stop after this many validations in a row without a better BLEU."""
    adapters: bool | None = setting(None, TRAIN, TRAINING, only=_DISTIL)
    """Train adapters, and not the whole model. The default above 300 million parameters."""
    lora_rank: int = setting(16, TRAIN, TRAINING, only=_WITH_ADAPTERS, ge=1)
    """The rank of the adapters."""
    lora_alpha: int = setting(64, TRAIN, TRAINING, only=_WITH_ADAPTERS, ge=1)
    """The adapters' scale is alpha over rank."""
    qlora: bool = setting(False, TRAIN, TRAINING, only=("train llm",))
    """For llm: hold the base model in 4 bits while training. It needs the extra `qlora`."""
    seed: int = setting(0, TRAIN, TRAINING)
    """Decides the order of the data, dropout and new weights."""
    checkpoint_seconds: float = setting(300, TRAIN, NOTHING, ge=0)
    """The time between checkpoints. Each validation saves one too."""
    overwrite: bool = setting(False, TRAIN, NOTHING)
    """Replace the model in --out, or the checkpoint of another training. For distil: even with a
    worse model."""


def split_training_settings(given: dict[str, Any]) -> tuple[TrainingSettings, dict[str, Any]]:
    """The training settings among these keywords, and the keywords that remain."""
    rest = dict(given)
    own = {name: rest.pop(name, None) for name in TrainingSettings.model_fields}
    try:
        return TrainingSettings(**{k: v for k, v in own.items() if v is not None}), rest
    except ValidationError as error:
        raise InputError(" ".join(map(describe_problem, error.errors()))) from None
