"""Loading the `transformers` models that rank and merge, and keeping users' text plain for them."""

import re
from pathlib import Path
from typing import Any

from ..core.errors import InputError


def load_pretrained(loader: Any, folder: Path, kind: str, **options: Any) -> tuple[Any, Any]:
    """A model, by default in fp32, and its tokenizer. `kind` is what errors call it."""
    import torch
    from transformers import AutoTokenizer

    options.setdefault("dtype", torch.float32)
    try:
        model, report = loader.from_pretrained(folder, output_loading_info=True, **options)
        tokenizer = AutoTokenizer.from_pretrained(folder)
    except (OSError, ValueError, KeyError, AttributeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{folder} is not {kind}: {cause}") from error
    # transformers fills missing weights with random ones. No model here uses BERT's pooler.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise InputError(f"{folder} is not {kind}: it has no weights for {missing[0]}.")
    return model.eval(), tokenizer


def special_tokens(tokenizer: Any) -> re.Pattern[str]:
    tokens = {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}
    return re.compile("|".join(map(re.escape, sorted(tokens))))


def as_plain_text(text: str, special: re.Pattern[str]) -> str:
    """Break up a literal `</s>`, which would otherwise be read as part of the input's format."""
    return special.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)
