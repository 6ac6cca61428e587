import textwrap

import pytest

WRAPPED = """\
Titel
Eine Katze mit grauem Fell liegt auf dem warmen
Dach und schläft. Zwei Tauben sehen ihr vom hohen
Kamin aus zu.

- Ein Punkt, der so lang ist, dass er noch in die
  nächste Zeile reicht.
- Noch einer.
"""


def test_no_unwrap_keeps_the_lines(opened):
    assert list(opened("a.txt", WRAPPED, unwrap=False).segments()) == WRAPPED.splitlines()


@pytest.mark.parametrize("case", [str, str.lower])
@pytest.mark.parametrize("ends", [["."] * 20, [""] * 20, [""] * 19 + ["."], ["", "."] * 10])
def test_a_sentence_or_caption_a_line_keeps_its_line_count(opened, ends, case):
    lines = [case(f"Ein Hund läuft durch den tiefen weißen Schnee{end}\n") for end in ends]
    assert opened("a.txt", "".join(lines)).count == 20


def test_an_output_is_read_back_by_its_sources_paragraphs(opened, rewritten, tmp_path):
    document = opened("a.txt", WRAPPED)
    (tmp_path / "out.txt").write_text(rewritten(document), encoding="utf-8")
    read = document.read_back(tmp_path / "out.txt")
    assert read.translations == [text.upper() for text in document.segments()]


def test_one_long_line_does_not_hide_the_wrapping(opened):
    text = "The grey cat lies on the warm roof, and two doves watch it from the chimney. " * 12
    link = "https://example.org/" + "a" * 150
    document = opened("a.txt", f"{textwrap.fill(text, 60)}\n\n{link}\n")
    assert list(document.segments()) == [text.strip(), "", link]


def test_wrapped_paragraphs_are_translated_whole_and_wrapped_again(opened, rewritten):
    document = opened("a.txt", WRAPPED)
    assert [text.count(" ") for text in document.segments()] == [0, 20, 0, 14, 2]
    assert not document.notes
    assert rewritten(document, str) == WRAPPED
    assert rewritten(document) == WRAPPED.upper()
