"""ICU messages, variables and sample numbers, as every catalog and table has them."""

import json
import re

import pytest
from babel import Locale
from catalogs import Translated, seeded, shout, with_syntax
from hypothesis import given
from hypothesis import strategies as st
from pyicumessageformat import Parser

from pivotmt.formats import Reviewed

FILES = "{n, plural, one {# file was lost} other {# files were lost}}"


def translate(message, to="de", change=shout, **options):
    result = Translated("a.json", json.dumps({"k": message}), to, change, **options)
    result.message = json.loads(result.text)["k"]
    return result


def formatted(message, language, **values):
    """The message as a program would show it, by an independent parser."""

    def show(parts, count=None):
        return "".join(part if isinstance(part, str) else one(part, count) for part in parts)

    def one(part, count):
        value = values[part["name"]]
        if "options" not in part:
            return str(count if part.get("hash") else value)
        options = part["options"]
        if part["type"] == "select":
            return show(options.get(value, options["other"]))
        count = value - part["offset"]
        form = Locale(language).plural_form(count)
        return show(options.get(f"={value}", options.get(form, options["other"])), count)

    return show(Parser().parse(message))


def test_the_model_sees_a_number_for_each_form():
    czech = {"1": "Zmizel 1 soubor", "2": "Zmizely 2 soubory", "5": "Zmizelo 5 souborů"}
    result = translate(FILES, "cs", lambda text: czech.get(text[0], "Zmizelo <x1/> souboru"))
    assert result.message == (
        "{n, plural, one {Zmizel # soubor} few {Zmizely # soubory} many {Zmizelo # souboru} "
        "other {Zmizelo # souborů}}"
    )
    assert result.keys[:4] == ["k[one]", "k[one] (spare)", "k[few]", "k[few] (spare)"]


@pytest.mark.parametrize("damaged", ["dva soubory", "2 a 2 soubory", "22 souborů", "2,5 souboru"])
def test_a_sample_that_does_not_survive_gives_way_to_the_spare(damaged):
    result = translate(FILES, "cs", lambda text: damaged if text[0] == "2" else shout(text))
    assert "few {# FILES WERE LOST}" in result.message


def test_a_sample_may_come_back_in_other_digits_and_is_no_number_of_the_text():
    assert (
        "few {# x}"
        in translate(FILES, "ar", lambda text: "٣ x <x1/>"[: 3 if text[0] == "3" else 9]).message
    )
    result = translate("{n, plural, one {# of 2 is left} other {# of 2 are left}}", "cs")
    assert "3 of 2 are left" in result.segments
    assert "few {# OF 2 ARE LEFT}" in result.message


def test_text_around_a_choice_is_translated_with_each_branch():
    message = "Im Park {n, plural, one {spielt # Kind} other {spielen # Kinder}}."
    english = {
        "Im Park spielt <x1/> Kind.": "<x1/> child plays in the park.",
        "Im Park spielen <x1/> Kinder.": "<x1/> children play in the park.",
    }
    assert translate(message, "en", english.get, source="de").message == (
        "{n, plural, one {# child plays} other {# children play}} in the park."
    )


def test_a_tag_is_not_left_half_inside_a_branch():
    message = "<b>{n, plural, one {a dog} other {dogs}}</b> here"
    german = {
        "<b>a dog</b> here": "<b>ein Hund</b> ist da",
        "<b>dogs</b> here": "<b>Hunde</b> sind da",
    }
    assert translate(message, "de", german.get).message == (
        "{n, plural, one {<b>ein Hund</b> ist da} other {<b>Hunde</b> sind da}}"
    )


def test_forms_that_the_target_lacks_go_but_exact_ones_stay():
    message = "{n, plural, zero {no cat} =7 {a week} one {a cat} other {# cats}}"
    assert translate(message, "ja").message == (
        "{n, plural, zero {NO CAT} =7 {A WEEK} other {# CATS}}"
    )


def test_ordinals_get_the_targets_forms():
    message = "{n, selectordinal, one {#st day} two {#nd day} few {#rd day} other {#th day}}"
    german = {"4th day": "4. Tag"}
    result = translate(message, "de", lambda text: german.get(text, text))
    assert result.message == "{n, selectordinal, other {#. Tag}}"


NESTED = [
    FILES,
    "Order #1 has {n, plural, =0 {no item} one {# item} other {# items}}, {g}!",
    "{g, select, f {She has {n, plural, one {a cat} other {# cats}}} other {They have none}} now.",
    "{n, plural, one {# cat} other {# cats}} and {m, plural, one {# dog} other {# dogs}} play.",
    "There {n, plural, one {is} other {are}} {n, plural, one {# cat} other {# cats}} here.",
    "{n, plural, offset:1 =0 {nobody} one {# guest} other {# guests}} "
    "saw {g, select, f {her} other {it}}",
    "It''s '}'{n, plural, one {a '#' sign} other {# '{g}' signs}} '{' now",
    "a "
    + " or ".join(
        f"{{{v}, plural, =0 {{no {v}}} ={i} {{a {v}}} other {{# {v}s}}}}"
        for i, v in enumerate("nmnmn", 2)
    ),
]


@pytest.mark.parametrize("to", ["de", "cs", "ar"])
@pytest.mark.parametrize("message", NESTED)
def test_a_program_shows_the_same_sentences_with_every_word_changed(message, to):
    assert translate(message, "de", str).message == message or "=2" in message
    translation = translate(message, to).message
    for n, m, g in [
        (0, 3, "f"),
        (1, 1, "m"),
        (2, 5, "f"),
        (3, 0, "m"),
        (11, 2, "f"),
        (100, 1, "m"),
    ]:
        shown = formatted(translation, to, n=n, m=m, g=g)
        expected = formatted(message, "en", n=n, m=m, g=g)
        assert shown.lower() == expected.lower() or (n == 0 and "offset" in message)
        assert not re.search("[a-z]{2}", shown)


def test_two_choices_on_one_count_do_not_multiply():
    assert translate(NESTED[4]).segments == [
        "There is <x1/> cat here.",
        "There are <x1/> cats here.",
    ]


@seeded
@given(with_syntax, st.sampled_from(["{n, plural, other {all}}", "So {g, select, other {it}} is"]))
def test_a_translation_is_never_taken_for_icu_syntax(translation, message):
    result = translate(message, "ja", lambda _: translation)
    shown = formatted(result.message, "ja", n=1, g="f")
    assert re.sub("[‘’]", "'", shown) == translation
    assert result.read_back() == [shown] or re.search("[<%]", translation)


def test_an_apostrophe_does_not_quote_a_variable():
    assert translate("The {name}", "fr", lambda _: "l'{name}").message == "l’{name}"
    message = translate("{n, plural, other {of #}}", "ja", lambda _: "d'<x1/> l'an").message
    assert message == "{n, plural, other {d’# l'an}}"


def test_a_broken_message_is_kept_and_reported():
    result = translate("{n, plural, one {a cat} other {cats}")
    assert (result.segments, result.message) == ([], "{n, plural, one {a cat} other {cats}")
    assert "line 1" in result.document.notes[0]


def test_an_edited_form_comes_back_the_same_from_a_memory():
    result = translate("Now " + FILES, "cs")
    edited = re.sub(r"few \{.*?\}", "few {zmizely # soubory}", result.text)
    edited = re.sub(r"one \{.*?\}", "one {jeden}", edited)
    memory = result.edits(edited)
    assert memory == {
        "Now 1 file was lost": "nOW jeden",
        "Now <x1/> file was lost": "nOW jeden",
        "Now 2 files were lost": "nOW zmizely 2 soubory",
    }
    again = translate("Now " + FILES, "cs", lambda t: Reviewed(memory.get(t, shout(t))))
    assert formatted(again.message, "cs", n=1) == "nOW jeden"
    assert formatted(again.message, "cs", n=3) == "nOW zmizely 3 soubory"


@pytest.mark.parametrize(
    ("message", "seen", "translation", "written"),
    [
        ("&Quit now", "Quit now", "Jetzt beenden", "&Jetzt beenden"),
        ("E&xit", "Exit", "Extra", "E&xtra"),
        ("_Open", "Open", "開く", "開く(_O)"),
        ("R&D &amp; more", "R&D &amp; more", "F&E &amp; mehr", "F&E &amp; mehr"),
        (" Padded\n", "Padded", "Rand", " Rand\n"),
        ("a cat | cats", "a cat <s1/> cats", "Katze <s1/> Katzen", "Katze | Katzen"),
        ("{0} No|[1,*] Some", "<s1/> No<s2/> Some", "<s1/> Nie<s2/> Oft", "{0} Nie|[1,*] Oft"),
        ("-a, --all   Show", "-a, --all<s1/>Show", "-a, --all<s1/>Zeige", "-a, --all   Zeige"),
        ("E_xit the game", "Exit the game", "Spiel beenden", "_Spiel beenden"),
        ("Set user_id", "Set user_id", "Setze user_id", "Setze user_id"),
        ("Name\nStreet", "Name\nStreet", "Name\nWeg", "Name\nWeg"),
        (
            "This sentence is wrapped by hand in the\nmiddle.",
            "This sentence is wrapped by hand in the middle.",
            "Dieser Satz wurde in der Mitte von Hand umbrochen.",
            "Dieser Satz wurde in der Mitte von Hand\numbrochen.",
        ),
    ],
)
def test_what_is_set_aside_and_put_back(message, seen, translation, written):
    result = translate(message, "de", lambda _: translation)
    assert (result.segments, result.message) == ([seen], written)
    assert result.read_back() == [translation]


def test_lines_with_columns_are_not_joined():
    line = "  -a, --all   show each of the files, even those whose names start with a dot"
    assert translate(f"{line}\n{line}").segments[0].count("\n") == 1
