import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotmt.core.errors import InputError

TIMES = "00:00:01,000 --> 00:00:03,200"


def test_wrapped_lines_are_joined_and_speakers_are_not(opened, rewritten):
    cues = f"7\n{TIMES}\neine Frau mit Hut\nsteht im Regen\n\n9\n{TIMES} X1:4\n- wo?\n<i>- da</i>\n"
    document = opened("a.srt", cues)
    assert list(document.segments()) == ["eine Frau mit Hut steht im Regen", "- wo?\n<i>- da</i>"]
    assert rewritten(document) == cues.upper()


def test_vtt_keeps_all_that_is_not_spoken(opened, rewritten):
    cues = (
        "WEBVTT - a title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nNOTE a remark\n\n"
        "intro\n00:01.000 --> 00:03.000 align:start\n%s\n"
    )
    for name in ("a.vtt", "unnamed"):
        assert rewritten(opened(name, cues % "hallo"), lambda _: "a & b") == cues % "a &amp; b"


def test_missing_and_stray_blank_lines_lose_nothing(opened, rewritten):
    cues = f"1\n{TIMES}\neins\n2\n{TIMES}\n\nzwei\n\n3\n{TIMES}\n\n4\n{TIMES}\nvier\n"
    document = opened("a.srt", cues)
    assert list(document.segments()) == ["eins", "zwei", "vier"]
    assert rewritten(document) == cues.upper()


def test_a_translation_cannot_break_a_cue(opened, rewritten):
    document = opened("a.srt", f"1\n{TIMES}\nja\n")
    assert rewritten(document, lambda _: "a\n\nb --> c") == f"1\n{TIMES}\na b -> c\n"
    assert rewritten(document, lambda _: "") == f"1\n{TIMES}\nja\n"


@pytest.mark.parametrize(
    ("content", "line"), [("Nur Text.\n", 1), (f"1\n{TIMES}\nja\n\n2\n00:00:04,000 -> 5\nso\n", 6)]
)
def test_a_broken_cue_is_named(opened, content, line):
    with pytest.raises(InputError, match=f"line {line}"):
        opened("a.srt", content)


LINE = st.lists(st.sampled_from(["ja", "- ", " ", "<i>", "♪", "10", "狗", "."]), min_size=1)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.lists(LINE.map("".join).filter(str.strip), min_size=1, max_size=3), max_size=4))
@pytest.mark.parametrize(("name", "head"), [("a.srt", ""), ("a.vtt", "WEBVTT\n\n")])
def test_cues_come_back_intact(opened, rewritten, name, head, cues):
    content = head + "".join(
        "\n".join([str(number), TIMES, *lines, "", ""]) for number, lines in enumerate(cues, 1)
    )
    document = opened(name, content)
    assert (document.count, rewritten(document, str)) == (len(cues), content)
    assert "".join(rewritten(document).split()) == "".join(content.upper().split())
