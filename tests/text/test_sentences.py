"""Sentence splitting. The expected splits are model-labelled."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotmt.text.sentences import cut_into_pieces, split_sentences

# A bar stands at each sentence's end.
CASES = {
    "deu_Latn": [
        "Wir kaufen z. B. Äpfel bzw. Birnen. |Dr. Meier kommt ca. 5 Min. später.",
        "Am 24. Dezember feiert sie ihren 80. Geburtstag. |Er wird 12. |Das ist lange her.",
        "Es gibt Tee, Kaffee usw. |Die Gäste zahlen 3 Mio. Euro.",
        "Er wohnt in der Hauptstr. 5 bei J. S. Bach. |Ludwig XIV. König zu nennen ist richtig.",
        "Sie rief: „Komm her!“ |Er kam. |„Wohin?“, fragte er.",
        "1. Die Tür öffnen. |Vom 3. 5. 2024 an gilt das.",
        "Siehe https://example.org/a.B?c=1. |Schreib an A.B@example.org! |Danke.",
        "<i>Sie singt.</i> |<b>Er kocht.</b>",
        "hallo zusammen. |wie geht es euch? |mir gut",
        "Äpfel\n|birnen\n\n|Pflaumen",
    ],
    "eng_Latn": [
        "Mr. Smith joined the U.S. Army in 1990. |He drove at 90 km/h. |Nobody saw it.",
        "She lives in the U.S. |The rest, e.g. Tom, left at 5 p.m. on Monday.",
        "Wait... what? |No. 5 costs 3.50 dollars.",
    ],
    "fra_Latn": ["M. Dupont dit : « Bonjour ! » |Mme Roux répond. |Pourquoi ? |Voilà."],
    "spa_Latn": ["El Sr. García llegó. |¿Dónde está? |¡Aquí!"],
    "afr_Latn": ["Mnr. Botha het gekom. |'n Hond het geblaf."],
    "hrv_Latn": ["Rođen je 5. svibnja 1990. godine. |Živi u npr. Splitu."],
    "rus_Cyrl": ["А. С. Пушкин жил на ул. Мойки. |Он писал стихи и т. д. |Это известно."],
    "urd_Arab": ["وہ گھر گیا۔ |کیا آپ آئیں گے؟ |جی ہاں۔|شکریہ"],
    "pbt_Arab": ["هغه کور ته تللی و. |ته چېرته ځې؟ |زه کتاب\u200cونه لولم۔"],
    "arb_Arab": ["وصل د. أحمد أمس. |هل رأيته؟ |نعم، رأيته."],
    "kor_Hang": ['비가 온다. |"어디 가니?"라고 물었다. |3.5킬로를 걸었다.|집에 왔다.'],
    "zho_Hans": ["他说：“走吧。”|“去哪里？”|是3.5元。", "下雨了。|“快跑！”", "好吗?|好!"],
    "jpn_Jpan": ["「行こう。」と彼は言った。|雨です。"],
    "hin_Deva": ["वह घर गया। |क्या तुम आओगे?"],
}  # fmt: skip


@pytest.mark.parametrize(
    ("language", "marked"), [(language, case) for language in CASES for case in CASES[language]]
)
def test_splits(language, marked):
    assert split_sentences(marked.replace("|", ""), language) == marked.split("|")


def test_awkward_paragraphs(shared):
    folder = shared / "awkward"
    for row in map(json.loads, (folder / "sentences.jsonl").read_text("utf-8").splitlines()):
        line = (folder / row["file"]).read_text("utf-8").splitlines()[row["line"] - 1]
        assert [s.strip() for s in split_sentences(line, row["src_lang"])] == row["sentences"]


TEXTS = st.lists(
    st.sampled_from([*'.!?。۔؟ \n\u200c\u2029"“»,3狗', "z. B.", "Der", "<b>", "http://a.b/c"])
    | st.text(max_size=3),
    max_size=40,
).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(TEXTS, st.sampled_from(sorted(CASES)), st.integers(1, 30))
def test_no_character_is_lost_or_added(text, language, size):
    for parts in (split_sentences(text, language), cut_into_pieces(text, size)):
        assert "".join(parts) == text
        assert all(parts)


def test_pieces_end_at_pauses():
    pieces = cut_into_pieces("ein Mann steht auf der Straße, " * 20, 100)
    assert all(piece.endswith(", ") and len(piece) <= 100 for piece in pieces)


def test_pieces_spare_links_and_accents():
    link = "https://example.org/" + "a,b" * 40
    assert any(link in piece for piece in cut_into_pieces(f"Hier steht {link} und mehr", 30))
    assert all(piece.startswith("a") for piece in cut_into_pieces("a\u0308" * 100, 31))


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("amh_Ethi", ["ሰላም ነው፡፡ ", "ደህና ነኝ:: ", 'እሷ "ማን መጣ?" ብላ ጠየቀች።']),
        ("hye_Armn", ["Բարև ձեզ: ", "Ժամը 9:30 է:"]),
        ("ell_Grek", ["Τι ώρα είναι; ", "Είναι αργά; ρώτησε."]),
        ("mya_Mymr", ["မိုးရွာသည်၊၊ ", "သူ၊ အိပ်သည်၊၊"]),
        ("hin_Deva", ["वह आया| ", 'उसने "कौन है?" पूछा।']),
        ("eng_Latn", ["See this: Nothing; Not a::b | c."]),
        ("tha_Thai", ["แมวนอนหลับ" * 6 + " ", "แมวนอนหลับ" * 6 + " และ" + "หมาวิ่ง" * 12]),
    ],
)
def test_stops_as_people_type_them(language, sentences):
    assert split_sentences("".join(sentences), language) == sentences
