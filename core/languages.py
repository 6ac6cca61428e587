"""Language codes: FLORES-200's inside, any common spelling outside."""

import difflib
import re
from functools import cache

from .errors import InputError

_FLORES_200 = """
ace_Arab ace_Latn acm_Arab acq_Arab aeb_Arab afr_Latn ajp_Arab aka_Latn als_Latn amh_Ethi
apc_Arab arb_Arab arb_Latn ars_Arab ary_Arab arz_Arab asm_Beng ast_Latn awa_Deva ayr_Latn
azb_Arab azj_Latn bak_Cyrl bam_Latn ban_Latn bel_Cyrl bem_Latn ben_Beng bho_Deva bjn_Arab
bjn_Latn bod_Tibt bos_Latn bug_Latn bul_Cyrl cat_Latn ceb_Latn ces_Latn cjk_Latn ckb_Arab
crh_Latn cym_Latn dan_Latn deu_Latn dik_Latn dyu_Latn dzo_Tibt ell_Grek eng_Latn epo_Latn
est_Latn eus_Latn ewe_Latn fao_Latn fij_Latn fin_Latn fon_Latn fra_Latn fur_Latn fuv_Latn
gaz_Latn gla_Latn gle_Latn glg_Latn grn_Latn guj_Gujr hat_Latn hau_Latn heb_Hebr hin_Deva
hne_Deva hrv_Latn hun_Latn hye_Armn ibo_Latn ilo_Latn ind_Latn isl_Latn ita_Latn jav_Latn
jpn_Jpan kab_Latn kac_Latn kam_Latn kan_Knda kas_Arab kas_Deva kat_Geor kaz_Cyrl kbp_Latn
kea_Latn khk_Cyrl khm_Khmr kik_Latn kin_Latn kir_Cyrl kmb_Latn kmr_Latn knc_Arab knc_Latn
kon_Latn kor_Hang lao_Laoo lij_Latn lim_Latn lin_Latn lit_Latn lmo_Latn ltg_Latn ltz_Latn
lua_Latn lug_Latn luo_Latn lus_Latn lvs_Latn mag_Deva mai_Deva mal_Mlym mar_Deva min_Arab
min_Latn mkd_Cyrl mlt_Latn mni_Beng mos_Latn mri_Latn mya_Mymr nld_Latn nno_Latn nob_Latn
npi_Deva nso_Latn nus_Latn nya_Latn oci_Latn ory_Orya pag_Latn pan_Guru pap_Latn pbt_Arab
pes_Arab plt_Latn pol_Latn por_Latn prs_Arab quy_Latn ron_Latn run_Latn rus_Cyrl sag_Latn
san_Deva sat_Olck scn_Latn shn_Mymr sin_Sinh slk_Latn slv_Latn smo_Latn sna_Latn snd_Arab
som_Latn sot_Latn spa_Latn srd_Latn srp_Cyrl ssw_Latn sun_Latn swe_Latn swh_Latn szl_Latn
tam_Taml taq_Latn taq_Tfng tat_Cyrl tel_Telu tgk_Cyrl tgl_Latn tha_Thai tir_Ethi tpi_Latn
tsn_Latn tso_Latn tuk_Latn tum_Latn tur_Latn twi_Latn tzm_Tfng uig_Arab ukr_Cyrl umb_Latn
urd_Arab uzn_Latn vec_Latn vie_Latn war_Latn wol_Latn xho_Latn ydd_Hebr yor_Latn yue_Hant
zho_Hans zho_Hant zsm_Latn zul_Latn
"""
# M2M100 also knows Breton and Frisian, which FLORES-200 lacks.
CODES = tuple(sorted([*_FLORES_200.split(), "bre_Latn", "fry_Latn"]))
ENGLISH = "eng_Latn"

# FLORES+, FLORES-101, NLLB and M2M100 spellings, and the usual reading of ambiguous codes.
_ALIASES = {
    "cmn_hans": "zho_Hans", "cmn_hant": "zho_Hant", "cmn": "zho_Hans", "zh": "zho_Hans",
    "zho": "zho_Hans", "zho_simpl": "zho_Hans", "zho_trad": "zho_Hant", "zh_cn": "zho_Hans",
    "zh_tw": "zho_Hant", "zh_hk": "zho_Hant", "fil_latn": "tgl_Latn", "fil": "tgl_Latn",
    "tl": "tgl_Latn", "ekk_latn": "est_Latn", "gug_latn": "grn_Latn", "ktu_latn": "kon_Latn",
    "zgh_tfng": "tzm_Tfng", "sat_beng": "sat_Olck", "ar": "arb_Arab", "arb": "arb_Arab",
    "ps": "pbt_Arab", "no": "nob_Latn", "ns": "nso_Latn", "ff": "fuv_Latn", "ak": "aka_Latn",
    "ara": "arb_Arab", "nb": "nob_Latn", "farsi": "pes_Arab", "fa_af": "prs_Arab",
    "az_arab": "azb_Arab", "ku_arab": "ckb_Arab",
}  # fmt: skip
_SHORT_CODES = {"pbt": "ps", "tgl": "tl", "nob": "no", "nso": "ns", "fuv": "ff", "twi": "tw"}
_NAMES = {"zho_Hant": "Traditional Chinese", "nso_Latn": "Northern Sotho", "prs_Arab": "Dari"}
_BY_LOWERCASE = {code.lower(): code for code in CODES} | _ALIASES
_REGIONAL_TAG = re.compile(r"[a-z]{2,3}(?:[-_][a-z]{4})?[-_]([a-z]{2}|\d{3})", re.IGNORECASE)
_UNSPACED_SCRIPTS = frozenset({"Hans", "Hant", "Jpan", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"})


def resolve_language(spelling: str) -> str:
    """The FLORES-200 code for `de`, `deu`, `de-AT`, `German`, `deu_Latn` or a FLORES+ spelling."""
    if not isinstance(spelling, str):
        raise InputError(f"A language must be text, such as 'de' or 'German', not {spelling!r}.")
    return _resolve(spelling)


@cache
def _resolve(spelling: str) -> str:
    key = spelling.strip()[:100].lower().replace("-", "_")  # The library is slow on long text.
    if key in _BY_LOWERCASE:
        return _BY_LOWERCASE[key]
    matches = [code for code in CODES if code[:3] == key] or _match_loosely(key)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"The language {spelling!r} is ambiguous. Use {' or '.join(matches)}.")
    if key.partition("_")[0] != key and (others := _match_loosely(key.partition("_")[0])):
        raise InputError(
            f"There is no {spelling!r}. {language_name(others[0])} is known only as "
            f"{' and '.join(others)}, and is then written in that script."
        )
    close = difflib.get_close_matches(spelling[:20], CODES, n=1, cutoff=0.8)
    hint = f" Did you mean {close[0]}?" if close else ""
    raise InputError(
        f"Unknown language {spelling!r}.{hint} Give a FLORES-200 code (deu_Latn), an ISO code "
        "(de, deu) or an English name (German). `pivotmt languages` lists them."
    )


def _match_tag(tag: str) -> list[str]:
    """Codes that fit a BCP 47 tag. Its region may imply a script, as in `zh-MO` and `pa-PK`."""
    import langcodes
    from langcodes.data_dicts import LIKELY_SUBTAGS, MACROLANGUAGES

    language = langcodes.Language.get(tag)
    spoken = "zh" if language.language == "cmn" else language.language or ""
    regional = langcodes.Language.get(LIKELY_SUBTAGS.get(f"{spoken}-{language.territory}", "und"))
    script = language.script or regional.script
    usual = _ALIASES.get(f"{spoken}_{script}".lower()) or _ALIASES.get(spoken)
    if usual and _is_written_in(usual, script):
        return [usual]
    own = [code for code in CODES if spoken in (code[:3], short_code(code))]
    # A macrolanguage stands for its members: `qu` for Ayacucho Quechua.
    members = [code for code in CODES if MACROLANGUAGES.get(code[:3]) == spoken]
    return [code for code in own or members if _is_written_in(code, script)]


def _is_written_in(code: str, script: str | None) -> bool:
    return script is None or script_of(code) == {"Kore": "Hang"}.get(script, script)


def _match_loosely(key: str) -> list[str]:
    """Codes that fit an ISO or BCP 47 tag, or an English name."""
    import langcodes

    if langcodes.tag_is_valid(key):
        return _match_tag(key)
    named = [code for code in CODES if language_name(code).lower() == key.replace("_", "-")]
    if named:
        return named[:1] if named == ["arb_Arab", "arb_Latn"] else named
    try:
        found = langcodes.find(key, language="en")
    except LookupError:
        return []
    # The library matches any text that merely starts with a name.
    return _match_loosely(str(found)) if found.display_name().lower() == key else []


@cache
def short_code(code: str) -> str:
    """The code that M2M100, MADLAD and OPUS use: ISO 639-1 where there is one (`de`, `ast`)."""
    import langcodes

    return _SHORT_CODES.get(code[:3]) or langcodes.standardize_tag(code[:3], macro=True)


@cache
def language_name(code: str) -> str:
    """The English name, for prompts and messages."""
    import langcodes

    return _NAMES.get(code) or langcodes.Language.get(short_code(code)).display_name()


@cache
def region_of(spelling: str) -> str:
    """`CA` for `fr-CA` or `fr_ca`, and `419` for `es-419`. Empty for a spelling without one."""
    found = _REGIONAL_TAG.fullmatch(spelling.strip())
    return found[1].upper() if found else ""


@cache
def usual_region(code: str) -> str:
    """The region that a language's bare code implies, according to CLDR: `FR` for French."""
    import langcodes

    return (
        langcodes.Language.get(f"{short_code(code)}-{script_of(code)}").maximize().territory or ""
    )


def region_name(region: str) -> str:
    import langcodes

    return langcodes.Language.make(territory=region).territory_name()


def script_of(code: str) -> str:
    return code[4:]


def uses_spaces(code: str) -> bool:
    """Whether the language's script puts spaces between words."""
    return script_of(code) not in _UNSPACED_SCRIPTS


def arrow(source: str, target: str) -> str:
    """A direction as shown in names and progress bars: `deu→eng`."""
    return f"{source[:3]}→{target[:3]}"


def resolve_direction(source: str, target: str) -> tuple[str, str]:
    source, target = resolve_language(source), resolve_language(target)
    if source == target:
        raise InputError(f"The source and the target are both {source}. Change one of them.")
    return source, target
