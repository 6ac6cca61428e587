"""Model families: how each marks the source and target language."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .errors import InputError
from .languages import language_name, script_of, short_code
from .prompting import PROMPTINGS, Prompting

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
    prompting: Prompting | None = None
    """For a decoder-only model: how it is asked."""
    version: int = 1
    """Raise it when the family's models are run in another way, to discard their stored rows."""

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


def _mbart_spellings(code: str) -> list[str]:
    if code in _SECOND_SCRIPTS:
        return []
    return [token for token in _MBART_CODES.split() if token[:2] == short_code(code)]


def _marian_spellings(code: str) -> list[str]:
    return [f">>{name}<<" for name in opus_names(code)]


def opus_names(code: str) -> list[str]:
    """OPUS-MT's older models have two-letter codes, and the newer ones three letters."""
    import langcodes

    short = short_code(code)
    macro = langcodes.Language.get(short).to_alpha3() if langcodes.tag_is_valid(short) else short
    bases = [code[:3], macro, short]
    bases += {"zho": ["cmn"], "nob": ["nb"]}.get(code[:3], [])
    scripted = [f"{base}_{script_of(code)}" for base in bases]
    return scripted if code in _SECOND_SCRIPTS else scripted + bases


_MBART_CODES = """
af_ZA ar_AR az_AZ bn_IN cs_CZ de_DE en_XX es_XX et_EE fa_IR fi_FI fr_XX gl_ES gu_IN he_IL hi_IN
hr_HR id_ID it_IT ja_XX ka_GE kk_KZ km_KH ko_KR lt_LT lv_LV mk_MK ml_IN mn_MN mr_IN my_MM ne_NP
nl_XX pl_PL ps_AF pt_XX ro_RO ru_RU si_LK sl_SI sv_SE sw_KE ta_IN te_IN th_TH tl_XX tr_TR uk_UA
ur_PK vi_VN xh_ZA zh_CN
"""
_M2M100_TOKEN = re.compile(r"__[a-z]{2,3}__")
_OPUS_TOKEN = re.compile(r">>\w+<<")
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
        Family("mbart50", _mbart_spellings, "source", forces_target=True),
        Family("marian", _marian_spellings, "target", False, _OPUS_TOKEN, (), True, version=2),
        # A language model's vocabulary may spend several tokens on a letter of the target's script.
        *(
            Family(name, lambda code: [], None, length_ratio=3, prompting=how, version=how.version)
            for name, how in PROMPTINGS.items()
        ),
    ]
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(f"Unknown model family {name!r}. Choose one of: {', '.join(FAMILIES)}.")
    return FAMILIES[name]
