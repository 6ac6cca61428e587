"""TRICE (Huang et al., 2021), over the source and one candidate, on the M2M100 architecture.

The pretrained encoder reads both segments jointly. A new *fine* layer then lets each attend to
itself and to the other, and every decoder layer attends to each separately and takes the mean.

Both segments are padded to one length, so the source is always the first half of the states.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ...core.records import Json
from ...engine.inspection import explaining_damage
from ...engine.stepper import pad
from .seq2seq import Backbone, Segments, Seq2Seq, load_trained_backbone

FINE_LAYER_FILE = "fine_layer.safetensors"

# A segment's fixed vector is the sinusoid of one of these positions.
_SEGMENT_POSITIONS = (0, 1000)


class Trice(Seq2Seq):
    """Building it changes the backbone's decoder, which from then on needs both segments."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__(backbone)
        config = self.model.config
        self.fine = _fine_layer(config).to(self.device)
        positions = self.model.get_encoder().embed_positions
        sinusoids = positions.get_embedding(max(_SEGMENT_POSITIONS) + 1, config.d_model)
        self.segment_vectors = sinusoids[list(_SEGMENT_POSITIONS)].to(self.device)  # [2, width]
        for layer in self.model.get_decoder().layers:
            layer.encoder_attn.register_forward_pre_hook(_ask_each_segment, with_kwargs=True)
            layer.encoder_attn.register_forward_hook(_mean_of_segments)

    def segments(self, item: Json) -> Segments:
        target = item["target"]
        candidate = self.vocabulary.encoder_input(item["candidates"][0], target, target)
        return (*super().segments(item), candidate)

    def encode(self, inputs: Sequence[Segments]) -> tuple[Tensor, Tensor]:
        segments = [segment for pair in inputs for segment in pair]
        tokens, real = pad(segments, self.filler, self.device)  # [sentences × 2, length]
        joint_real = real.view(len(inputs), -1)  # [sentences, 2 × length]
        coarse = self._coarse(tokens, joint_real).reshape(*tokens.shape, -1)
        partner = torch.arange(len(segments), device=self.device) ^ 1  # 1, 0, 3, 2, ...
        fine = self.fine(
            coarse,
            coarse[partner],
            tgt_key_padding_mask=~real,
            memory_key_padding_mask=~real[partner],
        )
        return fine.reshape(*joint_real.shape, -1), joint_real

    def _coarse(self, tokens: Tensor, joint_real: Tensor) -> Tensor:
        """[sentences, 2 × length, width], with positions that restart in the second segment."""
        encoder = self.model.get_encoder()
        embedded = encoder.embed_tokens(tokens) + encoder.embed_positions(tokens)
        joint = (embedded.unflatten(0, (-1, 2)) + self.segment_vectors[:, None]).flatten(1, 2)
        # The encoder is about to add positions that run on through both segments.
        joint = joint - encoder.embed_positions(None, joint)
        return encoder(inputs_embeds=joint, attention_mask=joint_real.long()).last_hidden_state


def load_trice(folder: Path, device: torch.device) -> Trice:
    trice = Trice(load_trained_backbone(folder, device))
    with explaining_damage(folder):
        trice.fine.load_state_dict(load_file(folder / FINE_LAYER_FILE))
    return trice


def _fine_layer(config: Any) -> nn.TransformerDecoderLayer:
    """Self-attention, cross-attention and feed-forward. It starts as the identity."""
    layer = nn.TransformerDecoderLayer(
        config.d_model,
        config.encoder_attention_heads,
        config.encoder_ffn_dim,
        config.dropout,
        batch_first=True,
        norm_first=True,
    )
    for output in (layer.self_attn.out_proj, layer.multihead_attn.out_proj, layer.linear2):
        nn.init.zeros_(output.weight)
        nn.init.zeros_(output.bias)
    return layer


def _ask_each_segment(attention: nn.Module, args: tuple[()], given: Json) -> tuple[tuple[()], Json]:
    """Pose every query twice, hiding the candidate from the first and the source from the second.

    So one call serves both segments, and `transformers` caches their keys as usual.
    """
    queries, mask = given["hidden_states"], given["attention_mask"]  # mask: [rows, 1, steps, keys]
    steps, keys = queries.shape[1], given["key_value_states"].shape[1]
    asks_candidate = torch.arange(2 * steps, device=queries.device) >= steps
    is_candidate = torch.arange(keys, device=queries.device) >= keys // 2
    visible = (asks_candidate[:, None] == is_candidate).expand(len(queries), 1, -1, -1)
    if mask is not None:
        visible = visible & (mask if mask.dtype == torch.bool else mask == 0)[:, :, :1]
    penalty = queries.new_zeros(visible.shape).masked_fill(~visible, torch.finfo(queries.dtype).min)
    return args, given | {"hidden_states": queries.repeat(1, 2, 1), "attention_mask": penalty}


def _mean_of_segments(attention: nn.Module, args: Any, output: tuple[Any, ...]) -> tuple[Any, ...]:
    # [rows, 2 × steps, width] to [rows, steps, width]
    return (output[0].unflatten(1, (2, -1)).mean(1), *output[1:])
