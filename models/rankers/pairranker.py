"""LLM-Blender's PairRanker (Jiang, Ren and Lin 2023), in the layout of its PairRM checkpoint.

It reads two candidates at once, so n candidates cost n(n - 1) passes.
"""

from pathlib import Path
from typing import Any

from ...core.prompts import translation_instruction
from ...core.records import Json
from ..batching import map_batches
from ..pretrained import as_plain_text, load_pretrained, special_tokens
from .base import Ranker

_SOURCE_TOKENS = 1224
_TOTAL_TOKENS = 2048


class PairRanker(Ranker):
    """Scores how much better `text` is than `other`."""

    reads = "pair"
    default_model = "llm-blender/PairRM-hf"

    def __init__(self, folder: Path, device: Any) -> None:
        from .pairrm import PairRM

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
        import torch

        batch = self.tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(self.model.device)
        with torch.inference_mode():
            return self.model(batch["input_ids"], batch["attention_mask"]).tolist()
