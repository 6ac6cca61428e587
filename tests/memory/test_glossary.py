"""Reading a glossary, however it was saved."""

import pytest

from pivotmt import InputError
from pivotmt.memory.glossary import read_glossary

EN, DE = "eng_Latn", "deu_Latn"
EXPECTED = [{EN: ("door",), DE: ("Tür",)}, ("Grav",)]


def read(tmp_path, content, name="terms.csv", notes=None):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    concepts = read_glossary(tmp_path / name, (notes if notes is not None else []).append)
    return [concept.names or concept.wordings for concept in concepts]


@pytest.mark.parametrize(
    "content",
    [
        "en,de\ndoor,Tür\nGrav,\n",
        "\ufeffEnglish;German\r\n door ;Tür\r\n;\r\n;Grav\r\n",
        "en\tde-AT\ndoor\tTür\nGrav\n".encode("utf-16"),
        "Our terms,\n\nen,de\ndoor,Tür\nen,de\nGrav,\n",
        'id,de,Notes,en\n1,Tür,"a, b",door\n2,,a name,Grav\n',
        "ID,en,de\nT-1,door,Tür\nT-2,Grav,\n",
        "English (US),German (Germany)\ndoor,Tür\nGrav,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content, tmp_path):
    notes = []
    assert read(tmp_path, content, notes=notes) == EXPECTED
    assert notes == []


@pytest.mark.parametrize("header", ["ID,en,de", "id,en,de"])
def test_a_first_column_of_ids_may_hold_words(header, tmp_path):
    assert read(tmp_path, f"{header}\ndoor,door,Tür\ngrav,Grav,\n") == EXPECTED


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("en,de,id", "ind_Latn"),
        ("EN,DE,ID", "ind_Latn"),
        ("en,de,Chinese (Traditional)", "zho_Hant"),
        ("en,de,Chinese (Taiwan)", "zho_Hant"),
        ("en,de,Chinese (Simplified)", "zho_Hans"),
        ("en,de,Portuguese (pt-BR)", "por_Latn"),
        ("en,de,Spanish (Latin America)", "spa_Latn"),
        ("en,de,ID", None),
        ("en,de,French (notes)", None),
        ("en,de,Serbian (Latin)", None),
    ],
)
def test_the_language_of_a_column(header, code, tmp_path):
    assert set(read(tmp_path, f"{header}\ndoor,Tür,pintu\n")[0]) == {EN, DE, code} - {None}


def test_a_code_page_is_guessed_or_named(tmp_path):
    assert read(tmp_path, "en,de\ndoor,Tür\nGrav,\n".encode("cp1252")) == EXPECTED
    (tmp_path / "terms.csv").write_bytes("en,de\ndoor,Tür\n".encode("cp850"))
    assert read_glossary(tmp_path / "terms.csv", pytest.fail, "cp850")[0].wordings == EXPECTED[0]


def test_one_column_is_a_list_of_names(tmp_path):
    assert read(tmp_path, "en\nGrav\nKobo Toolbox\n") == [("Grav",), ("Kobo Toolbox",)]


def test_a_column_of_no_language_is_named(tmp_path):
    notes = []
    assert read(tmp_path, "en,de,owner\ndoor,Tür,Ann\nGrav,,Bo\n", notes=notes) == EXPECTED
    assert "'owner'" in notes[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("terms.csv", "en,germn\ndoor,Tür\n", "no language is called 'germn'"),
        ("terms.csv", "door,Tür\n", "needs a header"),
        ("terms.csv", "en,de\ndoor,Tür,Tor\n", "line 2"),
        ("terms.csv", "en,de\n<<<<<<< HEAD\ndoor,Tür\n", "line 2.*conflict"),
        ("terms.csv", "en,de,note\ndoor,Tür,\ngate;Tor\n", "line 3.*';'"),
        ("terms.csv", "EN,DE,door,Tür\nEN,FR,door,porte\n", "language codes where"),
        ("terms.xlsx", "", "must end in"),
        ("terms.tbx", "<tmx/>", "is not TBX"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(name, content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_tbx_puts_the_preferred_term_first_and_drops_a_deprecated_one(tmp_path):
    def term(text, status=""):
        note = f'<termNote type="administrativeStatus">{status}Term-admn-sts</termNote>'
        return f"<termSec><term>{text}</term>{note}</termSec>"

    german = term("Tor", "admitted") + term("Pforte", "deprecated") + term("Tür", "preferred")
    content = f"""<tbx xmlns="urn:iso:std:iso:30042:ed-2"><text><body><conceptEntry>
        <langSec xml:lang="en">{term("door")}</langSec><langSec xml:lang="de">{german}</langSec>
        </conceptEntry></body></text></tbx>"""
    assert read(tmp_path, content, "terms.tbx") == [{EN: ("door",), DE: ("Tür", "Tor")}]


def test_weblates_tbx(shared):
    concepts = read_glossary(shared / "documents" / "memory" / "weblate.de.tbx", pytest.fail)
    assert concepts[1].names == ("Grav",)
    assert concepts[-1].wordings == {EN: ("Teaser",), DE: ("Teaser",)}


def termbase(tmp_path, english, german=None, remark="", flags=""):
    sides = f'<langSet xml:lang="en"><tig>{english}</tig></langSet>'
    if german is not None:
        sides += f'<langSet xml:lang="de"><tig>{german}</tig></langSet>'
    entry = f'<termEntry weblate-flags="{flags}">{remark}{sides}</termEntry>'
    return read(tmp_path, f"<martif><text><body>{entry}</body></text></martif>", "terms.tbx")


@pytest.mark.parametrize(
    ("german", "remark", "flags", "is_name"),
    [
        ("<term/>", "", "", False),
        (None, '<descrip type="Translation needed">Yes</descrip>', "", False),
        (None, '<descrip type="Translation needed">No</descrip>', "", True),
        (None, "", "", True),
        ("<term/>", "", "read-only", True),
        ("<term/>", "<descrip>Do not translate this.</descrip>", "", True),
    ],
)
def test_an_unfinished_term_is_no_name(german, remark, flags, is_name, tmp_path):
    found = termbase(tmp_path, "<term>Gate</term>", german, remark, flags)
    assert found == ([("Gate",)] if is_name else [])


def test_a_status_may_be_a_description_of_the_term_or_of_its_entry(tmp_path):
    status = '<descripGrp><descrip type="Status">Deprecated</descrip></descripGrp>'
    gate, tor = "<term>gate</term>", "<term>Tor</term>"
    assert termbase(tmp_path, gate, tor + status) == [{EN: ("gate",)}]
    assert termbase(tmp_path, gate + status) == []
    assert termbase(tmp_path, gate, tor, remark=status) == []


@pytest.mark.parametrize("header", ["", "Source,Target,Source language,Target language\n"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_deepls_rows_name_their_own_languages(header, delimiter, tmp_path):
    content = header + '"cat","Katze","EN","DE"\ncat,chat,en,fr\n'
    assert read(tmp_path, content.replace(",", delimiter)) == [
        {EN: ("cat",), DE: ("Katze",)},
        {EN: ("cat",), "fra_Latn": ("chat",)},
    ]


def test_four_languages_are_not_taken_for_deepls_columns(tmp_path):
    assert len(read(tmp_path, "en,de,fr,it\ndoor,Tür,porte,porta\n")[0]) == 4
    assert len(read(tmp_path, "en,de,fr,it\nof,von,de,di\n")[0]) == 4
    assert len(read(tmp_path, "note,en,de,fr\n,door,Tür,porte\n")[0]) == 3


def test_a_row_of_deepls_without_languages_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2.*language codes"):
        read(tmp_path, "door,Tür,EN,DE\ngate,Tor\n")
