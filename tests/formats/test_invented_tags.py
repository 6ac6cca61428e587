"""A word in angle brackets that a model wrote stays a word, in every format that has tags."""

import pytest

from pivotmt.formats import Reviewed

CUE = "1\n00:00:01.000 --> 00:00:02.000\n<i>Ein</i> Hund\n"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.vtt", f"WEBVTT\n\n{CUE}", "<i>Ein</i> &lt;klein&gt;"),
        ("a.srt", CUE, "<i>Ein</i> ‹klein›"),
        ("a.html", "<p>Ein Hund</p>", "Ein &lt;klein&gt;"),
        ("a.md", "Ein Hund\n", "Ein &lt;klein>"),
        ("a.json", '{"a": "<b>Ein</b> Hund"}', "<b>Ein</b> ‹klein›"),
        ("a.json", '{"a": "Ein Hund"}', "Ein <klein>"),
    ],
)
def test_a_models_tag_is_text(opened, rewritten, name, content, expected):
    written = rewritten(opened(name, content), lambda text: text.replace("Hund", "<klein>"))
    assert expected in written


def test_a_person_may_add_a_style_to_a_cue(opened, rewritten):
    assert "A <b>dog</b>" in rewritten(opened("a.srt", CUE), lambda _: Reviewed("A <b>dog</b>"))
