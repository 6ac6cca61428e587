"""The cosine between the source and a candidate, under a multilingual sentence encoder.

It reads the sentence-transformers layout itself, because that library's current release needs
transformers 5, which COMET forbids. The default is LaBSE (Feng et al. 2022).
"""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel

from ...core.errors import InputError
from ...core.records import Json
from ...engine.checkpoint import Checkpoint, read_json
from ...engine.inspection import explaining_damage
from ..batching import estimate_tokens, map_batches
from ..pretrained import load_pretrained

_KIND = "a sentence encoder that pivotmt can run"


class Embedding:
    def __init__(self, folder: Path, device: Any) -> None:
        model, self.tokenizer = load_pretrained(AutoModel, folder, _KIND)
        if model.config.is_encoder_decoder:
            raise InputError(f"{folder} is not {_KIND}: it has a decoder.")
        self.model: Any = model.to(device)
        limits = read_json(folder, "sentence_bert_config.json")
        self.max_tokens = limits.get("max_seq_length") or min(self.tokenizer.model_max_length, 512)
        self.pools_first_token = False
        self.head = torch.nn.Sequential()
        modules: Any = read_json(folder, "modules.json")  # This file holds a list.
        for module in modules:
            self._add(module["type"].rpartition(".")[2], folder / module["path"])
        self.head.to(device)

    def _add(self, kind: str, folder: Path) -> None:
        if kind == "Pooling":
            self.pools_first_token = _pooling_mode(folder) == "cls"
        elif kind == "Dense":
            self.head.extend(_dense_layer(folder))
        elif kind not in ("Transformer", "Normalize"):
            raise InputError(f"{folder} is not {_KIND}: it has a {kind} module.")

    def score(self, inputs: list[Json], batch_size: int | None) -> list[float]:
        pairs = [(item["source"][1], item["text"][1]) for item in inputs]
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        with torch.inference_mode():
            vectors = map_batches(self._embed, texts, estimate_tokens, batch_size)
        vector_of = dict(zip(texts, vectors, strict=True))
        return [float(vector_of[source] @ vector_of[text]) for source, text in pairs]

    def _embed(self, texts: list[str]) -> list[Any]:
        batch = self.tokenizer(
            texts, padding=True, truncation=True, max_length=self.max_tokens, return_tensors="pt"
        ).to(self.model.device)
        states = self.model(**batch).last_hidden_state  # [texts, tokens, width]
        mask = batch["attention_mask"].unsqueeze(-1)  # [texts, tokens, 1]
        pooled = states[:, 0] if self.pools_first_token else (states * mask).sum(1) / mask.sum(1)
        return list(torch.nn.functional.normalize(self.head(pooled), dim=-1).cpu())


def _pooling_mode(folder: Path) -> str:
    config = read_json(folder, "config.json")
    switched_on = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    modes = [key.split("_")[2] for key in switched_on] or [config.get("pooling_mode")]
    if modes not in (["cls"], ["mean"]):
        raise InputError(f"{folder} is not {_KIND}: its pooling is neither `cls` nor `mean`.")
    return str(modes[0])


def _dense_layer(folder: Path) -> Any:
    with explaining_damage(folder):
        config, weights = read_json(folder, "config.json"), Checkpoint(folder)
        linear = torch.nn.Linear(config["in_features"], config["out_features"], config["bias"])
        linear.load_state_dict({name: weights[f"linear.{name}"] for name in linear.state_dict()})
        activation = getattr(torch.nn, config["activation_function"].rpartition(".")[2])
    return torch.nn.Sequential(linear, activation())
