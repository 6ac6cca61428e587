import pytest

from pivotmt.core.errors import InputError
from pivotmt.formats import uses_by_format
from pivotmt.formats.folders import list_files

CSHARP = 'using System;\nclass A\n{\n    string a = "Hello";\n}\n'


@pytest.mark.parametrize(
    "name",
    "a.properties a.rst a.tex a.ftl a.xml a.toml A.PY a.js a.ini a.strings a.mdx a.ass Makefile "  # noqa: SIM905
    "requirements.txt".split(),
)
def test_a_structured_file_is_refused_by_its_name(opened, tmp_path, name):
    with pytest.raises(InputError, match="not supported") as refusal:
        opened(name, "Ein Hund läuft.")
    assert name in str(refusal.value)
    assert "--" not in str(refusal.value).partition(name)[2]
    (tmp_path / name).write_text("Ein Hund")
    [(_, reason)] = list_files(tmp_path, tmp_path / "out", False)
    assert reason in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("A.cs", CSHARP),
        ("a.ts", 'export const greeting = "Hello";'),
        ("de.ts", '<?xml version="1.0"?>\n<TS></TS>'),
        ("a.pl", "#!/usr/bin/perl\nprint 1"),
        ("messages.unknown", "a=Hello\nb=Goodbye\nc.d = Welcome"),
    ],
)
def test_or_by_its_content_where_the_name_could_be_a_corpus(opened, name, content):
    with pytest.raises(InputError, match="not supported"):
        opened(name, content)


@pytest.mark.parametrize("name", ["train.cs", "news.pl", "a.el", "a.ref", "a.devtest", "README"])
def test_corpora_are_text(opened, name):
    assert opened(name, "Pes běží.\nΤι είναι;\nHello {name}\nE = mc² is famous.").count == 4


def test_text_can_still_be_asked_for(opened):
    assert opened("a.txt", CSHARP).count == opened("a.py", CSHARP, input_format="text").count == 5


def test_a_page_without_a_name_is_known_by_its_start(opened):
    assert list(opened("page", "<!DOCTYPE html>\n<p>Ein\nHund</p>").segments()) == ["Ein Hund"]


def test_settings_that_a_format_does_not_read_are_named(opened):
    def unread_settings(document):
        return [use.setting for use in uses_by_format(document) if not use.is_read]

    assert unread_settings(opened("a.md", "Hund", column="a", header=False)) == [
        "--column",
        "--header",
    ]
    assert unread_settings(opened("a.tsv", "a\nHund", column="a", skip_rows=0)) == []
    assert unread_settings(opened("a.arb", '{"a": "Hund"}', column="a")) == []
