"""`translate` fills an output that exists, and changes no line that it need not."""

import json
import shutil

import polib
import pytest

from pivotmt import InputError, translate
from pivotmt.memory.file import read_memory
from pivotmt.storage.database import Database

XLIFF = (
    '<xliff version="1.2">\n<file source-language="en"{}>\n<body>\n{}</body>\n</file>\n</xliff>\n'
)
XLIFF_2 = '<xliff version="2.0" srcLang="en"{}>\n<file id="f">\n{}</file>\n</xliff>\n'
PO_HEADER = (
    'msgid ""\nmsgstr ""\n"Last-Translator: Nobody\\n"\n"Language: de\\n"\n'
    '"Content-Type: text/plain; charset=UTF-8\\n"\n"Plural-Forms: nplurals=2; plural=n != 1;\\n"\n'
)


@pytest.fixture
def fill(stand_in, tmp_path):
    """Translate `source` into an output that holds `existing`, or else what the last run left."""

    def run(name, source, existing=None, target="de", **options):
        path, out = tmp_path / f"en.{name}", tmp_path / f"out.{name}"
        path.write_bytes(source.encode())
        if existing is not None:
            out.write_bytes(existing.encode())
        translate(path, source="en", target=target, out=out, **options)
        return out.read_bytes().decode()

    return run


@pytest.mark.parametrize(
    ("name", "source", "existing", "expected"),
    [
        (
            "json",
            '{\n  "a": "One",\n  "b": "Two",\n  "c": {\n    "d": "Three",\n    "n": 5\n  }\n}\n',
            '\ufeff{\r\n\t"z": "Alt",\r\n\t"b": "Zwei" // checked\r\n}',
            '\ufeff{\r\n\t"a": "Ωdea One",\r\n\t"z": "Alt",\r\n\t"b": "Zwei", // checked\r\n'
            '\t"c": {\r\n\t\t"d": "Ωdea Three",\r\n\t\t"n": 5\r\n\t}\r\n}',
        ),
        (
            "json",
            '{"a": "One", "b": ["Two", "Three"], "c": "Four", "d": {"e": "Five"}}',
            '{"a": "", "b": ["Zwei"], "c": null, "d": {}}',
            '{"a": "Ωdea One", "b": ["Zwei", "Ωdea Three"], "c": "Ωdea Four", "d": {\n'
            '  "e": "Ωdea Five"\n}}',
        ),
        ("json", '{"a": "One", "b": "Two"}', '{"a": "One"}', '{"a": "Ωdea One", "b": "Ωdea Two"}'),
        (
            "arb",
            '{\n "@@locale": "en",\n "a": "One",\n "@a": {"description": "First"},\n "b": "Two"\n}',
            '{\n "@@locale": "de",\n "a": "Eins"\n}',
            '{\n "@@locale": "de",\n "a": "Eins",\n "b": "Ωdea Two"\n}',
        ),
        (
            "yml",
            "en:\n  a: One\n  b:\n    c: |\n      Two\n    d:\n    - Three\n"
            "  e: Four\n  f:\n    g: Five\n",
            "# Ours\nde:\n    a: 'Eins' # checked\n    # About e\n    e:\n    f: {h: Sechs}\n",
            "# Ours\nde:\n    a: 'Eins' # checked\n    b:\n      c: |\n        Ωdea Two\n      d:\n"
            "      - Ωdea Three\n    # About e\n    e: Ωdea Four\n"
            '    f: {"g": "Ωdea Five", h: Sechs}\n',
        ),
        ("yml", "en:\n  a: One\n", "de:\n", "de:\n  a: Ωdea One\n"),
        (
            "po",
            'msgid "One"\nmsgstr ""\n\n#: a.py:2\nmsgid "Two"\nmsgstr ""\n',
            PO_HEADER + '\n# Checked\nmsgid "One"\nmsgstr "Eins"\n',
            PO_HEADER + '\n# Checked\nmsgid "One"\nmsgstr "Eins"\n\n'
            '#: a.py:2\n#, fuzzy\nmsgid "Two"\nmsgstr "Ωdea Two"\n',
        ),
        (
            "xlf",
            XLIFF.format(
                "",
                '<trans-unit id="a"><source>One</source></trans-unit>\n'
                '<trans-unit id="b"><source>Two</source></trans-unit>\n',
            ),
            XLIFF.format(
                ' target-language="de"',
                '<trans-unit id="b"><source>Two</source><target>Zwei</target></trans-unit>\n',
            ),
            XLIFF.format(
                ' target-language="de"',
                '<trans-unit id="a"><source>One</source><target state="needs-review-translation">'
                "Ωdea One</target></trans-unit>\n"
                '<trans-unit id="b"><source>Two</source><target>Zwei</target></trans-unit>\n',
            ),
        ),
    ],
)
def test_only_what_is_missing_is_added(fill, tmp_path, name, source, existing, expected):
    assert fill(name, source, existing) == expected
    assert fill(name, source, overwrite=True) == expected
    assert not list(tmp_path.glob("*.edited-*"))


def test_partly_done(stand_in, shared, tmp_path):
    cases = shared / "awkward" / "round3"
    out = shutil.copy(cases / "partly_done.de.json", tmp_path / "de.json")
    translate(cases / "partly_done.en.json", source="en", target="de", out=out)
    assert json.loads(out.read_text()) == json.loads(
        (cases / "partly_done.de.json").read_text()
    ) | {"girl": "A Ωdea girl is dancing."}


def test_a_new_setting_redoes_the_machines_and_a_new_source_sets_a_persons_aside(
    fill, stand_in, tmp_path
):
    fill("json", '{"a": "One", "b": "Two"}', '{"a": "Eins"}')
    stand_in.version = "b"
    assert fill("json", '{"a": "One", "b": "Two"}') == '{"a": "Eins", "b": "Ωdeb Two"}'
    assert fill("json", '{"a": "First"}') == '{"a": "Ωdeb First"}'
    assert "Eins" in (tmp_path / "out.edited-1.json").read_text()


def test_a_checkout_of_another_branch_teaches_the_memory_nothing(fill, tmp_path):
    memory, sources = tmp_path / "memory.csv", ['{"a": "A woman reads."}', '{"a": "A dog runs."}']
    outputs = [fill("json", source, memory=memory) for source in sources]
    for source, older in [(0, 0), (1, 0), (0, 1)]:
        assert fill("json", sources[source], outputs[older], memory=memory) == outputs[source]
    assert not memory.exists()


def test_an_added_key_or_bold_word_does_not_stop_other_corrections(fill, tmp_path):
    memory = tmp_path / "memory.csv"
    fill("json", '{"a": "One"}')
    assert (
        fill("json", '{"a": "One"}', edited := '{"a": "Eins", "z": "Neu"}', memory=memory) == edited
    )
    fill("md", "First part.\n\nSecond part.\n")
    page = "Erster **Teil**.\n\nZweiter Teil.\n"
    source = "First part.\n\nSecond part.\n\nThird part.\n"
    assert fill("md", source, page, memory=memory) == page + "\nΩdea Third part.\n"
    learnt = [entry.translation for entry in read_memory(memory, print)]
    assert learnt == ["Eins", "Erster Teil.", "Zweiter Teil."]


def test_xliff_units_are_renamed_reworded_and_removed(fill):
    def units(**sources):
        unit = '<unit id="{}"><segment><source>{}</source></segment></unit>\n'
        return XLIFF_2.format("", "".join(unit.format(*one) for one in sources.items()))

    first = fill("xlf", units(a="One", b="Two", c="Three"))
    second = fill("xlf", units(z="One", b="Second"), first.replace("Ωdea One", "Eins"))
    assert second.count("<unit") == 2 and '<unit id="z">' in second
    assert "<source>One</source><target>Eins<" in second
    assert "<source>Second</source><target>Ωdea Second<" in second


def test_po_files_are_filled_in_place_and_plurals_get_their_forms(stand_in, tmp_path):
    entries = 'msgid "Yes"\nmsgstr "{}"\n\nmsgid "%d cat"\nmsgid_plural "%d cats"\nmsgstr[0] ""\n'
    for language, text in [("de", "Ja"), ("cs", "")]:
        (tmp_path / f"{language}.po").write_text(entries.format(text))
    translate(pattern := tmp_path / "{lang}.po", source="en", target="de,cs", out=pattern)
    german, czech = (polib.pofile(tmp_path / name) for name in ("de.po", "cs.po"))
    assert (german[0].msgstr, german[0].fuzzy, czech[0].fuzzy) == ("Ja", False, True)
    assert [len(one[1].msgstr_plural) for one in (german, czech)] == [2, 3]
    [(stored,), _] = Database(tmp_path / "cache.duckdb").read("SELECT segments FROM written_files")
    assert "machine" in stored and "cat" not in stored


def test_a_tables_column_is_filled_beside_peoples_own_columns(fill):
    existing = "id,text,de,status\nb,Two,Zwei,done\na,One,,\n"
    assert fill("csv", "id,text\na,One\nb,Two\n", existing, target_column="de") == existing.replace(
        "One,", "One,Ωdea One"
    )


def test_an_output_that_cannot_be_read_is_replaced_only_on_request(fill, tmp_path):
    with pytest.raises(InputError, match="--overwrite"):
        fill("json", '{"a": "One"}', '{"a": "Eins"')
    assert fill("json", '{"a": "One"}', overwrite=True) == '{"a": "Ωdea One"}'
    assert (tmp_path / "out.edited-1.json").read_text() == '{"a": "Eins"'
