"""Finding out what a model folder holds."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from ..core.cards import TranslatorFacts
from ..core.errors import InputError, PivotmtError
from ..core.families import family_named
from ..core.languages import CODES, ENGLISH
from ..core.prompting import prompting_for
from ..core.records import Json
from ..text.punctuation import MARKS
from .checkpoint import Checkpoint, read_json
from .devices import is_out_of_memory
from .marian import MarianVocabulary
from .prompted import PromptedVocabulary
from .vocabulary import PlainTokenizer, Vocabulary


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
        # A fine-tuned folder's name no longer shows which family its base model belongs to.
        family = family or read_json(folder, "training.json").get("family")
        family = family or _detect_family(folder, name, config)
        is_marian = config.get("model_type") == "marian"
        kind = (_is_decoder_only(config), is_marian)
        if kind != (family_named(family).prompting is not None, family == "marian"):
            raise InputError(f"{name} cannot be of the family {family}. Drop --family.")
        vocabulary = load_vocabulary(folder, family)
        lost = (m for m in MARKS if m not in vocabulary.text(vocabulary.text_tokens(f"a{m}a")))
        facts = TranslatorFacts(
            family=family,
            languages=vocabulary.languages,
            parameters=_rough_size(config),
            sources=vocabulary.sources,
            targets=vocabulary.targets,
            unknown_marks="".join(lost),
        )
    # These two have all of mBART-50's language tokens, but English on one side.
    if family == "mbart50" and "one-to-many" in name:
        facts.sources = [ENGLISH]
    if family == "mbart50" and "many-to-one" in name:
        facts.targets = [ENGLISH]
    if not facts.languages:
        raise InputError(f"{name} has no language tokens of the family {family}. Drop --family.")
    return facts


def load_vocabulary(folder: Path, family_name: str) -> Vocabulary:
    family = family_named(family_name)
    if family.prompting:
        return PromptedVocabulary(folder, family)
    return (MarianVocabulary if family_name == "marian" else Vocabulary)(folder, family)


def _is_decoder_only(config: Json) -> bool:
    """A model that also reads images describes its language model under `text_config`."""
    classes = config.get("architectures") or []
    generates = ("ForCausalLM", "LMHeadModel")
    generates += ("ForConditionalGeneration",) if "text_config" in config else ()
    return not config.get("is_encoder_decoder") and any(c.endswith(generates) for c in classes)


def _detect_family(folder: Path, name: str, config: Json) -> str:
    model_type = config.get("model_type")
    if _is_decoder_only(config):
        return prompting_for(name)
    if model_type == "marian":
        return "marian"
    tokenizer = PlainTokenizer(folder)
    # mBART-25 lacks Afrikaans, marks languages otherwise, and was never taught to translate.
    is_mbart25 = "si_LK" in tokenizer.ids and "af_ZA" not in tokenizer.ids
    if model_type == "mbart" and "en_XX" in tokenizer.ids and not is_mbart25:
        return "mbart50"
    if any(code in tokenizer.ids for code in CODES):
        return "nllb"
    if "__en__" in tokenizer.ids:
        return "small100" if _is_small100(folder, name, config) else "m2m100"
    if "<2en>" in tokenizer.ids:
        return "madlad"
    if model_type in ("t5", "mt5", "umt5"):
        return "t5"
    raise InputError(
        f"{name} ({model_type}) is of no family that pivotmt knows. Use NLLB, M2M100, SMaLL100, "
        "MADLAD, mBART-50, OPUS-MT, a T5 that follows translation prompts, or a decoder-only model."
    )


def _is_small100(folder: Path, name: str, config: Json) -> bool:
    """Its files look like M2M100's, so go by its name, its extra file or its shallow decoder."""
    return (
        bool(re.search(r"small.?100", Path(name).name, re.IGNORECASE))
        or (folder / "tokenization_small100.py").exists()
        or (config.get("encoder_layers"), config.get("decoder_layers")) == (12, 3)
    )


def _rough_size(config: Json) -> int:
    config = config | config.get("text_config", {})
    if "hidden_size" in config:
        width, layers = config["hidden_size"], config.get("num_hidden_layers", 12)
        return config.get("vocab_size", 0) * width + 12 * layers * width**2
    width = config.get("d_model", 1024)
    layers = config.get("decoder_layers") or config.get("num_layers", 12)
    return config.get("vocab_size", 0) * width + 28 * layers * width**2
