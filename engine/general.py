"""The stepper for any `transformers` encoder-decoder."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, EncoderDecoderCache
from transformers.modeling_outputs import BaseModelOutput

from .logits import Logits
from .stepper import CacheRows, Tokens, distinct, is_unmoved, pad

_BLOCK = 8192
"""So many tokens of the vocabulary are scored at a time. mBART's whole one takes 1 MB a row."""


class GeneralDecoding(CacheRows):
    """Decodes from encoder states [views, tokens, width] and their mask [views, tokens]."""

    def __init__(
        self, model: Any, states: Tensor, mask: Tensor, banned: Sequence[int] = ()
    ) -> None:
        self._model, self._banned = model, banned
        self._states, self._mask = states, mask  # Like the cache, a row for each beam.
        self._views = torch.arange(len(states), device=states.device)  # Each row's view.
        super().__init__(self._views)
        # The cache's name differs between versions of transformers.
        is_renamed = "cache" in inspect.signature(model.forward).parameters
        self._cache_keyword = "cache" if is_renamed else "past_key_values"
        self._cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Logits:
        tokens, pasts = self.for_step(tokens, rows)
        self._select(pasts)
        output = self._model(
            encoder_outputs=BaseModelOutput(last_hidden_state=self._states),  # type: ignore
            attention_mask=self._mask,
            decoder_input_ids=tokens,
            use_cache=True,
            **{self._cache_keyword: self._cache},
        )
        logits = output.logits[:, -1]
        if self._banned:
            logits[:, list(self._banned)] = -torch.inf
        return Logits(logits)

    def _select(self, rows: Any) -> None:
        views = self._views[rows]
        if not views.equal(self._views):
            self._cache.reorder_cache(rows)
            self._states, self._mask, self._views = self._states[rows], self._mask[rows], views
        elif not is_unmoved(rows):
            # A view's beams have equal cross-attention keys, so those need no shuffling.
            self._cache.self_attention_cache.reorder_cache(rows)


class GeneralStepper:
    def __init__(self, model: Any, banned: Sequence[int] = ()) -> None:
        self.model, self._banned = model.eval(), banned
        self.device: torch.device = model.device
        config = model.config
        self.vocabulary_size: int = config.vocab_size
        # Twice the self-attention cache, since each beam also has its own cross-attention keys.
        self.cache_bytes_per_token: int = (
            4 * config.num_hidden_layers * config.hidden_size * model.dtype.itemsize
        )

    def begin(self, inputs: Sequence[Tokens], beam: int) -> GeneralDecoding:
        return GeneralDecoding(self.model, *self._encode(inputs), self._banned)

    def force(self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], prefix: int) -> Tensor:
        tokens, real = pad(outputs, self.model.config.pad_token_id, self.device)
        states = self._decode(inputs, tokens[:, :-1].contiguous())
        wanted = tokens[:, prefix:][real[:, prefix:]]
        rows = torch.arange(len(wanted), device=self.device)
        return Logits(states[:, prefix - 1 :][real[:, prefix:]], self._project).of(rows, wanted)

    def cross_attention(
        self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], depth: float
    ) -> Tensor:
        """[outputs, longest output, longest input]: the mean of one decoder layer's heads."""
        states, mask = self._encode(inputs)
        written, _ = pad(outputs, self.model.config.pad_token_id, self.device)
        decoder = self.model.get_decoder()
        usual = decoder.config._attn_implementation
        decoder.config._attn_implementation = "eager"  # The fused kernels keep no weights.
        try:
            layers = decoder(
                input_ids=written,
                encoder_hidden_states=states,
                encoder_attention_mask=mask,
                use_cache=False,
                output_attentions=True,
            ).cross_attentions  # per layer [outputs, heads, steps, input tokens]
        finally:
            decoder.config._attn_implementation = usual
        return layers[int(depth * len(layers))].float().mean(1)

    def _decode(self, inputs: Sequence[Tokens], tokens: Tensor) -> Tensor:
        """The output layer's input, [rows, tokens, width]. A hook takes it and skips that layer."""
        states, mask = self._encode(inputs)
        taken: list[Tensor] = []

        def take(layer: Any, given: tuple[Tensor]) -> Tensor:
            taken.append(given[0])
            return given[0][:, :0]

        with self.model.get_output_embeddings().register_forward_pre_hook(take):
            self.model(
                encoder_outputs=BaseModelOutput(last_hidden_state=states),  # type: ignore
                attention_mask=mask,
                decoder_input_ids=tokens,
                use_cache=False,
            )
        return taken[0]

    def _project(self, states: Tensor) -> Iterator[Tensor]:
        weight = self.model.get_output_embeddings().weight  # [vocabulary, width]
        bias = torch.zeros(len(weight), device=self.device)
        if hasattr(self.model, "final_logits_bias"):
            bias += self.model.final_logits_bias[0]
        bias[list(self._banned)] = -1e30  # With -inf, a block of these alone would sum to NaN.
        for weights, biases in zip(weight.split(_BLOCK), bias.split(_BLOCK), strict=True):
            yield (states @ weights.T).float().add_(biases)

    def _encode(self, inputs: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        unique, places = distinct(inputs, self.device)
        tokens, real = pad(unique, self.model.config.pad_token_id, self.device)
        encoded = self.model.get_encoder()(input_ids=tokens, attention_mask=real.long())
        return encoded.last_hidden_state[places], real.long()[places]
