"""Finding terms in a source, and in its translation."""

import pytest

from pivotmt.core.languages import resolve_language as code
from pivotmt.core.terms import Concept, Term
from pivotmt.text.terms import Glossary, holds, rest_of, with_rivals

FR, CS = code("fr"), code("cs")


def glossary(language, *pairs, names=()):
    concepts = [Concept(n, {code(language): (a,), FR: (b,)}) for n, (a, b) in enumerate(pairs)]
    return Glossary([*concepts, *(Concept(99, {}, (name,)) for name in names)], code(language))


def found(glossary, text):
    return [term.wordings for term in glossary.terms(text, FR)]


@pytest.mark.parametrize(
    ("language", "term", "forms", "others"),
    [
        ("en", "car", "Car CARS car's", "card care scar cart"),
        ("en", "city", "cities", "cite citizen"),
        ("en", "organ", "organs", "organization"),
        ("en", "IT", "IT", "it It"),
        ("de", "Mann", "Männern Mannes MANN", "Mannschaft man"),
        ("de", "Straße", "STRASSE Straßen", "Strauß"),
        ("de", "Arbeiter", "Arbeitern", "Arbeit"),
        ("de", "Bar", "Bars", "Bär"),
        ("cs", "pes", "psa psů psem", "psát pestrý"),
        ("cs", "ruka", "ruce rukou", "rukáv"),
        ("cs", "pódium", "pódiu", "podíl"),
        ("ru", "книга", "книгами Книге", "князь"),
        ("sk", "súbor", "súboroch", "súboj"),
        ("fi", "talo", "talossamme", "talvi"),
        ("tr", "ışık", "IŞIK", "işik1"),
        ("ar", "كتاب", "والكتاب", "كتب"),
        ("ko", "파일", "파일을", "파도"),
        ("zh", "文件", "打开文件。", "文化事件"),
        ("th", "ไฟล์", "เปิดไฟล์นี้", "ไฟลุก"),
        ("vi", "than", "Than", "thanh thần"),
        ("en", "C++", "c++", "C C#"),
    ],
)
def test_a_term_is_found_in_its_forms_and_in_no_other_word(language, term, forms, others):
    known = glossary(language, (term, "x"))
    assert [word for word in f"{forms} {others}".split() if found(known, word)] == forms.split()


def test_the_longer_of_overlapping_terms_wins():
    known = glossary("en", ("file", "a"), ("file system", "b"), ("system call", "c"), ("call", "d"))
    assert found(known, "Two file-systems call a file.") == [("b",), ("d",), ("a",)]
    assert found(known, "A file, system calls") == [("a",), ("c",)]


def test_rows_with_one_source_are_alternatives_and_an_exact_form_beats_an_inflected_one():
    known = glossary("en", ("mouse", "a"), ("mouse", "b"), ("glass", "c"), ("glasses", "d"))
    assert found(known, "The mouse wears glasses") == [("a", "b"), ("d",)]


def test_a_term_without_the_target_language_hides_no_other():
    concepts = [Concept(0, {CS: ("nový dům",), code("de"): ("x",)})]
    concepts.append(Concept(1, {CS: ("dům",), FR: ("maison",)}))
    assert found(Glossary(concepts, CS), "Nový dům stojí") == [("maison",)]


def test_case_tells_names_and_german_nouns_from_other_words():
    known = glossary("de", ("Junge", "garçon"), names=["Grav", "Kobo Toolbox"])
    assert found(known, "Eine junge Frau sagt grav.") == []
    assert found(known, "ein junge mag kobo toolbox") == [("garçon",), ("Kobo Toolbox",)]


def test_a_name_must_be_unchanged_and_a_term_may_be_part_of_a_compound():
    name = Term("Grav", ("Grav",), is_name=True)
    texts = ["Grav-Seite", "Gravs", "grav", "用Grav写"]
    assert [holds(name, text, code("de")) for text in texts] == [True, False, False, True]
    assert holds(Term("account", ("Konto",)), "Ihr Benutzerkonto", code("de"))
    assert not holds(Term("file", ("Datei",)), "Ihre Daten", code("de"))


def test_a_text_that_is_just_a_term_needs_no_model():
    known = glossary("en", ("save", "enregistrer"), names=["Grav"])
    texts = ["save", "Save…", "SAVE", "Grav", "Saves", "Save it"]
    expected = ["enregistrer", "Enregistrer…", "ENREGISTRER", "Grav", None, None]
    assert [known.whole(text, FR) for text in texts] == expected


def test_the_rest_of_a_term_allows_for_inflected_first_words():
    term = Term("", ("červená košile",))
    texts = ["v Čer", "v červené", "v červené ko", "v modré ko"]
    assert [rest_of(term, text, CS) for text in texts] == ["vená košile", " košile", "šile", None]


def test_a_rival_is_a_rendering_that_the_translation_holds_and_no_term_needs():
    dog, man = Term("Hund", ("hafan",)), Term("Mann", ("muž",))
    renderings = ["Pes běží.", "Pes.", "Štěně.", "Muž."]
    assert with_rivals(dog, renderings, "Muž běží se psem.", [dog, man], CS).rivals == ("Pes",)
