"""Weights laid out as in the real models' repositories, which have no safetensors."""

import json
import shutil

import torch
from transformers import M2M100ForConditionalGeneration

TIED = [
    "model.shared.weight",
    "model.encoder.embed_tokens.weight",
    "model.decoder.embed_tokens.weight",
    "lm_head.weight",
]


def save_as_released(source, folder, shards=1, zipped=True):
    """A copy of an M2M100 folder with `pytorch_model.bin`, the tied table under all four names.

    NLLB-600M, NLLB-1.3B and M2M100 have one file; NLLB-3.3B has three shards and an index.
    """
    shutil.copytree(
        source,
        folder,
        ignore=shutil.ignore_patterns("*.safetensors"),
        copy_function=shutil.copyfile,
    )
    weights = M2M100ForConditionalGeneration.from_pretrained(source).state_dict()
    assert len({weights[name].data_ptr() for name in TIED}) == 1
    files = [f"pytorch_model-{n:05}-of-{shards:05}.bin" for n in range(1, shards + 1)]
    files = files if shards > 1 else ["pytorch_model.bin"]
    places = {name: files[place * shards // len(weights)] for place, name in enumerate(weights)}
    for file in files:
        part = {name: tensor for name, tensor in weights.items() if places[name] == file}
        torch.save(part, folder / file, _use_new_zipfile_serialization=zipped)
    if shards > 1:
        index = {"metadata": {}, "weight_map": places}
        (folder / "pytorch_model.bin.index.json").write_text(json.dumps(index))
    return folder
