"""MetricX-24 (Juraska et al., 2024): an mT5 that predicts an error score from 0 to 25.

It reads a reference if there is one. The score is one logit of the decoder's first step.
"""

from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from sentencepiece import SentencePieceProcessor
from transformers import MT5Model

from ..core.errors import InputError
from ..engine.checkpoint import Checkpoint, read_json
from ..engine.devices import dtype_on
from ..engine.stepper import pad
from .batching import map_batches
from .judges import Sample

_SCORE_TOKEN = 250089
_WORST = 25
_MOST_TOKENS = 1536
# The published checkpoints have no tokenizer of their own.
_TOKENIZER = ("google/mt5-xl", "spiece.model")


class _Headless(MT5Model):
    _keys_to_ignore_on_load_unexpected = ["lm_head.weight"]  # noqa: RUF012


class MetricX:
    def __init__(self, folder: Path, device: Any) -> None:
        config = read_json(folder, "config.json")
        if config.get("model_type") != "mt5" or config.get("vocab_size", 0) <= _SCORE_TOKEN:
            raise InputError(f"{folder} is not a MetricX model. Correct --metricx-model.")
        self.tokenizer, self.device = _tokenizer(folder), device
        # transformers 5 would tie the output layer to the embeddings, so we read its one row
        # ourselves. That also spares the memory of the other 250,000.
        try:
            self.head = Checkpoint(folder)["lm_head.weight"][_SCORE_TOKEN].float().clone()
        except KeyError:
            raise InputError(f"{folder} has no lm_head, so it is not a MetricX model.") from None
        self.model: Any = _Headless.from_pretrained(folder, dtype=dtype_on(device))
        self.model.to(device).eval()

    def errors(self, samples: list[Sample], batch_size: int | None) -> list[float]:
        """Lower is better."""
        return map_batches(self._errors, list(map(self._tokens, samples)), len, batch_size)

    def _tokens(self, sample: Sample) -> tuple[int, ...]:
        text = f"source: {sample.source} candidate: {sample.translation}"
        if sample.reference is not None:
            text += f" reference: {sample.reference}"
        # It was trained without the end token, which counts towards the limit all the same.
        return tuple(self.tokenizer.encode(text)[: _MOST_TOKENS - 1])

    def _errors(self, inputs: list[tuple[int, ...]]) -> list[float]:
        tokens, real = pad(inputs, 0, self.device)
        with torch.inference_mode():
            states = self.model(
                input_ids=tokens,
                attention_mask=real.long(),
                decoder_input_ids=tokens.new_zeros(len(inputs), 1),
                use_cache=False,
            ).last_hidden_state  # [samples, 1, width]
        return (states[:, 0].float().cpu() @ self.head).clamp(0, _WORST).tolist()


def _tokenizer(folder: Path) -> Any:
    path = folder / _TOKENIZER[1]
    pieces = SentencePieceProcessor()
    try:
        pieces.Load(str(path) if path.is_file() else hf_hub_download(*_TOKENIZER))
        return pieces
    except Exception as error:  # The hub's errors have no common base across its versions.
        raise InputError(
            f"MetricX needs the file {_TOKENIZER[1]} of {_TOKENIZER[0]}, which could not be had "
            f"({type(error).__name__}). Check the network, or put a copy in {folder}."
        ) from error
