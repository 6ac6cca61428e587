"""Model families: how each marks the source and target language."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .errors import InputError
from .languages import language_name, script_of, short_code

# These use an unusual script for their language, so a two-letter code cannot stand for them.
_SECOND_SCRIPTS = frozenset(
    {"zho_Hant", "arb_Latn", "ace_Arab", "bjn_Arab", "kas_Deva", "knc_Arab", "min_Arab", "taq_Tfng"}
)


@dataclass(frozen=True)
class Family:
    name: str
    spellings: Callable[[str], list[str]]
    """The tokens that may stand for a language. The first that the vocabulary has is used."""
    encoder_marker: str | None
    """Whose token starts the encoder's input: the `source` language's or the `target`'s."""
    forces_target: bool = False
    """Whether the decoder's first token is the target language's."""
    control_pattern: re.Pattern[str] | None = None
    """Language tokens that the tokenizer does not list as special."""
    prompted_languages: tuple[str, ...] = ()
    """For a family without language tokens: the languages that its prompt may name."""
    moses_punctuation: bool = False
    length_ratio: int = 2
    """An output has at most this many times its longest view's tokens, plus 10."""

    def prompt(self, text: str, source: str, target: str) -> str:
        if not self.prompted_languages:
            return text
        return f"translate {language_name(source)} to {language_name(target)}: {text}"


def _nllb_spellings(code: str) -> list[str]:
    return [code, "sat_Beng"] if code == "sat_Olck" else [code]


def _m2m100_spellings(code: str) -> list[str]:
    return [] if code in _SECOND_SCRIPTS else [f"__{short_code(code)}__"]


def _madlad_spellings(code: str) -> list[str]:
    short = short_code(code)
    bare = [] if code in _SECOND_SCRIPTS else [short, code[:3]]
    filipino = ["fil"] if short == "tl" else []
    return [f"<2{name}>" for name in [f"{short}_{script_of(code)}", *bare, *filipino]]


_M2M100_TOKEN = re.compile(r"__[a-z]{2,3}__")
FAMILIES = {
    family.name: family
    for family in [
        Family("nllb", _nllb_spellings, "source", forces_target=True, moses_punctuation=True),
        Family("m2m100", _m2m100_spellings, "source", True, _M2M100_TOKEN, moses_punctuation=True),
        Family("small100", _m2m100_spellings, "target", False, _M2M100_TOKEN, (), True),
        Family("madlad", _madlad_spellings, "target", False, re.compile(r"<2\w+>")),
        # T5's vocabulary spends up to twice as many tokens on Spanish as on English.
        Family(
            "t5",
            lambda code: [],
            None,
            prompted_languages=("deu_Latn", "eng_Latn", "fra_Latn", "ron_Latn", "spa_Latn"),
            length_ratio=3,
        ),
    ]
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(f"Unknown model family {name!r}. Choose one of: {', '.join(FAMILIES)}.")
    return FAMILIES[name]
