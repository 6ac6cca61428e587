"""Lines, encodings and limits, which all formats share."""

import gzip
import io
import random
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotmt.core.decoding import decode
from pivotmt.core.errors import InputError
from pivotmt.core.settings.files import FileSettings
from pivotmt.formats import open_document, read_lines, text_document

LINES = ["Grüße für 2 €.", "", "„Tschüss“ – sagt er."]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_however_it_was_saved(opened, rewritten, encoding, end):
    document = opened("a.txt", end.join(LINES).encode(encoding))
    assert (list(document.segments()), document.count) == (LINES, 3)
    assert rewritten(document, str) == "\n".join(LINES) + "\n"
    assert bool(document.notes) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        ("ذهب الولد إلى المدرسة.", "cp1256", "arb_Arab"),
        ("وہ گھر گيا", "cp1256", "urd_Arab"),
        ("Příliš žluťoučký kůň", "cp1250", "ces_Latn"),
        ("Мальчик идёт в школу.", "cp1251", "rus_Cyrl"),
        ("Мальчик идёт в школу.", "koi8-r", "rus_Cyrl"),
        ("아이가 학교에 갑니다.", "cp949", "kor_Hang"),
        ("孩子们去学校。", "gb18030", "zho_Hans"),
        ("L’été à Noël, ÉTÉ", "cp1252", "fra_Latn"),
    ],
)
def test_a_guess_is_right_and_reported(opened, text, encoding, language):
    document = opened("a.txt", text.encode(encoding), language)
    assert list(document.segments()) == [text]
    assert encoding in document.notes[0] and "--encoding" in document.notes[0]


def test_the_named_language_cannot_mislead_the_guess(opened):
    text = "Мальчик идёт в школу."
    assert list(opened("a.txt", text.encode("cp1251"), "deu_Latn").segments()) == [text]


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850", "cp1250"])
def test_a_named_encoding_beats_the_guess(opened, encoding):
    named = opened("a.txt", "Ein Mädchen läuft.".encode(encoding), encoding=encoding)
    assert (list(named.segments()), named.notes) == (["Ein Mädchen läuft."], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_long_file_whose_first_accent_comes_late(opened, encoding):
    lines = ["Ein Hund rennt am Strand. " * 20] * 200 + ["Grüße für 2 €. " * 20] * 600
    assert list(opened("a.txt", "\n".join(lines).encode(encoding)).segments()) == lines


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff"), max_size=6),
)
def test_short_utf8_is_never_misread(text):
    assert decode(text.encode()) == (text, "utf-8", False)


def test_a_damaged_line_does_not_make_the_file_cp1252(opened):
    with pytest.raises(InputError, match="line 3"):
        opened("a.txt", "Grüße\nschön\n".encode() + "für\n".encode("cp1252"))


def test_a_named_code_page_never_garbles_unicode(opened):
    for saved in ("utf-8", "utf-16"):
        assert list(opened("a.txt", "für".encode(saved), encoding="cp1252").segments()) == ["für"]


@pytest.mark.parametrize("name", ["klingon", "base64", "rot13"])
def test_unknown_encodings(opened, name):
    with pytest.raises(InputError, match="Unknown encoding"):
        opened("a.txt", "a", encoding=name)


@pytest.mark.parametrize(
    "content",
    [b"%PDF-1.7\n", gzip.compress(b"a"), random.Random(1).randbytes(4000), bytes(99), b"ab\0c"],
    ids=["pdf", "gzip", "noise", "zeros", "nul"],
)
@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_binary_files_are_refused_as_such(opened, content, encoding):
    with pytest.raises(InputError, match="binary") as refusal:
        opened("a.txt", content, encoding=encoding)
    assert "--encoding" not in str(refusal.value)


def test_an_output_saved_in_a_code_page_is_not_read_back(opened, tmp_path):
    (tmp_path / "out.txt").write_bytes("Paramètres\n".encode("cp1252"))
    assert opened("a.txt", "Einstellungen\n").read_back(tmp_path / "out.txt") is None


def test_nul_padding_is_dropped(opened):
    assert list(opened("a.txt", "Ein Hund läuft.\0\r\nJa").segments()) == ["Ein Hund läuft.", "Ja"]


def test_a_line_of_a_megabyte_is_read_and_one_past_the_limit_is_not(opened):
    assert opened("a.txt", "Wort " * 250_000).count == 1
    with pytest.raises(InputError, match=r"line 2.*limit of 2,000,000"):
        opened("a.txt", "kurz\n" + "Wort " * 400_001)


def test_only_line_feeds_end_a_line(tmp_path):
    lines = ["a\u2028b\u2029c", "d\x85e\x0cf\rg"]
    (tmp_path / "a").write_bytes("\ufeff{}\r\n{}".format(*lines).encode())
    assert read_lines(tmp_path / "a") == lines


def test_missing_files_and_folders(tmp_path):
    for path in (tmp_path / "none", tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            read_lines(path)


def test_standard_input_and_direct_text(monkeypatch, rewritten):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'{"de": "ja"}')))
    assert rewritten(open_document(None, FileSettings(column="de"), "deu_Latn")) == '{"de": "JA"}\n'
    assert rewritten(text_document("ja\nnein", FileSettings())) == "JA\nNEIN\n"


def test_editing_the_file_during_a_run_changes_nothing(opened, rewritten):
    document = opened("a.txt", "eins\nzwei\n")
    opened("a.txt", "anders")
    assert rewritten(document) == "EINS\nZWEI\n"


def test_a_translation_cannot_add_a_line(opened, rewritten):
    assert rewritten(opened("a.txt", "a\n"), lambda _: "b\nc") == "b c\n"


def test_memory_does_not_grow_with_the_file(tmp_path):
    (tmp_path / "a.txt").write_text(("Wort " * 400 + "\n") * 5000)
    tracemalloc.start()
    document = open_document(tmp_path / "a.txt", FileSettings(), "deu_Latn")
    with (tmp_path / "b.txt").open("wb") as out:
        document.write(document.segments(), out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "b.txt").stat().st_size / 3


LINE = st.text(st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff"))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(LINE), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_text_comes_back_intact(opened, rewritten, lines, encoding):
    text = "".join(f"{line}\n" for line in lines)
    assert rewritten(opened("a.txt", text.replace("\n", "\r\n").encode(encoding)), str) == text


def test_a_table_keeps_the_line_ends_inside_its_cells(opened, rewritten):
    typed = 'text,note\r\n"AA\r\nBB","x\r\ny"\r\n"CC\nAA","x\ny"\r\n'
    document = opened("a.csv", typed)
    assert not any("\r" in segment for segment in document.segments())
    assert rewritten(document, str.lower) == typed.lower()
