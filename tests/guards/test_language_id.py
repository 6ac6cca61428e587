"""Language identification. The sentences and their languages are model-labelled."""
# ruff: noqa: E501

import pytest

from pivotmt.core.languages import CODES
from pivotmt.guards import language_id
from pivotmt.guards.language_id import can_identify, identifier_signature, is_off_target

SENTENCES = {
    "eng_Latn": "The children are playing with their dog in the garden behind the house.",
    "afr_Latn": "Die kinders speel met hulle hond in die tuin agter die huis, want dit is nie koud nie.",
    "ast_Latn": "Los neños tán xugando col so perru nel xardín que ta detrás de la casa.",
    "hrv_Latn": "Djeca se igraju sa svojim psom u vrtu koji se nalazi iza kuće.",
    "urd_Arab": "بچے گھر کے پیچھے باغ میں اپنے کتے کے ساتھ کھیل رہے ہیں۔",
    "pbt_Arab": "ماشومان د کور شاته په باغ کې له خپل سپي سره لوبې کوي.",
    "rus_Cyrl": "Дети играют со своей собакой в саду за домом.",
    "zho_Hans": "孩子们正在房子后面的花园里和他们的狗玩。",
    "zho_Hant": "孩子們正在房子後面的花園裡和他們的狗玩。",
    "jpn_Jpan": "子供たちは家の裏の庭で犬と遊んでいます。",
    "kor_Hang": "아이들이 집 뒤 정원에서 개와 놀고 있다.",
}


@pytest.mark.parametrize("language", SENTENCES)
def test_only_the_languages_own_sentence_is_on_target(language):
    assert can_identify(language)
    on_target = {code for code, text in SENTENCES.items() if not is_off_target(text, language)}
    # Neither identifier knows Asturian well enough to accuse a short text of it.
    assert on_target - {"ast_Latn"} == {language} - {"ast_Latn"}
    assert language in on_target


def test_english_is_off_target_in_every_other_language():
    assert [code for code in CODES if not is_off_target(SENTENCES["eng_Latn"], code)] == [
        "eng_Latn"
    ]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Denmisɛnw bɛ tulon kɛ ni u ka wulu ye nakɔ kɔnɔ so kɔfɛ.", "bam_Latn"),
        ("Mininus sta brinka ku ses katxor na kintal di tras di kaza.", "kea_Latn"),
        ("I picciriddi jòcanu cu lu so cani ntô jardinu darreri la casa.", "scn_Latn"),
    ],
)
def test_an_unknown_language_is_judged_by_its_script(text, language):
    assert not can_identify(language)
    assert not is_off_target(text, language)
    assert is_off_target(SENTENCES["rus_Cyrl"], language)


@pytest.mark.parametrize("text", ["", " \n", "12:30", "OK", "https://example.org/the/english/page"])
def test_a_text_without_evidence_is_on_target(text):
    assert not any(is_off_target(text, code) for code in CODES)


def test_control_codes_and_lone_surrogates_are_ignored():
    assert is_off_target("The dog\x00 is in\x85 the garden\n\ud800 of the house\uffff.", "deu_Latn")


def test_fasttext_judges_alone_where_cld2_has_no_wheel(monkeypatch):
    with_cld2 = identifier_signature()
    monkeypatch.setattr(language_id, "_cld2", lambda: None)
    monkeypatch.setattr(language_id, "_cld2_labels", frozenset)
    assert is_off_target(SENTENCES["eng_Latn"], "deu_Latn")
    assert is_off_target(SENTENCES["eng_Latn"], "hau_Latn")
    assert not any(is_off_target(text, code) for code, text in SENTENCES.items())
    assert not can_identify("hau_Latn")
    assert "cld2" not in identifier_signature()
    assert with_cld2.startswith("lid.176.ftz")
