"""What surrounds the strategy, with translators that fail in known ways."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from segmenting import translate_segments

from pivotmt.core.records import Candidate, SentenceResult, View
from pivotmt.text.placeholders import find_placeholders
from pivotmt.text.punctuation import MARKS


def run(texts, model=str.upper, source="deu_Latn", target="eng_Latn", **options):
    """The segments, and the batches that the model was given."""
    batches = []

    def translate(sentences):
        batches.append(batch := [sentence.text for sentence in sentences])
        results = zip(batch, map(model, batch), strict=True)
        return [SentenceResult(a, b, "direct") if isinstance(b, str) else b for a, b in results]

    options = {"split": True, "preprocess": True, "moses_punctuation": True} | options
    return translate_segments(texts, source, target, translate, **options), batches


def one(text, model=str.upper, **options):
    return run([text], model, **options)[0][0]


def drops_markers(text):
    return re.sub(r"X\d", "", text).upper()


def test_sentences_go_in_one_batch_and_the_space_between_them_stays():
    segments, batches = run(["  Eins.  Zwei!\nDrei ", "Zwei!"])
    assert [segment.translation for segment in segments] == ["  EINS.  ZWEI!\nDREI ", "ZWEI!"]
    assert batches == [["Eins.", "Zwei!", "Drei"]]


@pytest.mark.parametrize("split", [True, False])
def test_tabs_and_line_breaks_stay(split):
    assert one("7\tja\tso\n- nein", split=split).translation == "7\tJA\tSO\n- NEIN"


def test_text_without_letters_reaches_no_model():
    texts = ["", " \t", "* * *", "42", "🎉", "https://example.org", "<b>{name}</b>", "</s>"]
    segments, batches = run(texts)
    assert [segment.translation for segment in segments] == texts
    assert batches == []


def test_without_preprocessing_or_splitting_a_line_is_untouched():
    line = " „Ma\u0308dchen“  {name}. Zwei … " + "sehr " * 200
    assert run([line], split=False, preprocess=False)[1] == [[line]]


def test_punctuation_is_normalised_for_the_models_that_expect_it():
    text = "„Ma\u0308d\xadchen“ – «\xa0oui\xa0» … l’eau\u2028کتاب\u200cها"
    assert run([text], unknown_marks=MARKS)[1] == [['"Mädchen" - "oui" ... l\'eau کتاب\u200cها']]
    assert run(["„Ma\u0308dchen“ …"], moses_punctuation=False)[1] == [["„Mädchen“ …"]]


@pytest.mark.parametrize("split", [True, False])
def test_an_overlong_sentence_is_translated_to_its_end(split):
    text = ", ".join(f"ein Mann sieht Haus {number}" for number in range(80)) + "."
    segments, [batch] = run([text], lambda s: s.replace("Haus", "house"), split=split)
    assert segments[0].translation == text.replace("Haus", "house")
    assert len(segments[0].sentences) == 1
    assert max(map(len, batch)) <= 200


def test_markers_may_move():
    segment = one("{a} sieht {b}.", lambda _: "X2 is seen by X1.")
    assert (segment.translation, segment.flags) == ("{b} is seen by {a}.", [])


@pytest.mark.parametrize("answer", ["X2 b X1", "X1 b", "X1 X1 b X2", "X1 b X22"])
def test_swapped_lost_or_doubled_markers_fall_back(answer):
    segment = one("%s gibt %d Bälle", lambda s: answer if "X1" in s else s.upper())
    assert (segment.translation, segment.flags) == ("%s GIBT %d BÄLLE", [])


def test_text_that_looks_like_a_marker_is_left_alone():
    assert one("Der BMW X1 von {name} fährt.").translation == "DER BMW X1 VON {name} FÄHRT."


@pytest.mark.parametrize("model", [str.upper, drops_markers])
@pytest.mark.parametrize(
    "text",
    [
        "Ein <b>guter</b> Hund, <i>sehr gut</i>.",
        "Hallo {name}, siehe (www.example.org) 😀 oder <br/> nicht!",
        "- <i>Wer ist %s?</i> 👍🏽",
        r"Ein<br>Hund\nbellt </s> und eng_Latn",
        "Von {a}-{b} bis {c}: gut",
    ],
)
def test_spans_keep_their_place_and_spacing(text, model):
    expected = text.upper()
    for span in find_placeholders(text):
        expected = expected.replace(span.upper(), span)
    assert one(text, model).translation == expected


def test_stretches_around_a_span_read_as_one_sentence():
    answers = {"Sie schreibt an": "She writes to.", "und wartet.": "And waits."}
    segment = one("Sie schreibt an a@example.org und wartet.", lambda s: answers.get(s, "No."))
    assert segment.translation == "She writes to a@example.org and waits."


def test_candidates_are_restored_and_flagged():
    def model(text):
        candidates = [Candidate("fra_Latn", "Hi X1", "Salut X1"), Candidate("direct", "Hi")]
        views = [View("fra_Latn", "Salut X1")]
        return SentenceResult(text, "Hi X1", "fra_Latn", candidates=candidates, views=views)

    [sentence] = one("Hallo {name} 😀", model).sentences
    assert (sentence.source, sentence.chosen) == ("Hallo {name} 😀", "fra_Latn")
    assert sentence.views == [View("fra_Latn", "Salut {name} 😀")]
    assert [(c.text, c.via, c.flags) for c in sentence.candidates] == [
        ("Hi {name} 😀", "Salut {name} 😀", []),
        ("Hi 😀", None, ["lost_placeholder"]),
    ]


def test_lost_quotes_are_flagged():
    assert one("Da steht »Offen«.", lambda _: "It says open.").flags == ["lost_placeholder"]
    assert one("Da steht »Offen«.", lambda _: "It says 'open'.").flags == []


def test_flags_add_up_and_the_least_confidence_counts():
    known = {"Ja.": (["copy"], 0.9), "Nein.": (["loop"], 0.2), "Gut.": ([], None)}

    def model(text):
        return SentenceResult(text, "x", "direct", known[text][0], [], known[text][1])

    (first, second), _ = run(["Ja. Nein.", "Ja. Gut."], model)
    assert (first.flags, first.confidence, second.confidence) == (["copy", "loop"], 0.2, None)


def test_spaces_follow_the_target():
    assert one("Ja. Nein.", lambda _: "好。", target="zho_Hans").translation == "好。好。"
    assert one("Ja. Nein.", lambda _: "ดี", target="tha_Thai").translation == "ดี ดี"
    chinese = {"model": lambda _: "ok", "source": "zho_Hans"}
    assert one("好。不好。", **chinese).translation == "ok ok"
    assert one("看{a}和<b>狗</b>吧", **chinese).translation == "ok {a} ok <b>ok</b> ok"


TEXTS = st.lists(
    st.sampled_from(
        [
            *'.!, \n"„“-=。狗\u200b\xad',
            "Der Hund",
            "<b>",
            "</b>",
            "{a}",
            "%s",
            "🐶",
            "X1",
            "ab " * 90,
        ]
    )
    | st.text(max_size=2),
    max_size=25,
).map("".join)
SEEDED = settings(derandomize=True, max_examples=250, deadline=None, database=None)


@SEEDED
@given(TEXTS, st.booleans(), st.booleans(), st.sampled_from(["eng_Latn", "zho_Hans"]))
def test_a_translator_that_returns_its_input_changes_nothing(text, split, preprocess, target):
    segment = one(text, str, target=target, split=split, preprocess=preprocess)
    assert (segment.source, segment.translation, segment.flags) == (text, text, [])


@SEEDED
@given(TEXTS, TEXTS)
def test_no_model_can_lose_a_span_and_neighbours_do_not_matter(text, other):
    segment = one(text, lambda _: "word")
    for span in ("<b>", "</b>", "{a}", "🐶"):
        assert segment.translation.count(span) == text.count(span)
    assert run([other, text], lambda _: "word")[0][1] == segment


def test_the_vocabulary_decides_which_marks_are_replaced():
    text = "《狗》 “l’eau”\u200bខ្មែរ \u2068so\u2069"
    assert run([text], unknown_marks=MARKS)[1] == [['"狗" "l\'eau" ខ្មែរ so']]
    assert run([text], unknown_marks="《》\u200b")[1] == [['"狗" “l’eau” ខ្មែរ so']]
