"""`pivotmt sync` and `--check`, as a team uses them."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pivotmt
from pivotmt.files.repository import open_repository
from pivotmt.files.standing import list_segments
from pivotmt.memory.corrections import save_corrections
from pivotmt.memory.file import read_memory

CONFIG = """memory = "memory.csv"

[[files]]
source = "locales/en.json"
from = "en"
to = ["de"]
out = "locales/{lang}.json"
"""
EN, DE, LOCK = Path("locales/en.json"), Path("locales/de.json"), Path("pivotmt.lock")
MEMORY = Path("memory.csv")


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch, stand_in):
    (tmp_path / "repo" / "locales").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "repo")
    Path("pivotmt.toml").write_text(CONFIG)
    change(EN, save="Save {name}", open="Open", quit="Quit")


def change(path, **values):
    """None removes a key."""
    merged = (read(path) if path.exists() else {}) | values
    path.write_text(json.dumps({k: v for k, v in merged.items() if v is not None}, indent=2))


def read(path):
    return json.loads(path.read_text())


def remembered():
    return {entry.source: entry.translation for entry in read_memory(Path("memory.csv"), print)}


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_new_clone_does_no_work_and_only_redo_rewrites_the_machines(cli, stand_in, tmp_path):
    change(DE, open="Öffnen")
    assert cli("sync").code == 0
    assert len(stand_in.take_asked()) == 2
    before, stand_in.version, stand_in.prepared = snapshot(), "b", 0
    assert cli("sync", "--db", tmp_path / "other.duckdb", "--beam", 2).code == 0
    assert snapshot() == before and not stand_in.prepared
    assert cli("sync", "--redo").code == 0
    assert read(DE) == {"save": "Ωdeb Save {name}", "open": "Öffnen", "quit": "Ωdeb Quit"}


def test_check_names_each_problem_and_writes_nothing(cli):
    change(EN, loop="It goes again and again")
    assert "locales/de.json: the file is missing" in cli("sync", "--check").out
    cli("sync")
    assert cli("sync", "--check").code == 0
    assert "loop: flagged (loop) and not approved" in cli("sync", "--check", "--strict").out
    change(EN, open="Open it", new="New")
    change(DE, save="{Name} speichern", loop="Immer wieder")
    before, result = snapshot(), cli("sync", "--check", "--strict")
    assert result.code == 1 and snapshot() == before
    assert result.out.splitlines() == [
        "locales/de.json: save: the translation lacks {name} "
        "and has {Name}, which the source lacks",
        "locales/de.json: open: stale, since its source has changed",
        "locales/de.json: new: missing",
    ]
    cli("sync")
    assert remembered() == {"It goes again and again": "Immer wieder"}
    assert [one["key"] for one in json.loads(cli("sync", "--check", "--json").out)["problems"]] == [
        "save"
    ]


def test_check_needs_no_model_database_or_server(tmp_path):
    pivotmt.sync()
    script = (
        "import sys; from pivotmt.cli.app import run_command; "
        "assert run_command(['sync', '--check', '--tracking', '--db', 'none.duckdb']) == 0; "
        "assert not {'torch', 'prefect'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not Path("none.duckdb").exists()


def test_renamed_keys_keep_their_translations_and_removed_ones_are_listed(stand_in):
    change(DE, open="Öffnen", quit="Beenden")
    change(EN, help="Help")
    pivotmt.sync()
    stand_in.take_asked()
    change(EN, open=None, file={"open": "Open"}, save=None, store="Save {name}")
    change(EN, quit=None, help=None)
    [report] = pivotmt.sync()["files"]
    assert read(DE) == {"quit": "Beenden", "file": {"open": "Öffnen"}, "store": "Ωdea Save {name}"}
    assert (report["removed"], report["dropped"], stand_in.asked) == (["quit"], ["help"], [])


def test_a_persons_old_wording_is_kept_and_may_be_put_back():
    change(DE, open="Öffnen")
    pivotmt.sync()
    change(EN, open="Open…")
    pivotmt.sync()
    assert read(DE)["open"] == "Ωdea Open…"
    assert "locales/de.json,open,Öffnen" in Path("pivotmt.replaced.csv").read_text()
    change(DE, open="Öffnen")
    pivotmt.sync()
    assert read(DE)["open"] == "Öffnen" and not remembered()


def test_an_older_output_does_not_undo_a_correction_in_the_memory():
    pivotmt.sync()
    older = DE.read_bytes()
    change(DE, open="Öffnen")
    pivotmt.sync()
    DE.write_bytes(older)
    pivotmt.sync()
    assert remembered() == {"Open": "Öffnen"} and read(DE)["open"] == "Öffnen"


def test_what_the_machine_wrote_under_an_old_key_is_no_edit_of_the_new_one():
    pivotmt.sync()
    older = read(DE)["open"]
    change(DE, open="Öffnen")
    pivotmt.sync()
    change(EN, open=None, load="Open")
    pivotmt.sync()
    change(DE, load=older)
    pivotmt.sync()
    assert read(DE)["load"] == "Öffnen"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_records_that_git_has_dropped_are_found_in_its_history():
    def commit():
        subprocess.run(["git", "add", "-A"], check=True)
        name = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
        subprocess.run(["git", *name, "commit", "-qm", "Work", "--no-gpg-sign"], check=True)

    subprocess.run(["git", "init", "-q"], check=True)
    pivotmt.sync()
    commit()
    ours = LOCK.read_bytes()
    change(EN, new="New")
    pivotmt.sync()
    commit()
    LOCK.write_bytes(ours)
    pivotmt.sync()
    assert {one.whose for one in list_segments(open_repository())} == {"machine"}


def test_an_old_copy_of_the_memory_undoes_no_edit_and_gets_its_rows_back():
    change(EN, door="Open", cats="{n, plural, one {# cat sleeps} other {# cats sleep}}")
    pivotmt.sync()
    change(DE, open="Auf")
    pivotmt.sync()
    open_in_an_editor = MEMORY.read_bytes()
    cats = read(DE)["cats"].replace("Ωdea cats sleep", "Katzen schlafen")
    change(DE, open="Öffnen", quit="Beenden", cats=cats)
    pivotmt.sync()
    before = read(DE), remembered()
    MEMORY.write_bytes(open_in_an_editor)
    pivotmt.sync()
    assert (read(DE), remembered()) == before and read(DE)["door"] == "Öffnen"


@pytest.mark.parametrize("ways", ["sss", "mmm", "smm", "ees", "eem", "ses", "sem", "ese", "eee"])
def test_a_correction_can_go_back_to_an_earlier_wording(cli, ways):
    """Each wording comes in a sheet, by hand in the memory, or as an edit of the output."""
    pivotmt.sync()
    for way, text in zip(ways, ["Auf", "Öffnen", "Auf"], strict=True):
        if way == "s":
            Path("sheet.csv").write_text(f"source,correction\nOpen,{text}\n")
            assert cli("review", "import", "sheet.csv", "--from", "en", "--to", "de").code == 0
        elif way == "e":
            change(DE, open=text)
        elif MEMORY.exists():
            MEMORY.write_text(MEMORY.read_text().replace(read(DE)["open"], text))
        else:
            MEMORY.write_text(
                f"source_language,target_language,source,translation\nen,de,Open,{text}"
            )
        pivotmt.sync()
        assert read(DE)["open"] == remembered()["Open"] == text


def test_any_clone_can_hand_the_unreviewed_translations_to_a_reviewer(cli, tmp_path):
    change(EN, loop="It goes again and again", cats="{n, plural, one {# cat} other {# cats}}")
    change(DE, open="Öffnen")
    pivotmt.sync(db=tmp_path / "another.duckdb")
    cli("review", "export", "--out", sheet := tmp_path / "sheet.csv")
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert [row["key"] for row in rows] == ["loop", "save", "quit", "cats[one]", "cats[other]"]
    rows[0]["approved"], rows[3]["correction"], rows[4]["correction"] = "yes", "1 Katze", "# Katzen"
    with sheet.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    assert [cli("review", "import", sheet).code, cli("sync").code] == [0, 0]
    assert read(DE)["cats"] == "{n, plural, one {1 Katze} other {# Katzen}}"
    assert cli("sync", "--check", "--strict").code == 0


def test_the_lock_keeps_only_the_latest_replaced_records(monkeypatch, stand_in):
    monkeypatch.setattr("pivotmt.files.updates._LEAST_PAST", 0)
    versions = []
    for stand_in.version in "abcdef":
        pivotmt.sync(redo=True)
        versions.append(DE.read_bytes())
    assert LOCK.read_text().count(" until ") == 9
    DE.write_bytes(versions[2])
    pivotmt.sync()
    assert not remembered()


@pytest.mark.parametrize("moves_output", [False, True])
def test_a_renamed_source_keeps_its_translations_and_whose_they_are(stand_in, moves_output):
    change(DE, open="Öffnen")
    pivotmt.sync()
    before, new = read(DE), Path("locales/app.de.json")
    change(EN, quit="Leave")
    EN.rename("locales/app.en.json")
    Path("pivotmt.toml").write_text(CONFIG.replace("locales/", "locales/app."))
    if moves_output:
        DE.rename(new)
    stand_in.take_asked()
    pivotmt.sync()
    assert read(new) == before | {"quit": "Ωdea Leave"} and stand_in.asked == ["Leave"]
    whose = [one.whose for one in list_segments(open_repository())]
    assert whose == ["machine", "person", "machine"]
    assert ("locales/de.json" in LOCK.read_text()) is not moves_output


@pytest.mark.parametrize(
    ("name", "page", "deleted"),
    [
        ("a.md", "# Title\n\nSee [this](b.md).\n\nStay here.\n", "Ωdea See [this](b.md).\n\n"),
        ("a.md", "Stay here.\n\n## Title\n\n- First\n- Second\n", "## Ωdea Title\n\n"),
        ("a.md", "Stay here.\n\n- First\n- Second\n- Third\n", "- Ωdea Second\n"),
        ("a.md", "Stay here.\n\nLast words.\n", "\nΩdea Last words.\n"),
        (
            "a.html",
            "<p>Stay here.</p>\n<p>Only ours.</p>\n<p>End</p>\n",
            "<p>Ωdea Only ours.</p>\n",
        ),
    ],
)
def test_a_paragraph_that_a_person_deleted_stays_out(cli, name, page, deleted):
    (source := Path(name)).write_text(page)
    arguments, out = (
        ("sync", name, "--from", "en", "--to", "de", "--out", f"de/{name}"),
        Path("de", name),
    )
    cli(*arguments)
    assert deleted in out.read_text()
    out.write_text(shorter := out.read_text().replace(deleted, ""))
    assert [cli(*arguments, *flags).code for flags in (["--check"], [])] == [0, 0]
    assert out.read_text() == shorter
    source.write_text(page.replace("Stay here", "Stay there"))
    assert [cli(*arguments, *flags).code for flags in ([], ["--check"])] == [0, 0]
    assert out.read_text() == shorter.replace("Stay here", "Stay there")
    assert list(out.parent.iterdir()) == [out] and not remembered()


def test_an_earlier_version_of_a_page_is_filled_and_not_taken_for_a_deletion(cli):
    arguments = "sync", "a.md", "--from", "en", "--to", "de", "--out", (out := Path("de.md"))
    versions = []
    for page in ("First.\n", "First.\n\nSecond.\n"):
        Path("a.md").write_text(page)
        cli(*arguments)
        versions.append(out.read_text())
    for expected in reversed(versions):  # The second time, it must be meant.
        out.write_text(versions[0])
        cli(*arguments)
        assert out.read_text() == expected


def synced_page(cli, *paragraphs, flags=()):
    Path("a.md").write_text("\n\n".join(paragraphs) + "\n")
    assert cli("sync", "a.md", "--from", "en", "--to", "de", "--out", "de.md", *flags).code == 0
    return Path("de.md").read_text()


def test_a_second_translation_that_a_merge_left_stands_for_no_other_paragraph(cli, stand_in):
    theirs = synced_page(cli, "First.")
    stand_in.version = "b"
    ours = synced_page(cli, "First.", flags=["--redo", "--db", "other.duckdb"])
    assert ours != theirs
    Path("de.md").write_text(f"{ours}\n{theirs}")
    assert synced_page(cli, "First.", "Second.").endswith(" Second.\n")


@pytest.mark.parametrize("first", ["Ωdea First.", "Zuerst."])
def test_a_page_that_holds_a_replaced_translation_was_not_shortened_by_a_person(cli, first):
    source = "First.", "Second.", "Third."
    page = synced_page(cli, *source)
    for wording in (first, "Erstens."):
        Path("de.md").write_text(page.replace("Ωdea First.", wording))
        synced_page(cli, *source)
    Path("de.md").write_text(f"{first}\n\nΩdea Third.\n")
    assert "Ωdea Second." in synced_page(cli, *source)


def test_an_edit_beside_a_paragraph_that_a_merge_removed_is_no_deletion(cli):
    synced_page(cli, "First.", "Second.", "Third.")
    Path("de.md").write_text("Ωdea First.\n\nZweitens.\n")
    assert "Ωdea Second." in synced_page(cli, "First.", "Second.", "New.")
    assert "Zweitens." in Path("de.edited-1.md").read_text()


def test_an_edit_in_an_earlier_version_of_a_page_keeps_its_place(cli):
    synced_page(cli, "First.", "Third.")
    synced_page(cli, "First.", "Second.", "Third.")
    Path("de.md").write_text("Ωdea First.\n\nDrittens.\n")
    page = synced_page(cli, "First.", "Second.", "Third.")
    assert page == "Ωdea First.\n\nΩdea Second.\n\nDrittens.\n"


def test_an_earlier_pages_edit_of_a_paragraph_that_is_gone_stands_for_no_new_one(cli):
    synced_page(cli, "First.", "Gone.")
    page = synced_page(cli, "First.", "Second.", "Third.")
    Path("de.md").write_text("Ωdea First.\n\nFort.\n")
    assert synced_page(cli, "First.", "Second.", "Third.") == page
    assert "Fort." in Path("pivotmt.replaced.csv").read_text()


def test_the_machines_text_from_before_a_renaming_and_a_rewording_is_stale():
    pivotmt.sync()
    change(DE, open="Öffnen")
    change(EN, open=None, load="Open")
    pivotmt.sync()
    change(DE, load="Öffnen")
    pivotmt.sync()
    change(EN, load="Load")
    change(DE, load="Ωdea Open")
    pivotmt.sync()
    assert read(DE)["load"] == "Ωdea Load"


def test_an_edit_among_new_paragraphs_that_cannot_be_placed_is_no_deletion(cli):
    synced_page(cli, "First.", "Third.")
    Path("de.md").write_text("Ωdea First.\n\nZweitens.\n\nDrittens.\n")
    assert "Ωdea Third." in synced_page(cli, "First.", "Second.", "Third.", "Fourth.")
    assert "Drittens." in Path("de.edited-1.md").read_text()


def test_an_edit_of_a_message_that_a_merge_has_doubled_is_not_lost(cli):
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
    Path("a.pot").write_text(header + '\nmsgid "Open"\nmsgstr ""\n')
    arguments = "sync", "a.pot", "--from", "en", "--to", "de", "--out", (out := Path("de.po"))
    cli(*arguments)
    entry = '#, fuzzy\nmsgid "Open"\nmsgstr "Ωdea Open"\n'
    doubled = entry.replace("Ωdea Open", "Öffnen") + "\n" + entry
    assert entry in out.read_text()
    out.write_text(out.read_text().replace(entry, doubled))
    Path("a.pot").write_text(header + '\nmsgid "Quit"\nmsgstr ""\n')
    assert cli(*arguments).code == 0
    assert Path("pivotmt.replaced.csv").read_text().splitlines()[1:] == ["de.po,Open,Öffnen"]


def test_an_edit_reaches_the_machines_keys_but_not_other_peoples():
    change(EN, door="Open", shop="Open")
    change(DE, shop="Geöffnet")
    pivotmt.sync()
    for key, text in [("open", "Öffnen"), ("door", "Offen")]:
        change(DE, **{key: text})
        pivotmt.sync()
        assert read(DE)["door"] == text
    pivotmt.sync()
    assert (read(DE)["open"], read(DE)["shop"]) == ("Öffnen", "Geöffnet")


def test_only_the_edited_branch_of_a_plural_is_learnt():
    change(EN, cats="{n, plural, one {# cat sleeps} other {# cats sleep}}")
    pivotmt.sync()
    change(DE, cats=read(DE)["cats"].replace("Ωdea cats sleep", "Katzen schlafen"))
    pivotmt.sync()
    assert [text[-15:] for text in remembered().values()] == ["Katzen schlafen"]


def test_corrections_and_approvals_in_the_memory_are_used_and_marked(cli):
    change(EN, loop="It goes again and again")
    change(DE, quit="Schluss")
    pivotmt.sync()

    def segments():
        return {one.key: one for one in list_segments(open_repository())}

    listed = segments()
    assert (listed["loop"].whose, listed["loop"].flags) == ("machine", ("loop",))
    with pytest.raises(pivotmt.InputError, match="lacks"):
        listed["save"].corrections("Speichern")
    texts = {"open": "Öffnen", "quit": "Beenden", "loop": listed["loop"].translation}
    made = [one for key, text in texts.items() for one in listed[key].corrections(text)]
    assert not save_corrections(Path("memory.csv"), made)
    pivotmt.sync()
    now = segments()
    assert {key: (now[key].translation, now[key].whose) for key in texts} == {
        key: (text, "approved") for key, text in texts.items()
    }
    assert cli("sync", "--check", "--strict").code == 0


def test_a_run_killed_before_it_saved_the_lock_leaves_no_text_unknown(monkeypatch):
    pivotmt.sync()
    change(EN, open="Open it")
    with monkeypatch.context() as patch:
        patch.setattr("pivotmt.storage.lock_file.LockFile.save", lambda _: None)
        pivotmt.sync()
    LOCK.write_text(LOCK.read_text() + "locales/de.json\tde\thalf a li")
    pivotmt.sync()
    assert {one.whose for one in list_segments(open_repository())} == {"machine"}
    assert "half" not in LOCK.read_text()


@pytest.mark.parametrize(
    ("path", "content", "code", "message"),
    [
        (LOCK, "# pivotmt lock, format 99\n", 2, "Upgrade"),
        (LOCK, "# pivotmt lock, format 1\nde.json  de  open  a  b  person  -  -\n", 2, "tabs"),
        (LOCK, "[[package]]\n", 2, "no lock file"),
        (DE, '<<<<<<< HEAD\n{"open": "Auf"}', 1, "not valid JSON"),
        (Path("pivotmt.toml"), CONFIG + "beam = 2\n", 2, "top of the file"),
        (Path("pivotmt.toml"), CONFIG.replace("{lang}", "en"), 2, "where the translations"),
        (Path("pivotmt.toml"), CONFIG + CONFIG.partition("\n")[2], 2, "two translations"),
    ],
)
def test_bad_input_is_named_and_nothing_is_lost(cli, path, content, code, message):
    path.write_text(content)
    for flags in ([], ["--check"]):
        result = cli("sync", *flags)
        assert result.code == code and message in result.err + result.out
    assert path.read_text() == content


def test_a_table_is_filled_in_place_for_each_language(cli):
    (table := Path("strings.csv")).write_text("id,en,de\nopen,Open,Öffnen\nquit,Quit,\n")
    arguments = table, "--from", "en", "--to", "de,fr", "--column", "en"
    assert cli("sync", *arguments, "--target-column", "{lang}").code == 0
    table.write_text(table.read_text().replace("quit,Quit", "quit,Leave"))
    assert cli("sync", *arguments, "--target-column", "{lang}").code == 0
    assert table.read_text().splitlines() == [
        "id,en,de,fr",
        "open,Open,Öffnen,Ωfra Open",
        "quit,Leave,Ωdea Leave,Ωfra Leave",
    ]


def test_what_translate_wrote_stays_the_machines(stand_in):
    for stand_in.version in "ab":
        pivotmt.translate(EN, source="en", target="de", out=DE)
        pivotmt.sync()
        assert {one.whose for one in list_segments(open_repository())} == {"machine"}
    assert not remembered()


def test_a_folder_may_hold_its_own_translations(cli):
    (page := Path("docs/a.md")).parent.mkdir()
    page.write_text("# Title\n\nSome text.\n")
    arguments = "sync", "docs", "--from", "en", "--to", "de,fr", "--out", "docs/{lang}"
    assert [cli(*arguments).code, cli(*arguments).code] == [0, 0]
    assert len(list(Path("docs").rglob("*.md"))) == 3
    page.write_text("# Title\n\nSome text.\n\n    new code\n")
    assert "docs/de/a.md: stale" in cli(*arguments, "--check").out
    page.rename("docs/b.md")
    assert "The source of docs/fr/a.md is gone" in cli(*arguments).err
