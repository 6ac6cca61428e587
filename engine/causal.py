"""The stepper for any `transformers` decoder-only model. A view's input is its prompt."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .logits import Logits
from .stepper import CacheRows, Tokens, distinct, is_unmoved, pad_left

_MOST_LOGITS = 2**27


class CausalStepper:
    """The search knows one end token, so the probabilities of all `ends` go to the first."""

    def __init__(self, model: Any, ends: Sequence[int]) -> None:
        self.model = model.eval()
        self.device: torch.device = model.device
        self._ends = torch.tensor(ends, device=self.device)
        parameters = inspect.signature(model.forward).parameters
        self._skips_logits = "logits_to_keep" in parameters
        # The cache's name differs between versions of transformers.
        self._cache_name = "cache" if "cache" in parameters else "past_key_values"
        config = model.config.get_text_config()
        self.vocabulary_size: int = config.vocab_size
        heads = config.num_attention_heads
        width = (
            config.hidden_size * (getattr(config, "num_key_value_heads", None) or heads) // heads
        )
        # Keys and values, and as much again for the prompt and for the copy that reordering makes.
        self.cache_bytes_per_token: int = (
            4 * config.num_hidden_layers * width * model.dtype.itemsize
        )

    def begin(self, inputs: Sequence[Tokens], beam: int) -> "CausalDecoding":
        return CausalDecoding(self, inputs)

    def force(self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], prefix: int) -> Tensor:
        wanted = [output[prefix:] for output in outputs]
        rows = max(_MOST_LOGITS // (max(map(len, wanted)) * self.vocabulary_size), 1)
        starts = range(0, len(inputs), rows)
        return torch.cat([self._force(inputs[i : i + rows], wanted[i : i + rows]) for i in starts])

    def _force(self, prompts: Sequence[Tokens], replies: Sequence[Tokens]) -> Tensor:
        sequences = [prompt + reply[:-1] for prompt, reply in zip(prompts, replies, strict=True)]
        wanted, scored = pad_left(replies, self.device)  # [rows, longest reply]
        logits, _ = self.run(*pad_left(sequences, self.device), last=wanted.shape[1])
        rows = torch.arange(int(scored.sum()), device=self.device)
        return Logits(logits[scored]).of(rows, wanted[scored])

    def run(
        self, tokens: Tensor, real: Tensor, cache: Any = None, last: int = 0
    ) -> tuple[Tensor, Any]:
        """Logits [rows, positions, vocabulary], and the cache. `real` covers cached tokens too.

        By default, only the last position is scored. `last` scores that many, and keeps no cache.
        """
        is_step, last = not last, last or 1
        output = self.model(
            input_ids=tokens,
            attention_mask=real.long(),
            position_ids=(real.cumsum(1) - 1).clamp_min(0)[:, -tokens.shape[1] :],
            use_cache=is_step,
            **{self._cache_name: cache},
            **({"logits_to_keep": last} if self._skips_logits else {}),
        )
        logits = output.logits[:, -last:].float()
        if len(self._ends) > 1:
            logits[..., self._ends[0]] = logits[..., self._ends].logsumexp(-1)
            logits[..., self._ends[1:]] = -torch.inf
        return logits, output["cache"] if "cache" in output else output.get("past_key_values")


class CausalDecoding(CacheRows):
    def __init__(self, stepper: CausalStepper, prompts: Sequence[Tokens]) -> None:
        self._stepper = stepper
        unique, places = distinct(prompts, stepper.device)
        super().__init__(places)
        tokens, self._real = pad_left(
            unique, stepper.device
        )  # Like the cache, a row for each beam.
        logits, self._cache = stepper.run(tokens, self._real)
        self._first: Tensor | None = logits[:, 0]

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Logits:
        tokens, pasts = self.for_step(tokens, rows)
        if len(pasts) != len(self._real) or not is_unmoved(pasts):
            self._cache.reorder_cache(pasts)
            self._real = self._real[pasts]
        if self._first is not None:  # The prompt has already given the first step's logits.
            logits, self._first = self._first[pasts], None
            return Logits(logits)
        self._real = torch.cat([self._real, self._real.new_ones(len(self._real), 1)], 1)
        logits, self._cache = self._stepper.run(tokens, self._real, self._cache)
        return Logits(logits[:, 0])
