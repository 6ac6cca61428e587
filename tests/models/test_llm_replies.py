"""The replies below imitate chat models; they and their expected values are model-labelled."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotmt.core.errors import InputError
from pivotmt.core.prompts import MERGE_PROMPT, TRANSLATE_PROMPT, check_prompt, render_prompt
from pivotmt.models.llm.replies import Reply, read_reply

SOURCE = "Der Zug ist spät."
TEXT = "The train is late."


def read(reply, source=SOURCE, target="eng_Latn", candidates=(), language="deu_Latn", **row):
    item = {"source": [language, source], "target": target, "candidates": list(candidates)}
    return read_reply({"reply": reply, "finish_reason": "stop", **row}, item)


def test_the_reference_replies(shared):
    for line in (shared / "awkward" / "llm_replies.jsonl").read_text().splitlines():
        row = json.loads(line)
        item = {"source": [row["src_lang"], row["source"]], "target": row["tgt_lang"]}
        assert read_reply(row, item) == Reply(row["cleaned"], row["status"]), row["id"]


@pytest.mark.parametrize(
    "wrapping",
    [
        " {}\n",
        "Certainly! The best possible translation would be:\n{}",
        "Of course.\n\n{}",
        "Here is the translation you asked for.\n\n{}",
        "Gerne, hier ist die Übersetzung: {}",
        'Sure, here\'s the English translation: "{}"',
        'The translation of "Der Zug ist spät." is: {}',
        "English translation: {}",
        "**Translation:** {}",
        "**English**: *{}*",
        "### Translation\n\n> {}",
        "Target: {}",
        "German: Der Zug ist spät.\nEnglish: {}",
        "Candidate 1 is stiff.\nCandidate 2 drops a word.\n\nFinal translation: {}",
        "{}\nI chose the second candidate.",
        "{}\n\nLet me know if you need anything else!",
        "{}\n\n---\n* spät means late\n* Zug means train",
        "{} (Note: 'spät' may also mean delayed.)",
        "{}\n(literally: the train is tardy)",
        "{}\n\nThe verb could also be rendered differently.",
        "<thinking>Hm: late?</thinking>{}",
        "The opening tag was in the chat template.\n</think>\n{}",
        "[THINK]Easy.[/THINK]{}",
        "Here you go:\n```\n{}\n```\nAnything else?",
        "<translation>{}</translation>",
        '{{"translation": "{}"}}',
        "«{}»",
        "`{}`",
        "1. {}\n2. The train is delayed.",
    ],
)
def test_wrappings_are_removed(wrapping):
    assert read(wrapping.format(TEXT)) == Reply(TEXT, "ok")


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("Übersetzung: Anna Roth", "Translation: Anna Roth"),
        ("Englisch: gut", "English: good"),
        ("Er sagte auf Englisch, wir gehen.", "He said in English: we are leaving."),
        ("Wir treffen uns um 10 Uhr.", "We meet at 10:00."),
        ("Das brauchst du:", "Here is what you need:"),
        ("Halt, sagte sie, sofort.", '"Stop," she said, "now."'),
        ("»Komm her«.", "“Come here.”"),
        ("**Achtung**", "**Warning**"),
        ("- Milch", "- Milk"),
        ("1. Platz", "1. place"),
        ("May 1 is a holiday.", "1. Mai ist ein Feiertag."),
        ("The first of May is a holiday.", "1. Mai ist ein Feiertag."),
        ("First of May\nSecond of May", "1. Mai\n2. Mai"),
        ("Mehr als 5 kg", "> 5 kg"),
        ("Minus 5 Grad", "- 5 degrees"),
        ("Das **Haus**", "**House**"),
        ("Der „Spiegel“", "“Spiegel”"),
        ("Ein (aus dem Dänischen übersetztes) Buch", "A book (translated from Danish)"),
        ("Antwort: um 10 Uhr", "Answer: at 10:00"),
        ("Ergebnis – gut", "Result: good"),
        ("[Begründung] einfügen", "Insert [reasoning]"),
        ("Ein Buch (aus dem Dänischen übersetzt)", "A book (translated from Danish)"),
        ("Das Tag <think> bleibt.", "The <think> tag stays."),
        ("Schreib ```ls```.", "Type ```ls```."),
        ("Ich muss einfach lachen.", "I can't help laughing."),
        ("Leider kann ich den Text nicht übersetzen.", "Sorry, I can't translate the text."),
        ("Sicher!", "Sure!"),
        ("Guten Tag.\n\nHinweis: Wir schließen.", "Good day.\nNote: We are closing."),
    ],
)
def test_what_the_source_accounts_for_is_kept(source, reply):
    assert read(reply, source) == Reply(reply, "ok")


@pytest.mark.parametrize(
    ("source", "reply", "cleaned"),
    [
        ("Sicher! Ich komme.", "Sure!\nI am coming.", "Sure! I am coming."),
        ("Es regnet. Wir bleiben.", "It rains.\n\nWe stay.\n\nNote: easy.", "It rains. We stay."),
        ("Es geht. Sag Bescheid.", "It works.\nLet me know.", "It works. Let me know."),
        ("Es geht. Gut.", "It works, good.\nThis translation is free.", "It works, good."),
        ("May 1 is free.", "Translation: 1. Mai ist frei.", "1. Mai ist frei."),
        ("Der Plan: Wir gehen.", "The plan:\nWe go.", "The plan: We go."),
        (SOURCE, "The train\nis late.", TEXT),
        ("Hinweis: Es ist zu.", "Translation: Note: It is closed.", "Note: It is closed."),
        ("Er rief „Halt“ und ging.", '"He cried "stop" and left."', 'He cried "stop" and left.'),
    ],
)
def test_no_part_of_a_translation_is_lost(source, reply, cleaned):
    assert read(reply, source).text == cleaned


@pytest.mark.parametrize(
    ("target", "candidates"), [("fra_Latn", ()), ("eng_Latn", ("The train is late.",))]
)
@pytest.mark.parametrize(
    "reply",
    [
        "I cannot assist with that request.",
        "Sorry, I can’t help with that.",
        "I apologize, but I am unable to translate content that depicts violence.",
        "As an AI language model, I won't produce this.",
        "I must decline this request.\n\nIs there anything else?",
    ],
)
def test_refusals_in_english(reply, target, candidates):
    assert read(reply, target=target, candidates=candidates) == Reply(None, "refusal")


def test_candidates_vouch_for_a_sentence_that_declines():
    reply = "I cannot assist with that request."
    candidates = ["I can't help with this request."]
    assert read(reply, "Ne mogu pomoći s tim zahtjevom.", candidates=candidates).text == reply


@pytest.mark.parametrize(
    ("row", "status"),
    [
        ({"reply": None}, "empty"),
        ({"reply": "<think>Done.</think>\n"}, "empty"),
        ({"reply": '""'}, "empty"),
        ({"reply": "English translation:"}, "empty"),
        ({"reply": None, "refusal": "No."}, "refusal"),
        ({"reply": "The", "finish_reason": "content_filter"}, "refusal"),
        ({"reply": "The train", "finish_reason": "length"}, "truncated"),
        ({"reply": "<think>First I"}, "truncated"),
    ],
)
def test_unusable_replies(row, status):
    assert read(**row) == Reply(None, status)


def test_real_sentences_pass_unchanged(shared):
    def lines(code):
        return (shared / "data/flores200/dev" / f"{code}.dev").read_text().splitlines()

    changed = [
        text
        for target in ("eng_Latn", "fra_Latn", "zho_Hans", "kor_Hang")
        for source, text in zip(lines("deu_Latn"), lines(target), strict=True)
        # A translator may quote a whole sentence that the German does not.
        if (read(text, source, target).text or "").strip('"“”«»\xa0 ') != text.strip('"“”«»\xa0 ')
    ]
    assert changed == []


PIECES = [
    "\n",
    "\u2028",
    ":",
    '"',
    "*",
    "```",
    "(",
    ")",
    "Note",
    "English",
    "Sure!",
    "a.",
    " ",
    "-",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_reply_gives_one_line_or_none(reply):
    text = read(reply).text
    assert text is None or len(text.splitlines()) == 1


def test_the_papers_prompts_keep_text_as_text():
    item = {"source": ["deu_Latn", "Hallo {candidates}"], "target": "fra_Latn"}
    assert render_prompt(TRANSLATE_PROMPT, item) == (
        "Translate this sentence from German to French, Source: Hallo {candidates}\nTarget:"
    )
    assert render_prompt(MERGE_PROMPT, {**item, "candidates": ["a {source}", r"b \1"]}) == (
        "Ensemble the German sentence with the provided French candidates to create the best "
        "possible French translation.\n"
        "German sentence: Hallo {candidates}\n"
        "French candidate 1: a {source}\n"
        "French candidate 2: b \\1\n"
        "Please provide only the French translation and no additional text.\n"
        "French translation:"
    )


def test_a_prompt_needs_its_fields():
    with pytest.raises(InputError, match=r"my.txt lacks \{candidates\}"):
        check_prompt("{source}", "my.txt", merges=True)
    with pytest.raises(InputError, match="llm-direct and samples have none"):
        check_prompt(MERGE_PROMPT, "my.txt", merges=False)
