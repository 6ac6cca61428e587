import re
import shutil
import subprocess

import polib
import pytest
from catalogs import CODE, Translated, seeded, shout, with_syntax
from hypothesis import given

from pivotmt.core.errors import InputError
from pivotmt.formats import Reviewed

REAL = [
    ("humanize.de.po", "de"),
    ("wtforms.cs.po", "cs"),
    ("obsolete.po", "es"),
    *(("wtforms.pot", to) for to in ("de", "ja", "ru", "ar")),
]
PLURAL = '#, c-format\nmsgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
HELLO = 'msgid "Hello"\nmsgstr ""\n'


def header(*lines):
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{line}\\n"\n' for line in lines) + "\n"


def forms(entry):
    return [text for _, text in sorted(entry.msgstr_plural.items())] or [entry.msgstr]


def check_with_msgfmt(data, *options):
    if not shutil.which("msgfmt"):
        pytest.skip("needs gettext's msgfmt")
    command = ["msgfmt", "--check", *options, "--output-file=-", "-"]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize(("name", "to"), REAL)
def test_real_files_only_gain_translations_flags_and_a_language(shared, name, to):
    def without_gains(text):
        text = re.sub(r'(?m)^"(Language|Plural-Forms):.*\n|^#, fuzzy\n| fuzzy,', "", text)
        return re.sub(r"(?m)^msgstr(\[\d\])? .*\n", "", text)

    content = (shared / "documents" / "po" / name).read_text("utf-8")
    result = Translated(name, content, to, str)
    assert without_gains(result.text) == without_gains(content)
    assert (result.text == content) == (name == "humanize.de.po")


@pytest.mark.parametrize(("name", "to"), REAL)
def test_real_files_keep_their_translations_and_get_the_rest(shared, name, to):
    content = (shared / "documents" / "po" / name).read_text("utf-8")
    result = Translated(name, content, to)
    before, after = polib.pofile(content), polib.pofile(result.text)
    assert after.metadata["Language"][:2] == to
    count = int(re.search(r"nplurals=(\d)", after.metadata["Plural-Forms"])[1])
    for old, new in zip(before, after, strict=True):
        assert (old.msgctxt, old.msgid, old.obsolete) == (new.msgctxt, new.msgid, new.obsolete)
        assert len(forms(new)) == (count if old.msgid_plural else 1)
        for kept, text in zip(forms(old) + [""] * 6, forms(new), strict=False):
            assert text == kept if kept else text in (shout(old.msgid), shout(old.msgid_plural))
        assert new.fuzzy == (old.fuzzy or forms(old) != forms(new))
    assert not CODE.sub("", "".join(result.segments)).isupper()
    check_with_msgfmt(result.data)
    check_with_msgfmt(result.data, "--use-fuzzy")


@pytest.mark.parametrize(
    "start",
    [
        "",
        header("Language: ", "Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;"),
        header("Language: en", "Plural-Forms: nplurals=2; plural=(n != 1);"),
        header("Language: cs", "Plural-Forms: nplurals=2; plural=(n != 1);"),
        header(
            "Content-Type: text/plain; charset=CHARSET", 'Plural-Forms: nplurals=2; "\n"plural=n>1;'
        ),
        'msgid ""\nmsgstr "Project-Id-Version: 1"\n\n',
    ],
)
def test_a_template_gets_the_targets_header_and_forms(start):
    result = Translated("a.pot", start + PLURAL, "cs", lambda text: text.replace("fil", "č"))
    catalog = polib.pofile(result.text)
    assert catalog.metadata["Language"] == "cs"
    assert forms(catalog[0]) == ["%d če", "%d čes", "%d čes"]
    assert result.segments[::2] == ["1 file", "2 files", "5 files"]
    check_with_msgfmt(result.data, "--use-fuzzy")


def test_copies_in_the_sources_language_are_translated():
    result = Translated("a.po", header("Language: en_US") + 'msgid "Hi"\nmsgstr "Hi"\n', "de")
    assert polib.pofile(result.text)[0].msgstr == "hI"


@pytest.mark.parametrize(("stated", "text"), [("fr", ""), ("en", "Hey"), ("de_DE@euro", "Hallo")])
def test_another_language_is_refused(stated, text):
    with pytest.raises(InputError, match=f"{stated}.*--to"):
        Translated("a.po", header(f"Language: {stated}") + f'msgid "Hi"\nmsgstr "{text}"\n', "cs")


def test_translations_in_an_unstated_language_can_be_checked():
    document = Translated("a.po", 'msgid "Hi"\nmsgstr "Hola"\n\n' + HELLO, "de").document
    assert document.unlabelled_sample == "Hola" and "no language" in document.notes[0]


def test_the_flag_goes_where_gettext_puts_it():
    content = '#~ msgid "a"\n#~ msgstr "b"\n\n#: a.c:1\n%s#| msgid "Hey"\n'
    content += 'msgctxt "door"\nmsgid "Hi"\nmsgstr "%s"'
    start = header("Language: de", "Content-Type: text/plain; charset=UTF-8")
    result = Translated("a.po", start + content % ("", ""), "de")
    assert (result.text, result.keys) == (start + content % ("#, fuzzy\n", "hI"), ["door"])


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("iso-8859-2", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")],
)
def test_however_it_was_saved_gettext_reads_the_output(encoding, line_end):
    start = header("Language: cs", f"Content-Type: text/plain; charset={encoding}")
    content = (start + 'msgid "Horse"\nmsgstr "Žluťoučký kůň"\n\n' + HELLO).replace("\n", line_end)
    content = content.replace('msgid "Hello"', f'#, c-format{line_end}msgid "Hello"')
    result = Translated("a.po", content.encode(encoding), "cs")
    assert [entry.msgstr for entry in polib.pofile(result.text)] == ["Žluťoučký kůň", "hELLO"]
    check_with_msgfmt(result.data)


def test_format_strings_stay_valid():
    content = (
        '#, c-format\nmsgid "100%% of %zu\\n"\nmsgstr ""\n\n'
        '#, python-brace-format\nmsgid "{{all}} of {name}"\nmsgstr ""\n'
    )
    result = Translated("a.po", content, "de", lambda text: f"{text} % {{")
    assert [entry.msgstr for entry in polib.pofile(result.text)] == [
        "100%% of %zu %% {\n",
        "{{all}} of {name} % {{",
    ]
    check_with_msgfmt(result.data, "--use-fuzzy")


def test_a_sample_may_not_move_past_another_variable():
    content = PLURAL.replace("%d file", "%s has %d file")
    result = Translated("a.po", content, "cs", lambda t: "2 má %s" if "2" in t else shout(t))
    assert forms(polib.pofile(result.text)[0])[1] == "%s HAS %d FILES"


def test_edits_and_approvals_are_read_back_after_another_tool_saved_the_file():
    content = f'{HELLO}\n{PLURAL}\nmsgid "Yes"\nmsgstr ""\n\nmsgid "No"\nmsgstr "Ne"\n'
    result = Translated("a.po", content, "cs")
    catalog = polib.pofile(result.text, wrapwidth=20)
    catalog.metadata["Last-Translator"] = "Someone"
    catalog[0].msgstr = "Dobrý den vám všem přejeme"
    catalog[1].msgstr_plural[1] = "%d soubory"
    catalog[2].flags = []
    assert result.edits(str(catalog)) == {
        "Hello": "Dobrý den vám všem přejeme",
        "2 files": "2 soubory",
        "Yes": "yES",
    }
    # The input's own translation would come back, whatever a memory held.
    catalog[3].msgstr = "Nikoli"
    assert result.edits(str(catalog)) is None


def test_what_a_person_wrote_is_not_fuzzy():
    def change(text):
        return shout(text) if text.startswith(("Hello", "%d")) else Reviewed(shout(text))

    catalog = polib.pofile(Translated("a.po", f"{HELLO}\n{PLURAL}", "cs", change).text)
    assert [entry.fuzzy for entry in catalog] == [True, False]


@pytest.mark.parametrize(
    "broken",
    ['msgid "a\nmsgstr ""', 'msgstr "a"', 'msgid "a"', "<<<<<<< HEAD", 'msgid "a" msgstr[0] ""'],
)
def test_broken_syntax_is_named_with_its_line(broken):
    with pytest.raises(InputError, match="line 4: this is not valid PO"):
        Translated("a.po", f"{HELLO}\n{broken}", "de")


@seeded
@given(with_syntax.filter(lambda text: "\u2028" not in text))  # polib ends a line there.
def test_any_translation_stays_a_string(translation):
    content = f'{HELLO}\n#, c-format\nmsgid "Bye\\n"\nmsgstr ""\n'
    result = Translated("a.po", content, "de", lambda _: translation)
    plain, formatted = polib.pofile(result.text)
    assert (plain.msgstr, formatted.msgstr % ()) == (translation, translation + "\n")
    assert result.read_back()[0] == translation


@pytest.mark.parametrize(
    ("flag", "source", "translation", "expected"),
    [
        ("java", "Can''t find {0}", "{0} n'est pas là", "{0} n''est pas là"),
        ("qt", "Copy %1 of %5", "Copie <x1/>, %1", "Copie %5, %1"),
    ],
)
def test_a_flag_names_the_syntax(flag, source, translation, expected):
    content = f'#, {flag}-format\nmsgid "{source}"\nmsgstr ""\n'
    result = Translated("a.pot", content, "fr", lambda _: translation)
    assert "''" not in result.segments[0] and polib.pofile(result.text)[0].msgstr == expected
