"""The second round of awkward reference files, through a trained model."""

import json

import pytest

from pivotmt import translate
from pivotmt.text.sentences import split_sentences


@pytest.fixture
def awkward(shared):
    return shared / "awkward" / "round2"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return tmp_path_factory.mktemp("wording") / "cache.duckdb"


@pytest.fixture
def translated(awkward, mini, database, tmp_path):
    """The output's lines, and the segments' details."""

    def run(name, **settings):
        out, details = tmp_path / "out", tmp_path / "details"
        settings |= {"model": mini, "strategy": "direct", "precision": "fp32", "db": database}
        translate(awkward / name, source="de", target="en", out=out, details=details, **settings)
        return out.read_text(encoding="utf-8").splitlines(), rows(details)

    return run


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_capitals(translated):
    lines, _ = translated("all_caps.de.txt")
    assert lines[1::2] == [line.upper() for line in lines[::2]]


def test_wrapped_paragraphs(translated):
    lines, segments = translated("wrapped.de.txt", unwrap=True)
    assert [s["source"][-1] for row in segments for s in row["sentences"]] == ["."] * 3
    assert max(map(len, lines)) <= 57


def test_lists(translated):
    lines, _ = translated("lists.de.txt")
    assert [line.split()[0] for line in lines] == ["1.", "2.", "3)", "a)", "(b)", "2.1", "-"]


def test_a_sentence_across_cues(translated):
    lines, segments = translated("across_cues.de.srt")
    assert len(segments) == 2
    assert all(lines[2::4])
    assert " ".join(lines[2:7:4]) == segments[0]["translation"]


def test_speakers(translated):
    lines, _ = translated("speakers.de.srt")
    names = [line.partition(": ")[0] for line in lines if ": " in line]
    assert names == ["MANN 1", "MANN 2", "ANNA", "DR. WOLF", "LENA", "PAUL"]


def test_word_times(translated):
    _, (timed, bare) = translated("word_times.de.vtt")
    assert timed["translation"] == bare["translation"]


def test_direction_marks(translated):
    lines, segments = translated("direction_marks.de.srt")
    assert not any(row["flags"] for row in segments)
    assert sum(line.startswith("- ") for line in lines) == 2


def test_doubled_times(translated):
    assert sum("-->" in line for line in translated("doubled_times.de.vtt")[0]) == 3


def test_colon_variables(translated, awkward):
    _, segments = translated("colon_variables.de.jsonl")
    for row, segment in zip(rows(awkward / "colon_variables.de.jsonl"), segments, strict=True):
        assert all(segment["translation"].count(span) == 1 for span in row["keep"])


def test_sentence_ends(awkward):
    for row in rows(awkward / "sentence_ends.jsonl"):
        assert [s.strip() for s in split_sentences(row["text"], row["src_lang"])] == row[
            "sentences"
        ]
    thai = (awkward / "thai_paragraph.th.txt").read_text(encoding="utf-8").strip()
    assert len(split_sentences(thai, "tha_Thai")) > 2


def test_a_long_cue_without_spaces(awkward, opened, rewritten):
    [row] = rows(awkward / "long_cue.jsonl")
    document = opened("a.srt", f"1\n00:00:01,000 --> 00:00:03,000\n{row['source']}\n")
    lines = rewritten(document, lambda _: row["translation"]).splitlines()[2:]
    assert "".join(lines) == row["translation"]
    assert max(map(len, lines)) <= 42
