from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pivotmt import InputError
from pivotmt.core.errors import RunFailed
from pivotmt.core.records import Entry
from pivotmt.memory.file import add_to_memory, read_memory
from pivotmt.memory.table import MemoryTable

HEADER = "source_language,target_language,source,translation\n"
TMX = """<?xml version="1.0" encoding="UTF-16"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="de-DE"/><body>
<tu tuid="7"><note>Checked</note>
<tuv xml:lang="de-DE"><seg>Ein <bpt i="1">&lt;b></bpt>Hund<ept i="1">&lt;/b></ept></seg></tuv>
<tuv xml:lang="EN-US"><seg>A &lt;b>dog&lt;/b></seg></tuv>
<tuv xml:lang="tlh"><seg>Ha'DIbaH</seg></tuv></tu>
</body></tmx>
"""


def entry(source, translation):
    return Entry("deu_Latn", "eng_Latn", source, translation)


def read(path):
    return read_memory(path, lambda note: None)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".tmx"])
@settings(max_examples=12, derandomize=True, deadline=None)
@given(text=st.text("a'\"=-+@,;\t\n <&>č猫", min_size=1).map(str.strip).filter(bool))
@example(text="a\n\tb")
def test_any_text_comes_back(suffix, text, tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / f"memory{suffix}"
    entries = [entry(text, "x"), entry("y", text)]
    for one in entries:
        add_to_memory(path, [one])
    assert [one for one in read(path) if one.source_language == "deu_Latn"] == entries


def test_a_table_changes_only_where_an_entry_does(tmp_path):
    path = tmp_path / "memory.csv"
    head = "\ufeffOur memory\r\n\r\nNote;Source;Translation;Source language;Target language\r\n"
    path.write_bytes(
        (head + '"old";Ja;Yeah;de;en\r\n;"Nein";No;de;en\r\n;Später;;de;en\r\n').encode()
    )
    add_to_memory(path, [entry("Ja", "Yes"), entry("Summe", "=SUM(A1)")])
    assert path.read_bytes().decode() == head.removesuffix("\r\n") + (
        ';for_context;pivotmt_revision\r\n"old";Ja;Yes;de;en;;2\r\n;"Nein";No;de;en\r\n'
        ";Später;;de;en\r\n;Summe;'=SUM(A1);de;en;;1\r\n"
    )
    assert [one.translation for one in read(path)] == ["Yes", "No", "=SUM(A1)"]


def test_a_row_that_a_merge_brought_back_loses_but_one_added_by_hand_wins(tmp_path):
    add_to_memory(path := tmp_path / "memory.csv", [entry("Ja", "Yeah")])
    old_row = path.read_text().splitlines()[1]
    add_to_memory(path, [entry("Ja", "Yes")])
    path.write_text(f"{path.read_text()}{old_row}\n")
    assert read(path)[-1].translation == "Yes"
    path.write_text(f"{path.read_text()}de,en,Ja,Aye\n")
    assert read(path)[-1].translation == "Aye"


def test_a_merge_may_leave_a_second_header_with_more_columns(tmp_path):
    header = "source_language,target_language,source,translation"
    (path := tmp_path / "memory.csv").write_text(
        f"{header}\nde,en,Ja,Yes\n{header},for_context,pivotmt_revision\nde,en,Auf,Up,lift,1\n"
    )
    add_to_memory(path, [entry("Nein", "No")])
    assert [(one.source, one.context) for one in read(path)] == [
        ("Ja", ""),
        ("Auf", "lift"),
        ("Nein", ""),
    ]


@pytest.mark.parametrize("stated", ["en", "*all*"])
def test_an_edit_never_rewrites_the_source_of_a_unit(tmp_path, stated):
    path = tmp_path / "memory.tmx"
    own = [Entry("eng_Latn", "deu_Latn", *two) for two in [("Save", "Sichern"), ("Store", "Laden")]]
    add_to_memory(path, own)
    path.write_text(path.read_text().replace(' srclang="en"', "").replace("*all*", stated))
    for edit in ("Keep", "Store"):
        add_to_memory(path, [entry("Sichern", edit)])
        latest = {one.key: one for one in read(path)}.values()
        assert {*own, entry("Sichern", edit)} <= set(latest)
    assert path.read_text().count("</tu>") == 3


def test_a_code_page_is_written_back_only_if_it_was_named(tmp_path):
    path, content = tmp_path / "m.csv", f"{HEADER}en,fr,Settings,Paramètres\n".encode("cp1252")
    path.write_bytes(content)
    assert read(path)[0].translation == "Paramètres"
    with pytest.raises(InputError, match="--encoding"):
        add_to_memory(path, [entry("Ja", "Yes")])
    assert path.read_bytes() == content
    add_to_memory(path, [entry("Ja", "Yes")], "cp1252")
    assert path.read_text("utf-8-sig") == content.decode("cp1252") + "deu_Latn,en,Ja,Yes\n"


def test_a_tmx_that_states_its_encoding_is_read_in_that(tmp_path):
    path = tmp_path / "m.tmx"
    path.write_bytes(TMX.replace("UTF-16", "cp1252").replace("Ein ", "Für ").encode("cp1252"))
    assert read_memory(path, lambda note: None, "cp1251")[-1].source == "Für <b>Hund</b>"


def test_another_programs_tmx(tmp_path):
    path, notes = tmp_path / "memory.tmx", []
    path.write_text(TMX, encoding="utf-16")
    assert read_memory(path, notes.append) == [
        Entry("eng_Latn", "deu_Latn", "A <b>dog</b>", "Ein <b>Hund</b>", region="DE"),
        entry("Ein <b>Hund</b>", "A <b>dog</b>")._replace(region="US"),
    ]
    assert len(notes) == 1 and "tlh" in notes[0]
    add_to_memory(path, [entry("Ein <b>Hund</b>", "A hound")._replace(region="US")])
    assert path.read_text("utf-16") == TMX.replace(
        "<seg>A &lt;b>dog&lt;/b>", '<prop type="x-pivotmt-revision">2</prop><seg>A hound'
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.xlsx", "", "must end in"),
        ("m.csv", "de,en\nJa,Yes\n", "source_language"),
        ("m.csv", "source_language,target_language,source,translation\nxx,en,a,b\n", "line 2"),
        ("m.csv", "source_language,target_language,source,translation\nde,en,a,b,c\n", "line 2"),
        ("m.tmx", "<html/>", "not TMX"),
        ("m.tmx", TMX.replace("<tu ", "<<<<<<< HEAD\n<tu "), "line 4.*conflict"),
        ("m.csv", HEADER + "<<<<<<< HEAD\nde,en,a,b\n=======\n>>>>>>> x\n", "line 2.*conflict"),
        ("m.csv", HEADER + "de;en;Ja, gut;Yes\n", "line 2.*';'"),
        ("m.csv", HEADER + '"de";"en";"Ja";"Yes"\n', "line 2.*';'"),
        ("m.csv", HEADER + "de\ten\tJa\tYes,,,\n", "line 2.*separated"),
    ],
)
def test_a_damaged_memory_is_refused_and_left_alone(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        add_to_memory(tmp_path / name, [entry("Ja", "Yes")])
    assert (tmp_path / name).read_text() == content


def test_runs_that_write_at_once_lose_no_entry(tmp_path):
    path, entries = tmp_path / "memory.csv", [entry(f"Satz {n}", f"Line {n}") for n in range(30)]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(add_to_memory, [path] * len(entries), ([one] for one in entries)))
    assert sorted(read(path)) == sorted(entries)


def test_a_context_gets_a_column_beside_the_users_own(tmp_path):
    path = tmp_path / "memory.csv"
    path.write_text(
        "source_language;target_language;source;translation;context\nde;en;Auf;Up;Mine\n"
    )
    add_to_memory(path, [door := entry("Auf", "Open")._replace(context="door")])
    assert read_memory(path, print) == [entry("Auf", "Up"), door]
    assert "de;en;Auf;Up;Mine\n" in path.read_text()


def test_a_memory_that_someone_saves_meanwhile_loses_nothing(tmp_path, monkeypatch):
    add_to_memory(path := tmp_path / "memory.csv", [entry("Ja", "Yes")])
    saves, with_entries = [path.read_text() + "de,en,Nein,No\n"], MemoryTable.with_entries

    def interrupted(table, entries):
        if saves:
            path.write_text(saves.pop())
        return with_entries(table, entries)

    monkeypatch.setattr(MemoryTable, "with_entries", interrupted)
    add_to_memory(path, [entry("Gut", "Good")])
    assert [one.translation for one in read_memory(path, print)] == ["Yes", "No", "Good"]


def test_nothing_is_added_to_a_memory_that_a_spreadsheet_has_open(tmp_path):
    (tmp_path / ".~lock.memory.csv#").touch()
    with pytest.raises(RunFailed, match="open in a spreadsheet"):
        add_to_memory(tmp_path / "memory.csv", [entry("Ja", "Yes")])
