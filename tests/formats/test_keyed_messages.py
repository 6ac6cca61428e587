"""JSON, ARB and YAML."""

import json
import re

import pytest
import yaml
from catalogs import CODE, Translated, seeded, shout, with_syntax
from hypothesis import given
from hypothesis import strategies as st

from pivotmt.core.errors import InputError

REAL = [
    "json/i18next.json",
    "json/icu.json",
    "json/material_en.arb",
    "yaml/devise.en.yml",
    "yaml/rails.en.yml",
    "yaml/subscriptions.en.yml",
]
NO_PROSE = {"English-like", "h:mm a", "mm/dd/yyyy", ":year", ":month", ":day"}


def load(name, text):
    # The slow parser shares no code with the one that the product uses.
    return yaml.load(text, yaml.BaseLoader) if name.endswith("yml") else json.loads(text)


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, (*path, key)).items()}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", REAL)
def test_real_files_come_back_byte_for_byte(shared, name, line_end):
    content = (shared / "documents" / name).read_text("utf-8").replace("\n", line_end)
    result = Translated(name.partition("/")[2], content, "de", str)
    assert result.text == re.sub("^en:", "de:", content, flags=re.MULTILINE)


@pytest.mark.parametrize("name", REAL)
def test_real_files_keep_their_structure_with_every_word_changed(shared, name):
    content = (shared / "documents" / name).read_text("utf-8")
    result = Translated(name.partition("/")[2], content, "de")
    before, after = load(name, content), load(name, result.text)
    if name.endswith("yml"):
        before, after = before["en"], after["de"]
    before, after = leaves(before), leaves(after)
    assert list(before) == list(after)
    for path, old in before.items():
        new = after[path]
        words = re.findall("[A-Za-z]{2,}", CODE.sub("", old)) if isinstance(old, str) else []
        if path[0].startswith("@") or old in {*NO_PROSE, "true", "false"} or "://" in str(old)[:8]:
            assert new == old
        elif re.search("plural,|select,", old):
            assert new != old and new.lower() == old.lower()
        elif words:
            assert new.replace("&", "").split() == shout(old).replace("&", "").split(), path
            assert new.count("&") == old.count("&")
        else:
            assert new.lower() == old.lower()
    assert result.read_back() == list(map(shout, result.segments))


def test_json_keeps_all_but_the_prose():
    content = (
        '\ufeff{ // a remark\r\n\t"a" : {"b":["%s", 1.10, null, "https://example.org/a"]},\r\n'
        '\t"@a": {"description": "A note"}, "day": "%%Y-%%m-%%d", "lang": "%s", }'
    )
    result = Translated("a.json", content % ("Caf\\u00e9", "en-GB"), "de")
    assert (result.text, result.keys) == (content % ("cAFÉ", "de"), ["a.b[0]"])


def test_arb_states_the_target_and_keeps_values_that_are_no_text():
    source = {"@@locale": "en", "a": "Logo here", "@a": {"type": "image"}, "b": "Hi $name"}
    result = Translated("a.arb", json.dumps(source), "pt-BR")
    assert json.loads(result.text) == source | {"@@locale": "pt_BR", "b": "hI $name"}


@pytest.mark.parametrize(
    ("name", "field"), [("messages.json", "message"), ("a.json", "defaultMessage")]
)
def test_notes_beside_a_message_stay(name, field):
    content = json.dumps({"a": {field: "Hello", "description": "A greeting"}})
    assert Translated(name, content, "de").segments == ["Hello"]


def test_column_chooses_keys():
    content = json.dumps([{"kind": "shoe", "title": "Red shoe"}])
    assert Translated("a.json", content, "de", column="title").keys == ["[0].title"]
    assert "no key" in Translated("a.json", content, "de", column="titel").document.notes[0]


@pytest.mark.parametrize(
    ("keys", "to", "expected"),
    [
        ("one other", "cs", "one few many other"),
        ("a_zero a_one a_other", "ru", "a_zero a_one a_few a_many a_other"),
        ("aOne aOther", "sl", "aOne aTwo aFew aOther"),
        ("a_other", "de", "a_one a_other"),
        ("a_zero a_one a_other", "ja", "a_zero a_other"),
        ("one other", "ja", "one other"),
        ("a_ordinal_one a_ordinal_two a_ordinal_other", "fr", "a_ordinal_one a_ordinal_other"),
        ("a a_plural", "fr", "a a_plural"),
        ("a a_plural", "pl", "a a_0 a_1 a_2 a_plural"),
    ],
)
@pytest.mark.parametrize("style", ["json", "compact", "block", "flow"])
def test_plural_keys_are_added(keys, to, expected, style):
    source = {"x": [dict.fromkeys(keys.split(), "{{count}} cats")]}
    content = {
        "json": json.dumps(source, indent=2),
        "compact": json.dumps(source, separators=",:"),
        "block": yaml.dump(source, sort_keys=False),
        "flow": yaml.dump(source, sort_keys=False, default_flow_style=True),
    }[style]
    name = "a.yml" if style in ("block", "flow") else "a.json"
    result = Translated(name, content, to)
    [forms] = load(name, result.text)["x"]
    assert list(forms.items()) == [(key, "{{count}} CATS") for key in expected.split()]
    if style == "json":
        assert result.text == json.dumps({"x": [forms]}, indent=2)


@pytest.mark.parametrize(
    "source",
    [
        {"male": "Man", "other": "Other"},
        {"stepOne": "Pay", "stepOther": "Wait"},
        {"one": "One", "two": "Two", "other": "Other"},
        {"other": "Ask {name} now"},
    ],
)
def test_keys_that_only_look_like_plurals(source):
    assert json.loads(Translated("a.json", json.dumps(source), "cs").text).keys() == source.keys()


def test_a_language_without_known_rules_is_reported():
    content = '{"a_one": "{{count}} cat", "a_other": "{{count}} cats"}'
    assert "no plural rules" in Translated("a.json", content, "fon").document.notes[0]


def test_edits_are_found_after_the_source_has_changed():
    plural = "  n:\n    one: one cat\n    other: '%{count} cats'\n"
    result = Translated("a.yml", "en:\n  a: Hello\n  b: Bye\n" + plural, "cs")
    now = Translated("a.yml", "en:\n  new: New\n  a: Hello there\n" + plural, "cs")
    edited = result.text.replace("hELLO", '"Ahoj"').replace("CATS", "kočky", 1)
    assert result.edits(edited, now) == {"Hello": "Ahoj", "2 cats": "2 kočky"}
    assert result.edits(edited + "# A remark\n") is None
    assert result.edits("cs: [") is None


def test_yaml_keeps_all_but_the_prose():
    content = (
        "%%YAML 1.1\n---\n# A remark\n%s:\n  a: &same !!str %s  # why\n  b: *same\n"
        "  e: :symbol\n"
        "  c: [yes, 1.0, ~, 2020-01-01, !ruby/regexp 'any word']\n"
        "  d: >-  # folded\n    %s\n\n  ? [odd, key]\n  : '%s'\n---\n- %s\n"
    )
    result = Translated("a.yaml", content % ("en", "Hi", "One\n    two", "It''s", "End"), "nb")
    assert result.text == content % ("nb", "hI", "oNE TWO", "iT''S", "eND")


def test_a_root_key_in_another_language_is_reported():
    result = Translated("a.yml", "fr:\n  a: Hello\n", "de")
    assert result.text == "fr:\n  a: hELLO\n" and "'fr'" in result.document.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", '{\n"a": "b"\n"c": 1}', "line 3.*','"),
        ("a.json", '{"a": "b"}\n{"a": "c"}', "line 2.*jsonl"),
        ("a.json", '{"a": "\\ud83d"}', "half a character"),
        ("a.json", '{"a": "b",', "missing"),
        ("a.json", "[" * 5000, "limit of 100"),
        ("a.yml", "[" * 110 + "]" * 110, "limit of 100|depth"),
        ("a.yml", "a: b\nc: 'd", "line [23].*YAML"),
        ("a.yml", "a: b\nc: \x07", "line 2.*control"),
        ("a.yml", "en:\n  a: b\nde:\n  a: c\n", "several languages"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(name, content, words):
    with pytest.raises(InputError, match=words):
        Translated(name, content, "de")


@seeded
@given(with_syntax)
def test_any_translation_stays_a_json_string(translation):
    result = Translated("a.json", '{"a": ["Hi", {"b": "Hi"}], "c": 1}', "de", lambda _: translation)
    assert json.loads(result.text) == {"a": [translation, {"b": translation}], "c": 1}


STYLES = """\
a: Hi # a remark
b: 'Hi'
c: [Hi, {d: Hi}]
e: ! "Hi"
f: |
  Hi
g: >+
    Hi

h:
  - |2-
      Hi
  - Hi
    there
i: >
  Hi"""


@seeded
@given(with_syntax, st.sampled_from(["\n", "\r\n"]), st.sampled_from([1, 20]))
def test_any_translation_stays_a_yaml_string(translation, line_end, times):
    new = " ".join([translation] * times)
    result = Translated("a.yml", STYLES.replace("\n", line_end), "de", lambda _: new)
    loaded = yaml.safe_load(result.text.replace('e: ! "', 'e: "'))
    assert loaded == {
        "a": new, "b": new, "c": [new, {"d": new}], "e": new, "f": new + "\n", "g": new + "\n\n",
        "h": ["  " + new, new], "i": new,
    }  # fmt: skip


def test_words_that_a_program_reads_as_codes_stay():
    content = "- id: home\n  translation: Home\n- date: {order: [year, day]}\n  type_name: day\n"
    assert Translated("a.yml", content, "de").keys == ["[0].translation", "[1].type_name"]


def test_a_plural_key_with_an_anchor_or_a_comment_is_not_removed():
    content = "a_one: &x cat\na_other: cats\nb_one: dog # why\nb_other: dogs\nc: *x\n"
    assert len(yaml.safe_load(Translated("a.yml", content, "ja").text)) == 5
