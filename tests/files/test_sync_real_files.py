"""A repository of real files through two runs, read by parsers that the product does not use."""

import difflib
import json
import shutil
from pathlib import Path

import polib
from markdown_it import MarkdownIt
from ruamel.yaml import YAML
from stand_in import MARK

SOURCES = {
    "json/i18next.json": ("web/en.json", "web/{lang}.json"),
    "yaml/devise.en.yml": ("config/en.yml", "config/{lang}.yml"),
    "po/wtforms.pot": ("po/app.pot", "po/{lang}.po"),
    "markdown/pages.md": ("docs/pages.md", "docs/{lang}/pages.md"),
}


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for step, one in items for key, leaf in leaves(one, (*path, step)).items()}


def structure(page):
    tokens = MarkdownIt().parse(Path(page).read_text())
    return [(one.type, one.content if one.type == "fence" else "") for one in tokens]


def replace(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


def test_real_files_are_filled_and_then_change_by_their_new_lines(
    cli, stand_in, shared, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    entry = '[[files]]\nsource = "{}"\nfrom = "en"\nto = "cs"\nout = "{}"\n'
    Path("pivotmt.toml").write_text("".join(entry.format(*one) for one in SOURCES.values()))
    for name, (source, _) in SOURCES.items():
        Path(source).parent.mkdir()
        shutil.copyfile(shared / "documents" / name, source)
    shutil.copyfile(shared / "documents/po/wtforms.cs.po", "po/cs.po")
    peoples = polib.pofile("po/cs.po")
    assert [cli("sync", *flags).code for flags in (["--check"], [], ["--check"])] == [1, 0, 0]

    outputs = [Path(out.format(lang="cs")) for _, out in SOURCES.values()]
    replace("config/cs.yml", f"{MARK}cea Signed in successfully.", "Přihlášeno.")
    before = [path.read_text().splitlines() for path in outputs]
    replace("web/en.json", "{\n", '{\n  "added": "A new message",\n')
    replace("config/en.yml", "    sessions:\n", '    sessions:\n      added: "A new message"\n')
    with open("po/app.pot", "a") as template, open("docs/pages.md", "a") as page:
        template.write('\nmsgid "A new message"\nmsgstr ""\n')
        page.write("\nA new message\n")
    stand_in.take_asked()
    assert [cli("sync", *flags).code for flags in (["--check"], [], ["--check"])] == [1, 0, 0]
    assert set(stand_in.asked) == {"A new message"}
    for old, path, added in zip(before, outputs, (1, 1, 4, 2), strict=True):
        changes = [line[0] for line in difflib.ndiff(old, path.read_text().splitlines())]
        assert (changes.count("+"), changes.count("-")) == (added, 0), path

    english, czech = (leaves(json.loads(Path(f"web/{n}.json").read_text())) for n in ("en", "cs"))
    assert english.keys() <= czech.keys() and MARK in czech["added",]
    english, czech = (leaves(YAML().load(Path(f"config/{n}.yml"))[n]) for n in ("en", "cs"))
    assert english.keys() <= czech.keys()
    assert czech["devise", "sessions", "signed_in"] == "Přihlášeno."
    filled = polib.pofile("po/cs.po")
    assert filled.metadata == peoples.metadata
    for old in peoples.translated_entries():
        assert str(filled.find(old.msgid)) == str(old)
    for wanted in polib.pofile("po/app.pot"):
        own = filled.find(wanted.msgid)
        assert own.msgstr or (len(own.msgstr_plural) >= 3 and all(own.msgstr_plural.values()))
    assert structure("docs/cs/pages.md") == structure("docs/pages.md")
