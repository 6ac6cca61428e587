"""LLM-Blender's PairRanker (Jiang, Ren and Lin 2023), in the layout of its PairRM checkpoint.

It reads two candidates at once, so n candidates cost n(n - 1) passes.
"""

from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import DebertaV2Model, DebertaV2PreTrainedModel

from ...core.prompts import translation_instruction
from ...core.records import Json
from ..batching import map_batches
from ..pretrained import as_plain_text, load_pretrained, special_tokens

_SOURCE_TOKENS = 1224
_TOTAL_TOKENS = 2048


class PairRM(DebertaV2PreTrainedModel):
    """The network. Its attribute names and layer positions are the published checkpoint's."""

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


class PairRanker:
    """Scores how much better `text` is than `other`."""

    def __init__(self, folder: Path, device: Any) -> None:
        model, self.tokenizer = load_pretrained(PairRM, folder, "a PairRM model")
        self.model: Any = model.to(device)
        self.special = special_tokens(self.tokenizer)

    def score(self, inputs: list[Json], batch_size: int | None) -> list[float]:
        return map_batches(self._compare, [self.encode(item) for item in inputs], len, batch_size)

    def encode(self, item: Json) -> list[int]:
        language, source = item["source"]
        task = f"{translation_instruction(language, item['text'][0])} {source}"
        ids = self._part("<|source|>", task, _SOURCE_TOKENS)
        room = (_TOTAL_TOKENS - len(ids)) // 2
        first = self._part("<|candidate1|>", item["text"][1], room)
        return ids + first + self._part("<|candidate2|>", item["other"], room)

    def _part(self, marker: str, text: str, limit: int) -> list[int]:
        plain = as_plain_text(text, self.special)
        return self.tokenizer.encode(marker + plain, truncation=True, max_length=limit)

    def _compare(self, rows: list[list[int]]) -> list[float]:
        batch = self.tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(self.model.device)
        with torch.inference_mode():
            return self.model(batch["input_ids"], batch["attention_mask"]).tolist()
