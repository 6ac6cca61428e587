"""Every way of giving a string keeps the syntax inside it, and a folder keeps its links."""

import json

import pytest

from pivotmt import Translator

CODE = "```python\nimport os\n\nprint(os.name)\n```"
TEXT = f"Ein [Hund](a/b) sieht $x + y$ an.\n\n{CODE}\n\nEr läuft."


def is_kept(output):
    return f"\n\n{CODE}\n\n" in output and "$x + y$" in output and "](a/b)" in output


@pytest.mark.parametrize("given", [{"text": TEXT}, {"text": [TEXT]}])
def test_text_keeps_its_syntax(quick, given):
    [segment] = quick(**given).segments
    assert segment.source == TEXT and is_kept(segment.translation)
    assert "Er läuft" not in segment.translation and "<x" not in repr(segment)


def test_a_field_keeps_its_syntax(quick, tmp_path):
    (file := tmp_path / "a.jsonl").write_text(json.dumps({"text": TEXT}))
    assert is_kept(json.loads(quick(file).text)["text"])


def test_a_translator_keeps_the_syntax_unless_told_that_there_is_none(tiny):
    settings = {"model": tiny, "strategy": "direct", "precision": "fp32"}
    for string_format, kept in (("auto", True), ("plain", False)):
        with Translator(string_format=string_format, beam=1, **settings) as translator:
            assert is_kept(translator.translate(TEXT, source="de", target="en").text) == kept


def test_text_is_read_in_the_format_that_is_named(quick):
    result = quick(text="Ein Hund.\n\n    Eine Katze.", input_format="markdown")
    assert len(result.segments) == 1 and result.text.endswith("\n\n    Eine Katze.")


def test_a_link_from_another_page_keeps_its_heading(quick, tmp_path):
    (site := tmp_path / "site" / "guide").mkdir(parents=True)
    (site / "index.md").write_text("# Der Hund\n\n## Die Katze\n")
    (home := site.parent / "home.md").write_text("Sieh [den Hund](guide/index.md#der-hund) an.\n")
    output = tmp_path / "out" / "guide" / "index.md"
    quick(site.parent, out=tmp_path / "out")
    assert output.read_text().count("<a id") == output.read_text().count('<a id="der-hund">') == 1

    home.write_text("Sieh [die Katze](/docs/guide/#die-katze) an.\n")
    quick(site.parent, out=tmp_path / "out")
    assert '<a id="die-katze"></a>' in output.read_text()
