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


def cues(*texts, step=3):
    return "".join(
        f"{n}\n00:00:{n * step:02},000 --> 00:00:{n * step + 2:02},500\n{text}\n\n"
        for n, text in enumerate(texts, 1)
    )


def test_a_sentence_over_several_cues_is_one_segment(opened, rewritten, tmp_path):
    content = cues("<i>Sie hat dem Kind</i>", "<i>ein Buch...</i>", "...gegeben.", "Gut.")
    document = opened("a.srt", content)
    assert list(document.segments()) == ["<i>Sie hat dem Kind ein Buch</i> gegeben.", "Gut."]
    assert rewritten(document, str) == content
    output = rewritten(document, lambda s: s if s == "Gut." else "<i>She has given Tom A Book.</i>")
    assert output == cues("<i>She has given</i>", "<i>Tom</i>", "<i>A Book.</i>", "Gut.")
    (tmp_path / "out.srt").write_text(output, encoding="utf-8")
    assert document.read_back(tmp_path / "out.srt").translations == [
        "<i>She has given Tom A Book.</i>",
        "Gut.",
    ]
    assert rewritten(document, lambda _: "Ja.") == cues(*["Ja."] * 4)


@pytest.mark.parametrize(
    "content",
    [
        cues("Sie hat ihm", "ein Buch gegeben.", step=9),
        cues("BERLIN 1989", "Menschen feiern."),
        cues("Ich wollte nur", "- nein."),
        cues("so geht es", "immer weiter", "ohne punkt"),
    ],
)
def test_a_pause_a_sign_a_speaker_or_no_stop_parts_cues(opened, content):
    assert opened("a.srt", content).count == content.count("-->")


def test_speakers_keep_their_names_and_lines(opened, rewritten):
    document = opened(
        "a.srt", cues("FRAU 2: ja\nDR. ÖZ (leise): nein,\nnie", "\u200f- so\n\u200f- um 9:30")
    )
    assert list(document.segments()) == ["ja\nnein, nie", "- so\n- um 9:30"]
    assert rewritten(document) == cues("FRAU 2: JA\nDR. ÖZ (leise): NEIN, NIE", "- SO\n- UM 9:30")


def test_the_times_of_words_go_and_doubled_times_do_not_multiply(opened, rewritten):
    head = "WEBVTT\n\n" + "00:01.000 --> 00:03.000\n" * 2
    document = opened("a.vtt", f"{head}ja<00:01.400><c> gut.</c>\n")
    assert rewritten(document) == f"{head}JA GUT.\n"
    assert "the times of single words are dropped" in document.notes[0]


@pytest.mark.parametrize("text", ["長い「文章」です" * 12 + "。", "ein Wort " * 14 + "mehr"])
def test_no_line_is_too_wide(opened, rewritten, text):
    lines = rewritten(opened("a.srt", cues("eins\nzwei")), lambda _: text).split("\n")[2:-2]
    assert max(map(len, lines)) <= 42
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert not any(line.startswith(("」", "。")) for line in lines)
