"""Loading a translation model into the best stepper for its architecture."""

from pathlib import Path

import torch

from ..core.errors import InputError
from ..core.recipes import Precision
from .causal import CausalStepper
from .checkpoint import read_json
from .devices import dtype_of, resolve_device
from .inspection import explaining_damage, load_vocabulary
from .model import LoadedModel
from .probe import probe_scores
from .prompted import PromptedVocabulary
from .stepper import Stepper
from .tuned import architecture_for, load_tuned_stepper
from .vocabulary import Vocabulary


def load_model(folder: Path, family: str, precision: Precision, device: str) -> LoadedModel:
    if device == "auto" and precision.startswith("int8"):
        device = "cpu"  # int8 runs nowhere else, and may have been chosen before there was a GPU.
    with explaining_damage(folder):
        vocabulary = load_vocabulary(folder, family)
        stepper = load_stepper(folder, precision, resolve_device(device), vocabulary)
        loaded = LoadedModel(stepper, vocabulary)
        if precision.startswith("int8"):
            probe_scores(loaded)  # Each layer quantises itself on the first text that it sees.
        return loaded


def load_stepper(
    folder: Path, precision: Precision, device: torch.device, vocabulary: Vocabulary | None = None
) -> Stepper:
    """A decoder-only model needs its `vocabulary`."""
    is_tuned = architecture_for(read_json(folder, "config.json")) is not None
    if precision.startswith("int8") and not (is_tuned and device.type == "cpu"):
        raise InputError(
            "int8 runs on a CPU, for the M2M100 and T5 architectures. "
            "Use --precision auto, or --device cpu."
        )
    if is_tuned:
        return load_tuned_stepper(folder, precision, device)

    from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

    from .general import GeneralStepper

    dtype = dtype_of(precision)
    if isinstance(vocabulary, PromptedVocabulary):
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
        return CausalStepper(model.to(device), vocabulary.ends)  # type: ignore
    # Marian must never write its padding token.
    generation = read_json(folder, "generation_config.json") or read_json(folder, "config.json")
    banned = [words[0] for words in generation.get("bad_words_ids") or [] if len(words) == 1]
    model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=dtype)
    if model.config.model_type == "marian" and model.config.tie_word_embeddings:
        # OPUS-MT's tc-big checkpoints hold a stray output layer. transformers 4 replaces it with
        # the embeddings, as their configuration asks, but transformers 5 keeps it.
        model.lm_head.weight = model.get_decoder().embed_tokens.weight
    return GeneralStepper(model.to(device), banned)
