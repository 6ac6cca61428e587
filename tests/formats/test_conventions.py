"""A file means what the program that reads it takes it to mean."""

import json
import re
from xml.etree import ElementTree

import pytest
from catalogs import Translated, shout

ICU = "{n, plural, %sone {One cat naps.} other {# cats nap.}}"


def message(text, to, change=shout, name="a.json"):
    result = Translated(name, json.dumps({"k": text}), to, change)
    result.message = json.loads(result.text)["k"]
    return result


def xliff(units, to):
    file = f'<file original="a" source-language="en" target-language="{to}">'
    return f'<xliff xmlns:sdl="urn:sdl" version="1.2">{file}<body>{units}</body></file></xliff>'


def unit(name, source, rest=""):
    return f'<trans-unit id="{name}"><source>{source}</source>{rest}</trans-unit>'


def targets(result):
    units = ElementTree.fromstring(result.data).iter("trans-unit")
    return {one.get("id"): one.findtext("target") for one in units}


@pytest.mark.parametrize("to", ["fr", "pt", "hi"])
def test_a_singular_that_also_serves_zero_holds_the_number(to):
    result = message(ICU % "", to)
    assert "one {# CAT NAPS.}" in result.message and "1 cat naps." in result.segments
    keyed = json.dumps({"a_one": "I see a cat", "a_other": "I see {{count}} cats"})
    assert json.loads(Translated("a.json", keyed, to).text)["a_one"] == "i SEE {{count}} CAT"


def test_so_does_gettexts_even_if_no_word_stands_for_the_number():
    entry = 'msgid "%s"\nmsgid_plural "%%d cats"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert 'msgstr[0] "%d CAT"' in Translated("a.pot", entry % "One cat", "fr").text
    assert 'msgstr[0] "%d CATS"' in Translated("a.pot", entry % "The cat", "fr").text


def test_a_singular_for_one_alone_keeps_its_words():
    assert "one {oNE CAT NAPS.}" in message(ICU % "", "de").message
    assert "one {oNE CAT NAPS.}" in message(ICU % "=0 {None.} ", "fr").message
    assert "one {# CATS NAP.}" in message(ICU % "=1 {Just it.} ", "fr").message
    keyed = json.dumps({"a_zero": "No cat", "a_one": "One cat", "a_other": "{{count}} cats"})
    assert json.loads(Translated("a.json", keyed, "fr").text)["a_one"] == "oNE CAT"


@pytest.mark.parametrize(
    ("source", "to", "expected"),
    [
        ("a cat|%count% cats", "cs", "A CAT|%count% CATS|%count% CATS"),
        ("a cat|%count% cats", "de", "A CAT|%count% CATS"),
        ("a cat|%count% cats", "fr", "%count% CAT|%count% CATS"),
        ("a cat|%count% cats", "ja", "%count% CATS"),
        ("a cat|:count cats", "pl", "A CAT|:count CATS|:count CATS"),
        ("{0} none|a cat|%count% cats", "cs", "{0} NONE|A CAT|%count% CATS|%count% CATS"),
        ("{1} a cat|]1,Inf[ %count% cats", "cs", "{1} A CAT" + "|%count% CATS" * 3),
        ("{1} a cat|]1,Inf[ %count% cats", "de", "{1} A CAT|]1,Inf[ %count% CATS"),
        ("none | a cat | {n} cats", "cs", "NONE | A CAT | {n} CATS | {n} CATS"),
        ("a cat | {n} cats", "cs", "{n} CATS | A CAT | {n} CATS | {n} CATS"),
        ("a cat | {n} cats", "ja", "A CAT | {n} CATS"),
        ("shop | {n} cats", "cs", "SHOP | {n} CATS"),
    ],
)
def test_bars_part_the_forms_that_the_library_chooses_from(source, to, expected):
    def change(text):
        return re.sub("(?i)(?<=[%:])count", "count", shout(text))

    assert message(source, to, change).message == expected


def test_each_form_between_bars_is_inflected_and_can_be_edited():
    czech = {"a cat": "kočka", "2 cats": "2 kočky", "5 cats": "5 koček"}
    result = message("a cat|%count% cats", "cs", lambda text: czech.get(text, text))
    assert result.message == "kočka|%count% kočky|%count% koček"
    assert result.edits(result.text.replace("koček", "koťat")) == {"5 cats": "5 koťat"}


@pytest.mark.parametrize("source", ["a cat | {n} cats", "{1} a cat|[2,*] :count cats"])
def test_forms_that_need_the_users_hand_are_reported(source):
    assert "plural forms" in message(source, "cs").document.notes[0]


@pytest.mark.parametrize("name", ["cats|==|plural.%s", "/cats:dict/n:dict/%s:dict/:string"])
def test_xcode_gets_a_unit_for_each_form(name):
    units = unit(name % "one", "%lld cat") + unit(name % "other", "%lld cats", "<note>Pets</note>")
    czech = {"1 cat": "1 kočka", "2 cats": "2 kočky", "5 cats": "5 koček"}
    result = Translated("a.xliff", xliff(units, "cs"), "cs", lambda t: czech.get(t, "%lld kočky"))
    forms = {"one": "kočka", "few": "kočky", "many": "kočky", "other": "koček"}
    assert targets(result) == {name % form: f"%lld {word}" for form, word in forms.items()}
    assert result.edits(result.text.replace("kočky", "číči", 1)) == {"2 cats": "2 číči"}
    assert Translated("a.xliff", result.text, "cs").text == result.text


def test_only_the_empty_segments_of_a_trados_unit_are_filled():
    def marked(*texts):
        marks = (f'<mrk mtype="seg" mid="{n}">{text}</mrk>' for n, text in enumerate(texts))
        return " ".join(marks).replace("></mrk>", "/>")

    statuses = '<sdl:seg id="0" conf="Translated"/><sdl:seg id="1"/><sdl:seg id="2" locked="true"/>'
    rest = (
        f"<seg-source>{marked('Sit.', 'Stay.', 'Run.')}</seg-source>"
        f"<target>{marked('Sitz.', '', '')}</target><sdl:seg-defs>{statuses}</sdl:seg-defs>"
    )
    result = Translated("a.sdlxliff", xliff(unit("u", "Sit. Stay. Run.", rest), "de"), "de")
    assert marked("Sitz.", "sTAY.", "") in result.text
    assert statuses.replace('"1"', '"1" conf="Draft" origin="mt"') in result.text
    assert result.edits(result.text.replace("sTAY", "Bleib")) == {"Stay.": "Bleib."}


def test_a_segmented_source_without_a_target_gets_each_segment():
    marked = '<g id="1"><mrk mtype="seg" mid="1">%s</mrk></g> <mrk mtype="seg" mid="2">%s</mrk>'
    rest = f"<seg-source>{marked % ('Sit.', 'Stay.')}</seg-source>"
    result = Translated("a.xlf", xliff(unit("u", "Sit. Stay.", rest), "de"), "de")
    assert f">{marked % ('sIT.', 'sTAY.')}</target>" in result.text
    assert result.read_back() == ["sIT.", "sTAY."]


def test_symfonys_stubs_are_no_translations():
    units = unit("a", "Sit", "<target>__Sit</target>") + unit("b", "Go", "<target>__Los</target>")
    assert targets(Translated("a.xlf", xliff(units, "de"), "de")) == {"a": "sIT", "b": "__Los"}
    assert 'msgstr "sIT"' in Translated("a.po", 'msgid "Sit"\nmsgstr "__Sit"\n', "de").text


@pytest.mark.parametrize("to", ["zh", "no", "tl", "zh_Hans", "nb", "fil", "pt_BR"])
def test_flutters_locale_is_spelt_as_in_the_outputs_name(to):
    assert json.loads(Translated("a.arb", '{"@@locale": "en"}', to).text) == {"@@locale": to}


@pytest.mark.parametrize("directive", ["% d", "% .1f", "%- 5ld", "%1$ d"])
def test_a_space_is_a_flag_of_printf(directive):
    result = Translated("a.pot", f'#, c-format\nmsgid "Add {directive} cats"\nmsgstr ""\n', "de")
    assert result.segments == ["Add <x1/> cats"]
    assert f'msgstr "aDD {directive} CATS"' in result.text


def test_a_percentage_is_no_directive():
    content = '#, c-format\nmsgid "Get 50% discount"\nmsgstr ""\n'
    assert Translated("a.pot", content, "de").segments == ["Get 50% discount"]


@pytest.mark.parametrize(
    "code",
    [
        "me{'@'}example.com",
        "{'@'}{user}",
        "{a}{'@'}{b}.org",
        "@:{'a.b'}",
        "@.lower:(a.b)",
        "@:{k}",
    ],
)
def test_vues_literals_and_links_stay_whole(code):
    result = message(f"Ask {code}.", "de")
    assert (result.segments, result.message) == (["Ask <x1/>."], f"aSK {code}.")


def test_an_apostrophe_is_not_doubled_for_angular():
    source = unit("a", "{VAR_SELECT, select, other {A little}}")
    result = Translated("a.xlf", xliff(source, "it"), "it", lambda _: "Un po'")
    assert targets(result) == {"a": "{VAR_SELECT, select, other {Un po’}}"}


@pytest.mark.parametrize("apostrophe", ["'", "''"])
def test_apostrophes_are_doubled_in_a_file_that_doubles_them(apostrophe):
    content = json.dumps({"a": f"It{apostrophe}s wet", "b": "Water"})
    result = Translated("a.arb", content, "fr", lambda _: "l'eau")
    assert result.segments == ["It's wet", "Water"]
    assert set(json.loads(result.text).values()) == {f"l{apostrophe}eau"}
    assert result.read_back() == ["l'eau", "l'eau"]


@pytest.mark.parametrize("gap", ["\n", ""])
def test_webvtts_header_names_the_target(gap):
    content = "WEBVTT\nKind: captions\nLanguage: %s\n" + gap + "00:01.000 --> 00:02.000\n%s\n"
    result = Translated("a.vtt", content % ("en-GB", "Language: hard"), "pt-BR")
    assert result.text == content % ("pt-BR", "lANGUAGE: HARD")
    assert result.edits(result.text.replace("HARD", "duro")) == {"Language: hard": "lANGUAGE: duro"}
