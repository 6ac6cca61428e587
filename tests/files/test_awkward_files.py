"""The awkward reference files, from the command line through two hops of a trained model."""

import csv
import io
import json
import re

import pytest


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return tmp_path_factory.mktemp("awkward") / "cache.duckdb"


@pytest.fixture
def awkward(shared):
    return shared / "awkward"


@pytest.fixture
def translated(cli, awkward, mini, database, tmp_path):
    def run(name, *options, source="de"):
        out, details = tmp_path / "out", tmp_path / "details"
        result = cli(
            *("translate", awkward / name, "--from", source, "--to", "fr", "--model", mini),
            *("--strategy", "pivot:en", "--beam", 2, "--precision", "fp32", "--db", database),
            *("--out", out, "--details", details, *options),
        )
        if result.code == 0:
            result.text = out.read_bytes().decode()
            result.lines = result.text.split("\n")[:-1]
            result.segments = json_lines(details)
        return result

    return run


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_paragraphs(translated, awkward):
    result = translated("paragraphs.de.txt")
    expected = [row["sentences"] for row in json_lines(awkward / "sentences.jsonl")[:7]]
    assert [[s["source"] for s in row["sentences"]] for row in result.segments] == expected
    for line, row in zip(result.lines, result.segments, strict=True):
        assert line == " ".join(sentence["translation"] for sentence in row["sentences"])
        assert all(s["translation"] not in ("", s["source"]) for s in row["sentences"])


def test_a_model_without_chinese_refuses(translated):
    result = translated("paragraph.zh.txt", source="zh")
    assert result.code == 2 and "zho_Hans" in result.err


def test_chinese_is_five_sentences_and_one_line(cli, awkward, tmp_path, monkeypatch):
    from tiny_translators import save_tiny_nllb

    monkeypatch.setattr("tiny_translators.LANGUAGES", ["zho_Hans", "eng_Latn"])
    model = save_tiny_nllb(tmp_path / "model")
    result = cli(
        *("translate", awkward / "paragraph.zh.txt", "--from", "zh", "--to", "en"),
        *("--model", model, "--strategy", "direct", "--beam", 1, "--details", tmp_path / "details"),
    )
    [segment] = json_lines(tmp_path / "details")
    assert (result.out.count("\n"), len(segment["sentences"])) == (1, 5)


@pytest.mark.parametrize("options", [(), ("--no-split",)])
def test_a_long_line_is_translated_to_its_end(translated, options):
    result = translated("long_line.de.txt", *options)
    assert len(result.lines) == 3
    assert len(result.lines[1].split()) > 200
    assert "parc" in result.lines[1][-200:]


def test_lines_without_letters_pass_through(translated, awkward):
    result = translated("blank_lines.de.txt")
    sources = (awkward / "blank_lines.de.txt").read_text("utf-8").split("\n")[:-1]
    for source, line, segment in zip(sources, result.lines, result.segments, strict=True):
        has_letters = any(map(str.isalpha, source))
        assert (line != source, bool(segment["sentences"])) == (has_letters, has_letters)


def test_placeholders_survive_and_numbers_do_or_are_flagged(translated, awkward):
    result = translated("placeholders.de.txt")
    for row in json_lines(awkward / "placeholders.keep.jsonl"):
        line, flags = result.lines[row["line"] - 1], result.segments[row["line"] - 1]["flags"]
        for span in row["keep"]:
            if span[0].isdigit():
                assert re.sub(r"\D", "", span) in re.sub(r"\D", "", line) or "lost_number" in flags
            else:
                assert line.count(span) == row["keep"].count(span)


def test_quotes_emoji_and_decomposed_letters(translated):
    control = translated("plain_utf8.de.txt").lines[0]
    result = translated("quotes_emoji.de.txt")
    assert "<unk>" not in result.text
    for line, segment in zip(result.lines[:3], result.segments, strict=False):
        assert len(re.findall('["„“”«»]', line)) >= 2 or segment["flags"]
    assert result.lines[4].endswith(" 🐶❄️")
    assert "👨‍👩‍👧" in result.lines[5] and result.lines[5].endswith("👍🏽")
    assert result.lines[6:] == [control, "🎉🎉"]


def test_control_tokens_are_text(translated):
    result = translated("special_tokens.de.txt")
    tokens = re.compile(r"<\S+>|\w+_Latn")
    for line, segment in zip(result.lines, result.segments, strict=True):
        assert tokens.findall(line) == tokens.findall(segment["source"])
    assert len(result.lines[0].partition("</s>")[2].split()) > 3
    assert "garçon" in result.lines[3]


def test_only_line_feeds_end_a_line(translated):
    result = translated("line_separators.de.txt")
    assert len(result.lines) == len(result.segments) == 5


@pytest.mark.parametrize(
    ("name", "options", "guessed"),
    [
        ("crlf_bom.de.txt", (), False),
        ("utf16.de.txt", (), False),
        ("cp1252.de.txt", (), True),
        ("cp1252.de.txt", ("--encoding", "cp1252"), False),
    ],
)
def test_windows_files_give_the_clean_result(translated, name, options, guessed):
    control, result = translated("plain_utf8.de.txt"), translated(name, *options)
    assert len(control.segments) == 3
    assert (result.text, result.segments) == (control.text, control.segments)
    assert ("--encoding" in result.err) == guessed


@pytest.mark.parametrize("options", [(), ("--skip-rows", 1, "--delimiter", ";")])
def test_a_spreadsheet_with_a_title(translated, awkward, options):
    result = translated("semicolon.de.csv", "--column", "text", *options)
    before, after = (
        list(csv.reader(io.StringIO(text), delimiter=";"))
        for text in ((awkward / "semicolon.de.csv").read_text("utf-8"), result.text)
    )
    assert after[:2] == before[:2] and len(result.segments) == 7
    assert [row[::2] for row in after] == [row[::2] for row in before]
    assert [new != old for new, old in zip(after, before, strict=True)].count(True) == 6
    assert after[4][1].startswith("'=") and "\n" in after[7][1]


def test_a_broken_json_line_is_named(translated, tmp_path):
    result = translated("broken_line.de.jsonl", "--column", "text")
    assert result.code == 2 and "broken_line.de.jsonl, line 3" in result.err
    assert not (tmp_path / "out").exists()


def test_subtitles(translated, awkward):
    result = translated("subtitles.de.srt")
    before, after = (
        [cue.splitlines() for cue in text.strip().split("\n\n")]
        for text in ((awkward / "subtitles.de.srt").read_text("utf-8"), result.text)
    )
    assert [cue[:2] for cue in after] == [cue[:2] for cue in before] and len(after) == 6
    assert [len(segment["sentences"]) for segment in result.segments] == [1, 1, 2, 2, 0, 0]
    assert result.segments[1]["source"] == "Eine Frau mit einem roten Mantel steht im Regen."
    assert [line[:2] for line in after[2][2:]] == ["- ", "- "]
    assert after[3][2].startswith("<i>") and after[3][-1].endswith("</i>")
    assert after[4:] == before[4:]
