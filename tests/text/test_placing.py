"""Tags and lost markers, with a translator that reverses words and an aligner that knows it."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from segmenting import translate_segments

from pivotmt.core.records import Sentence, SentenceResult, View
from pivotmt.text.alignment import Link
from pivotmt.text.tags import untagged


def backwards(text):
    body = text.rstrip(".!")
    return " ".join(reversed(body.upper().split())) + text[len(body) :]


def same_words(pairs):
    return [
        [
            Link(*word.span(), *original.span(), 1.0)
            for word in re.finditer(r"\w+", target)
            for original in re.finditer(r"\w+", source)
            if original[0].upper() == word[0].upper() or original[0][0] == word[0][0].upper() == "X"
        ]
        for source, target in pairs
    ]


def run(text, model=backwards, target="eng_Latn", **options):
    """The segment, and the sentences that the model was given."""
    sent = []

    def translate(batch):
        sent.extend(batch)
        return [SentenceResult(one.text, model(one.text), "direct") for one in batch]

    usual = {"split": True, "preprocess": True, "moses_punctuation": True, "align": same_words}
    return translate_segments([text], "deu_Latn", target, translate, **usual | options)[0], sent


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<b>Eins</b> zwei drei.", "DREI ZWEI <b>EINS</b>."),
        (
            "Eins <a href='x'>zwei <i>drei</i></a> vier.",
            "VIER <a href='x'><i>DREI</i> ZWEI</a> EINS.",
        ),
        ("<g1>Eins </g1>zwei <1>drei</1>", "<1>DREI</1> ZWEI <g1>EINS</g1>"),
        ("<i>Eins zwei. Drei vier.</i> Fünf.", "<i>ZWEI EINS. VIER DREI.</i> FÜNF."),
        ("Eins <g1><x2/></g1> zwei drei.", "DREI ZWEI <g1><x2/></g1> EINS."),
        ("Eins <b>(zwei)</b> drei.", "DREI <b>(ZWEI)</b> EINS."),
        ("Eins H<sub>2</sub>O zwei drei", "DREI ZWEI H<sub>2</sub>O EINS"),
        ("<g1>Ei</g1><g2>ns</g2> zwei", "ZWEI <g1>EINS</g1><g2></g2>"),
        ("Eins zwei.<sup>1</sup> Drei vier<m2/>.", "ZWEI EINS.<sup>1</sup> VIER DREI<m2/>."),
        ("<p>Eins zwei</p><p>Drei [b]vier[/b]</p>", "<p>ZWEI EINS</p><p>[b]VIER[/b] DREI</p>"),
        ("Eins zwei<br><br>Drei vier 😀!", "ZWEI EINS<br><br>VIER DREI 😀!"),
        ("1. <b>Eins</b> zwei", "1. ZWEI <b>EINS</b>"),
        ("Nimm <datei> und <code>ls -l</code> hier", "HIER <code>ls -l</code> UND <datei> NIMM"),
    ],
)
def test_tags_follow_their_words(text, expected):
    segment, sent = run(text)
    assert (segment.source, segment.translation, segment.flags) == (text, expected, [])
    assert sent == run(untagged(text))[1]


def test_a_break_takes_the_place_of_a_space():
    segment, sent = run(r"Eins, zwei<n1/>drei vier\nfünf", str.upper)
    assert segment.translation == r"EINS, ZWEI<n1/>DREI VIER\nFÜNF"
    assert sent == [Sentence("Eins, zwei drei vier fünf")]


def test_tags_around_whole_sentences_need_no_alignment():
    segment, _ = run("<i>Eins zwei.</i> <b>Drei vier</b>! 😀", align=lambda _: pytest.fail("asked"))
    assert segment.translation == "<i>ZWEI EINS.</i> <b>VIER DREI</b>! 😀"


def test_a_script_without_spaces_is_cut_between_tokens():
    links = [Link(0, 2, 0, 5, 1.0), Link(2, 3, 6, 10, 1.0), Link(3, 5, 11, 16, 1.0)]
    segment, _ = run(
        "<b>Roter</b> Hund läuft.", lambda _: "红色狗跑步。", "zho_Hans", align=lambda _: [links]
    )
    assert segment.translation == "<b>红色</b>狗跑步。"


def test_a_failed_alignment_is_flagged_and_loses_no_tag():
    segment, _ = run("Eins <b>zwei</b> drei", str.upper, align=lambda pairs: [None] * len(pairs))
    assert (segment.translation, segment.flags) == ("EINS <b>ZWEI</b> DREI", ["failed"])


def test_a_formats_tokens_reach_no_model_even_without_preprocessing():
    segment, sent = run("<g1>Eins</g1> zwei", preprocess=False)
    assert (segment.translation, sent) == ("ZWEI <g1>EINS</g1>", [Sentence("Eins zwei")])


@pytest.mark.parametrize("answer", ["Eins zwei.", "Eins xylo zwei.", "Eins X1 zwei X1."])
def test_a_lost_marker_is_put_back_and_flagged_without_another_translation(answer):
    segment, sent = run("Eins {name} zwei.", lambda _: answer)
    assert (segment.translation, len(sent)) == ("Eins {name} zwei.", 1)
    assert segment.flags == ["lost_placeholder"]


@pytest.mark.parametrize("answer", ["Eins X 1 zwei.", "Eins x1 zwei."])
def test_a_marker_in_another_spelling_is_not_lost(answer):
    segment, _ = run("Eins {name} zwei.", lambda _: answer)
    assert (segment.translation, segment.flags) == ("Eins {name} zwei.", [])


@pytest.mark.parametrize(("text", "flags"), [("Eins {a1}", []), ("7 mal {a1}", ["lost_number"])])
def test_a_marker_that_was_put_back_is_no_lost_number(text, flags):
    def translate(batch):
        return [SentenceResult(one.text, "Wort", "direct", ["lost_number"]) for one in batch]

    options = {"split": True, "preprocess": True, "moses_punctuation": True, "align": same_words}
    [segment] = translate_segments([text], "deu_Latn", "eng_Latn", translate, **options)
    assert segment.flags == [*flags, "lost_placeholder"]


def test_a_soft_hyphen_does_not_glue_a_marker_to_its_neighbour():
    assert run("Eins\xad{a}\xad2")[0].translation == "2 {a} EINS"


def test_fields_that_are_filled_by_position_keep_their_order():
    segment, _ = run("%s gibt %d")
    assert (segment.translation, segment.flags) == ("%s GIBT %d", ["lost_placeholder"])
    assert run("%1$s gibt %2$d")[0].translation == "%2$d GIBT %1$s"


def test_a_known_sentence_reaches_no_model_and_gets_its_tags():
    known = SentenceResult("Eins zwei.", "Zwei und eins.", "memory")
    segment, sent = run("<b>Eins</b> zwei.", describe=lambda *_: known)
    assert (segment.translation, segment.sentences, sent) == ("Zwei und <b>eins</b>.", [known], [])


def test_peoples_views_are_prepared_like_the_source():
    views = (View("eng_Latn", "- {b} <i>and</i> {a}"), View("fra_Latn", "{a} et {c}"))
    _, sent = run("- {a} und {b}", describe=lambda _, text: Sentence(text, views=views))
    assert sent == [Sentence("X1 und X2", views=(View("eng_Latn", "X2 and X1"),))]


def test_capitals_are_recased_for_the_model_and_restored():
    segment, sent = run(
        "EIN <b>HUND</b> SIEHT {wen}. Die EU",
        lambda s: s.replace("Hund", "dog"),
        recase=lambda texts: [text.title() for text in texts],
        align=lambda p: [[]] * len(p),
    )
    assert [one.text for one in sent] == ["Ein Hund Sieht X1.", "Die EU"]
    assert segment.translation == "EIN <b>DOG</b> SIEHT {wen}. Die EU"


SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)
WORDS = st.sampled_from(
    [*'., \n"狗2', "Der ", "Hund", " bellt", ". Ja", "{a}", "<x9/>", "🐶", "<br/>", "<m8/>"]
)
TREES = st.recursive(
    WORDS,
    lambda inner: st.tuples(st.sampled_from(["", "b", "g1", "p"]), st.lists(inner, max_size=5)).map(
        lambda pair: (f"<{pair[0]}>%s</{pair[0]}>" if pair[0] else "%s") % "".join(pair[1])
    ),
    max_leaves=20,
)


@SEEDED
@given(TREES, st.sampled_from([backwards, lambda _: "word", lambda _: "好。", lambda _: "?"]))
def test_any_translation_has_every_tag_once_and_well_nested(text, model):
    output = run(text, model)[0].translation
    for pattern in ("<[^<>]*>", "{a}|🐶"):
        assert sorted(re.findall(pattern, output)) == sorted(re.findall(pattern, text))
    assert ElementTree.fromstring(f"<all>{output}</all>") is not None


@SEEDED
@given(st.lists(WORDS | st.sampled_from(["<b>", "</b>", "</i>", "<li>"]), max_size=15).map("".join))
def test_a_translator_that_returns_its_input_changes_nothing(text):
    assert run(text, str)[0].translation == text


def test_a_unit_stays_with_its_variable():
    segment, sent = run("Make it {w}x{h}px or %dMB now.")
    assert [one.text for one in sent] == ["Make it X1 or X2 now."]
    assert segment.translation == "NOW %dMB OR {w}x{h}px IT MAKE."


def test_a_stop_parts_sentences_and_keeps_its_place():
    segment, _ = run("no cars <s1/> one car<s2/>many cars")
    assert segment.translation == "CARS NO <s1/> CAR ONE<s2/>CARS MANY"
