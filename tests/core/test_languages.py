import json

import pytest

from pivotmt import InputError
from pivotmt.core.languages import CODES, resolve_language


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("quy_Latn", "qu que Quechua qu-PE"),
        ("zho_Hant", "zho-TW cmn-TW zh-MO zh-Hant-CN"),
        ("zho_Hans", "zh-SG zh-Hans-TW"),
        ("arb_Arab", "ar-EG ara-SA"),
        ("azb_Arab", "az-IR az-Arab"),
        ("prs_Arab", "fa-AF Dari"),
        ("kor_Hang", "ko-KR ko-Kore"),
        ("nob_Latn", "nb-NO no-NO"),
        ("tgl_Latn", "fil-PH tl-PH"),
    ],
)
def test_a_region_or_a_macrolanguage_finds_its_code(code, spellings):
    assert {resolve_language(spelling) for spelling in spellings.split()} == {code}


@pytest.mark.parametrize(("tag", "known"), [("sr-Latn", "srp_Cyrl"), ("pa-PK", "pan_Guru")])
def test_a_script_that_no_code_has_is_refused_with_the_one_that_exists(tag, known):
    with pytest.raises(InputError, match=f"only as {known}"):
        resolve_language(tag)


@pytest.mark.parametrize("value", [None, float("nan"), 5, ["de"], b"de"])
def test_what_is_not_text_is_refused(value):
    with pytest.raises(InputError, match="must be text"):
        resolve_language(value)


def test_awkward_locales(shared):
    for line in (shared / "awkward/round2/locale_codes.jsonl").read_text().splitlines():
        row = json.loads(line)
        try:
            assert resolve_language(row["code"]) in row["resolves_to"]
        except InputError as error:
            assert row["may_refuse"] and row.get("never_suggest", "\0") not in str(error)


def test_the_command_lists_all_codes_or_a_models(cli, tiny):
    rows = {row["code"]: row for row in json.loads(cli("languages", "--json").out)}
    assert tuple(rows) == CODES
    assert (rows["deu_Latn"]["short"], rows["zho_Hant"]["short"]) == ("de", None)
    assert rows["deu_Latn"]["identified"] and not rows["dyu_Latn"]["number_words"]
    shown = cli("languages", "--model", tiny).out
    assert "Czech" in shown and "Zulu" not in shown
