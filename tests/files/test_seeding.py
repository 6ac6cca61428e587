import json

import pytest

from pivotmt.memory.file import read_memory

CZECH = """
msgid ""
msgstr "Language: cs\\nPlural-Forms: nplurals=3; plural=(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2;\\n"

msgctxt "door"
msgid "Open"
msgstr "Otevřeno"

#, fuzzy
msgid "Close"
msgstr "Blízko"

#, c-format
msgid "%d cat"
msgid_plural "%d cats"
msgstr[0] "%d kočka"
msgstr[1] "%d kočky"
msgstr[2] "%d koček"
"""


@pytest.fixture
def seed(cli, tmp_path):
    def run(source, translated, target="cs"):
        memory = tmp_path / "memory.csv"
        languages = "--from", "en", "--to", target
        result = cli("memory", "import", source, translated, *languages, "--memory", memory)
        result.entries = {one.source: one for one in read_memory(memory, print)}
        result.pairs = {source: one.translation for source, one in result.entries.items()}
        return result

    return run


def test_a_catalog_gives_its_contexts_and_forms_but_nothing_fuzzy(seed, tmp_path):
    (path := tmp_path / "cs.po").write_text(CZECH)
    result = seed(path, path)
    forms = {"1 cat": "1 kočka", "2 cats": "2 kočky", "5 cats": "5 koček"}
    assert result.code == 0 and result.pairs == {"Open": "Otevřeno"} | forms
    assert result.entries["Open"].context == "door"


def test_folders_are_paired_and_what_is_broken_is_listed(seed, memory_of, tmp_path):
    files = {
        "en/a.json": json.dumps({"a": "Save", "b": "Hi, {name}", "c": "Email", "d": "Stop"}),
        "cs/a.json": json.dumps({"d": "Stůj", "c": "Email", "b": "Ahoj, {Name}", "a": "Uložit"}),
        "en/b.md": "# Dogs\n\nA **dog** runs.\n",
        "cs/b.md": "# Psi\n\n**Pes** běží.\n",
        "en/c.txt": "One.\nTwo.\n",
        "cs/c.txt": "Dva.\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    memory_of(("en", "cs", "Stop", "Zastavit"))
    result = seed(tmp_path / "en", tmp_path / "cs")
    assert result.code == 1 and "lacks {name}" in result.err and "c.txt" in result.err
    assert result.pairs == {
        "Stop": "Zastavit",
        "Save": "Uložit",
        "Dogs": "Psi",
        "A **dog** runs.": "**Pes** běží.",
    }


def test_what_a_run_wrote_is_left_out(seed, quick, tmp_path):
    (source := tmp_path / "en.json").write_text(json.dumps({"a": "A dog", "b": "A car"}))
    quick(source, source="en", target="fr-CA", out=(out := tmp_path / "fr.json"))
    assert seed(source, out, "fr-CA").pairs == {}
    out.write_text(json.dumps(json.loads(out.read_text()) | {"b": "Un char"}))
    result = seed(source, out, "fr-CA")
    assert result.pairs == {"A car": "Un char"} and result.entries["A car"].region == "CA"
