from pivotmt.text.capitals import is_in_capitals, to_capitals, usual_case

KNOWN = ["die", "Die", "in", "Straße", "EU", "ılık"]


def tokens_of(word):
    return [KNOWN.index(word)] if word in KNOWN else [99] * len(word)


def test_each_word_takes_the_case_that_the_vocabulary_knows():
    text = usual_case("DIE STRASSE IN DIE EU, X1 UNBEKANNT", "deu_Latn", tokens_of)
    assert text.startswith("Die Straße in die EU, X1 Unbekannt")


def test_turkish_keeps_its_two_letters_i():
    assert usual_case("SU ILIK İYİ", "tur_Latn", tokens_of) == "Su ılık iyi"
    assert to_capitals("ılık iyi", "tur_Latn") == "ILIK İYİ"


def test_abbreviations_and_scripts_without_case_are_not_capitals():
    assert all(map(is_in_capitals, ["SPEICHERN", "GEH WEG!", "GROßE STRAßE", "СОБАКА БЕЖИТ"]))
    assert not any(map(is_in_capitals, ["NATO", "OK", "X1 X2", "Die UNESCO", "UNESCO 是组织"]))
