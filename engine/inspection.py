"""Finding out what a model folder holds."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from ..core.cards import TranslatorFacts
from ..core.errors import InputError, PivotmtError
from ..core.families import family_named
from ..core.languages import CODES
from ..core.records import Json
from .checkpoint import Checkpoint, read_json
from .devices import is_out_of_memory
from .vocabulary import Pieces, Vocabulary


@contextlib.contextmanager
def explaining_damage(folder: Path) -> Iterator[None]:
    """Turn any library's error about a broken file into an InputError, which is not retried."""
    try:
        yield
    except PivotmtError:
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise InputError(
                f"The model in {folder} does not fit in memory. Try --precision int8 or bf16, "
                "another --device, or a smaller model."
            ) from error
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the model in {folder}: {reason}. Is it a complete translation model? "
            "If its files are damaged, get them again."
        ) from error


def describe_translator(folder: Path, name: str, family: str | None) -> TranslatorFacts:
    config = read_json(folder, "config.json")
    if not config:
        raise InputError(f"{name} has no config.json. Give the folder of a complete model.")
    with explaining_damage(folder):
        Checkpoint(folder)
        pieces = Pieces(folder)
        # A fine-tuned folder's name no longer shows which family its base model belongs to.
        family = family or read_json(folder, "training.json").get("family")
        family = family or _detect_family(folder, name, config, pieces)
        languages = Vocabulary(folder, family_named(family), pieces).languages
    if not languages:
        raise InputError(f"{name} has no language tokens of the family {family}. Drop --family.")
    return TranslatorFacts(family=family, languages=languages, parameters=_rough_size(config))


def _detect_family(folder: Path, name: str, config: Json, pieces: Pieces) -> str:
    model_type = config.get("model_type")
    if any(code in pieces.ids for code in CODES):
        return "nllb"
    if "__en__" in pieces.ids:
        return "small100" if _is_small100(folder, name, config) else "m2m100"
    if "<2en>" in pieces.ids:
        return "madlad"
    if model_type in ("t5", "mt5", "umt5"):
        return "t5"
    raise InputError(
        f"{name} ({model_type}) is of no family that pivotmt knows. Use NLLB, M2M100, SMaLL100, "
        "MADLAD or a T5 that follows translation prompts."
    )


def _is_small100(folder: Path, name: str, config: Json) -> bool:
    """Its files name M2M100's classes, so go by its name, its extra file or its shallow decoder."""
    return (
        bool(re.search(r"small.?100", Path(name).name, re.IGNORECASE))
        or (folder / "tokenization_small100.py").exists()
        or (config.get("encoder_layers"), config.get("decoder_layers")) == (12, 3)
    )


def _rough_size(config: Json) -> int:
    width = config.get("d_model", 1024)
    layers = config.get("decoder_layers") or config.get("num_layers", 12)
    return config.get("vocab_size", 0) * width + 28 * layers * width**2
