"""What the loop needs of a training method."""

import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from ...core.merging_recipes import MergeRecipe
from ...core.recipes import Runtime
from ...core.records import Failure, Json
from ...core.settings.training import TrainingSettings
from ...core.training import Example, TrainingSpec
from ...engine.checkpoint import read_json
from ...engine.devices import resolve_device
from ...models.mergers.fid import Fid
from ...models.mergers.seq2seq import Seq2Seq, load_backbone

_TOKENIZER_FILES = (
    "tokenizer*.json",
    "tokenization_small100.py",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "*.model",
)


@dataclass(frozen=True)
class TrainingSetup:
    base: Path
    spec: TrainingSpec
    settings: TrainingSettings
    runtime: Runtime
    beam: int
    """For translating the validation sentences."""

    @property
    def device(self) -> torch.device:
        return resolve_device(self.runtime.device)


@dataclass(frozen=True)
class Phase:
    """One run of the training loop (TRICE has two), on the trainable parameters of `module`."""

    module: nn.Module
    token_losses: Callable[[Sequence[Example]], Tensor]
    translate: Callable[[list[Json]], list[str]]
    rate_factors: dict[str, float] = field(default_factory=dict)
    """Multiples of the learning rate, by the name of a child of `module`."""
    parts: Callable[[list[Example]], list[list[Example]]] = lambda batch: [batch]
    """Divides a batch that would need too much memory. The parts' gradients are added up."""


class Trainer(ABC):
    def __init__(self, setup: TrainingSetup) -> None:
        self.setup = setup

    @abstractmethod
    def count_tokens(self, text: str) -> int: ...

    @abstractmethod
    def phases(self) -> Iterator[Phase]:
        """A phase is built only after the previous one has restored its best weights."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...


class Seq2SeqTrainer(Trainer):
    """Fine-tunes a translation model on one direction. Subclasses train other things on it."""

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup)
        assert setup.spec.family
        self.backbone = load_backbone(
            setup.base, setup.spec.family, setup.device, setup.settings.dropout
        )

    def count_tokens(self, text: str) -> int:
        return len(self.backbone.vocabulary.text_tokens(text))

    def phases(self) -> Iterator[Phase]:
        yield self.phase(Seq2Seq(self.backbone))

    def phase(self, reader: Seq2Seq, **rate_factors: float) -> Phase:
        recipe = MergeRecipe(method="validation", beam=self.setup.beam)

        def translate(items: list[Json]) -> list[str]:
            rows = reader.merge(recipe, items, self.setup.runtime.batch_size)
            return ["" if isinstance(row, Failure) else row["text"] for row in rows]

        return Phase(reader, reader.token_losses, translate, rate_factors)

    def save(self, folder: Path) -> None:
        self.backbone.model.save_pretrained(folder)
        # The rest is copied, since `transformers` would rewrite it in its own version's way:
        # version 5 calls mT5's embeddings tied, and version 4 would believe it.
        config = read_json(self.setup.base, "config.json") | {"dtype": "float32"}
        config.pop("torch_dtype", None)
        (folder / "config.json").write_text(json.dumps(config, indent=2))
        for pattern in _TOKENIZER_FILES:
            for path in self.setup.base.glob(pattern):
                shutil.copyfile(path, folder / path.name)


class FidTrainer(Seq2SeqTrainer):
    def phases(self) -> Iterator[Phase]:
        yield self.phase(Fid(self.backbone))
