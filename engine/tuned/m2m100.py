"""The architecture of NLLB, M2M100 and SMaLL100."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ...core.records import Json
from .network import Attention, Function, Layer, Network, Stack
from .parts import Parts

_POSITIONS = 1024


def build_m2m100(config: Json, parts: Parts) -> Network:
    width, padding = config["d_model"], config.get("pad_token_id", 1)
    table = parts.checkpoint.first_of(
        "model.shared.weight",
        "model.encoder.embed_tokens.weight",
        "model.decoder.embed_tokens.weight",
        "lm_head.weight",
    )
    lookup = parts.embedding(table)
    scale = math.sqrt(width) if config.get("scale_embedding", True) else 1.0
    sinusoids = _sinusoids(width, padding).to(parts.device, parts.dtype)

    def embed(tokens: Tensor, positions: Tensor) -> Tensor:
        # Positions start after the padding token's index, and that token itself has none.
        rows = (positions + padding + 1).masked_fill_(tokens == padding, padding)
        return sinusoids.index_select(0, rows).add_(lookup(tokens), alpha=scale)

    def stack(side: str) -> Stack:
        heads = config[f"{side}_attention_heads"]
        layers = [
            _layer(parts, f"model.{side}.layers.{index}", width // heads, side == "decoder")
            for index in range(config[f"{side}_layers"])
        ]
        return Stack(heads, embed, layers, _norm(parts, f"model.{side}.layer_norm"))

    return Network(
        encoder=stack("encoder"),
        decoder=stack("decoder"),
        head=parts.head(table),
        head_width=width // config["decoder_attention_heads"],
        vocabulary_size=config["vocab_size"],
        dtype=parts.dtype,
        device=parts.device,
    )


def _layer(parts: Parts, name: str, head_width: int, in_decoder: bool) -> Layer:
    def attention(kind: str, own: str, from_source: str = "") -> Attention:
        def fused(letters: str, scale: float = 1.0) -> Function:
            names = [f"{name}.{kind}.{letter}_proj" for letter in letters]
            return parts.linear(names, bias=True, first_scale=scale)

        return Attention(
            norm=_norm(parts, f"{name}.{kind}_layer_norm"),
            project=fused(own, head_width**-0.5),
            output=parts.linear([f"{name}.{kind}.out_proj"], bias=True),
            project_source=fused(from_source) if from_source else None,
        )

    norm = _norm(parts, f"{name}.final_layer_norm")
    widen = parts.linear([f"{name}.fc1"], bias=True)
    narrow = parts.linear([f"{name}.fc2"], bias=True, rectified=True)
    return Layer(
        attention=attention("self_attn", "qkv"),
        feed_forward=lambda states: narrow(widen(norm(states)).relu_()),
        cross_attention=attention("encoder_attn", "q", "kv") if in_decoder else None,
    )


def _norm(parts: Parts, name: str) -> Function:
    weight, bias = parts.tensor(f"{name}.weight"), parts.tensor(f"{name}.bias")
    return lambda states: functional.layer_norm(states, weight.shape, weight, bias)


def _sinusoids(width: int, padding: int) -> Tensor:
    """[positions, width]: the sines, then the cosines."""
    half = width // 2
    rates = torch.exp(torch.arange(half).float() * -(math.log(10000) / (half - 1)))
    angles = torch.arange(_POSITIONS + padding + 1).float()[:, None] * rates
    table = functional.pad(torch.cat([angles.sin(), angles.cos()], 1), (0, width % 2))
    table[padding] = 0
    return table
