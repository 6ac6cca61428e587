WRAPPED = """\
Titel
Eine Katze mit grauem Fell liegt auf dem warmen
Dach und schläft. Zwei Tauben sehen ihr vom hohen
Kamin aus zu.

- Ein Punkt, der so lang ist, dass er noch in die
  nächste Zeile reicht.
- Noch einer.
"""


def test_lines_stay_aligned_and_the_option_is_named(opened):
    document = opened("a.txt", WRAPPED)
    assert document.count == 8
    assert "--unwrap" in document.notes[0]


def test_a_line_per_sentence_or_caption_draws_no_note(opened):
    for end in (".", ""):
        assert not opened(
            "a.txt", f"Ein Hund läuft durch den tiefen weißen Schnee{end}\n" * 9
        ).notes


def test_unwrapped_paragraphs_are_wrapped_again(opened, rewritten):
    document = opened("a.txt", WRAPPED, unwrap=True)
    assert [text.count(" ") for text in document.segments()] == [0, 20, 0, 14, 2]
    assert not document.notes
    assert rewritten(document, str) == WRAPPED
    assert rewritten(document) == WRAPPED.upper()
