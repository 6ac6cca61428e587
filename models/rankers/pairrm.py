"""PairRM's network. Its attribute names and layer positions are the published checkpoint's."""

from typing import Any

import torch
from torch import nn
from transformers import DebertaV2Model, DebertaV2PreTrainedModel


class PairRM(DebertaV2PreTrainedModel):
    def __init__(self, config: Any) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.markers = (config.source_prefix_id, config.cand1_prefix_id, config.cand2_prefix_id)
        self.pretrained_model = DebertaV2Model(config)
        # The two identities stand where training had dropout.
        layers = [nn.Identity(), nn.Linear(2 * width, width), nn.Tanh(), nn.Identity()]
        self.head_layer = nn.Sequential(*layers, nn.Linear(width, config.n_tasks))
        self.post_init()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """[pairs, tokens] to [pairs]: the first candidate's score less the second's."""
        states = self.pretrained_model(ids, mask).last_hidden_state  # [pairs, tokens, width]
        source, *candidates = (states[ids == marker] for marker in self.markers)  # [pairs, width]
        first, second = (self.head_layer(torch.cat([source, state], -1)) for state in candidates)
        return (first - second).mean(-1)
