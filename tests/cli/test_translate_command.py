"""`pivotmt translate` and `translate`, as a user meets them."""

import io
import json
import sqlite3

import duckdb
import pytest

import pivotmt
from pivotmt import InputError, RunFailed, translate
from pivotmt.core.languages import resolve_language

LINES = "Ein Mann geht. Zwei Hunde spielen.\n\n12 345\nEin Mann geht.\n"
PAIR = ("--from", "de", "--to", "cs")


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.txt"
    path.write_text(LINES)
    return path


def test_output_details_and_summary(cli, tiny, source, tmp_path):
    out, details, summary = (tmp_path / name for name in ("out.txt", "d.jsonl", "s.json"))
    files = ("--out", out, "--details", details, "--summary", summary)
    result = cli("translate", source, *PAIR, "--model", tiny, "--strategy", "pivot:en", *files)
    assert (result.code, result.out) == (0, "")

    lines = out.read_text().split("\n")
    assert len(lines) == 5 and lines[1:3] == ["", "12 345"]
    segments = [json.loads(line) for line in details.read_text().splitlines()]
    assert [segment["translation"] for segment in segments] == lines[:4]
    assert set(segments[0]) == {"key", "source", "translation", "flags", "confidence", "sentences"}
    first, second = segments[0]["sentences"]
    assert (first["source"], second["source"]) == ("Ein Mann geht.", "Zwei Hunde spielen.")
    assert first["chosen"] == "eng_Latn" and first["translation"] == lines[3]
    assert set(first["candidates"][0]) == {"path", "via", "text", "score", "flags"}
    counts = json.loads(summary.read_text())["stages"]["generate"]
    assert (counts["computed"], counts["cached"]) == (4, 0)  # Two distinct sentences, two hops.


def test_a_file_stdin_and_text_give_the_same(cli, tiny, source, monkeypatch):
    options = (*PAIR, "--model", tiny, "--strategy", "direct")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(LINES.encode())))
    outputs = [cli("translate", *how, *options).out for how in ([source], ["-"], ["--text", LINES])]
    assert outputs[0] == outputs[1] == outputs[2] and outputs[0].count("\n") == 4
    in_python = translate(source, source="de", target="cs", model=tiny, strategy="direct")
    assert in_python.text == outputs[0]


def test_no_split_takes_lines_as_they_are(cli, tiny, source):
    result = cli("translate", source, *PAIR, "--model", tiny, "--no-split", "--json")
    assert len(json.loads(result.out)["segments"][0]["sentences"]) == 1


@pytest.mark.parametrize(
    ("target", "pivots", "views"),
    [
        ("cs", None, ["eng_Latn", "spa_Latn", "fra_Latn"]),
        ("fr", None, ["eng_Latn", "spa_Latn"]),
        ("cs", "direct,French,de", ["deu_Latn", "fra_Latn"]),
    ],
)
def test_pivots(target, pivots, views, tiny):
    options = {"model": tiny, "strategy": "maxens", "pivots": pivots}
    (segment,) = translate(text="Hallo", source="de", target=target, **options).segments
    assert [view.language for view in segment.sentences[0].views] == views


def test_strict_fails_after_writing(cli, tiny, source, tmp_path):
    out = tmp_path / "out.txt"
    result = cli("translate", source, *PAIR, "--model", tiny, "--strict", "--out", out)
    assert result.code == 1 and "--strict" in result.err
    assert out.read_text().count("\n") == 4


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (("--to", "Klingonish"), "Unknown language 'Klingonish'"),
        (("--to", "ko"), "does not know kor_Hang (Korean)"),
        (("--to", "German"), "both deu_Latn"),
        (("--pivots", "en,ja"), "does not know jpn_Jpan"),
        (("--strategy", "pivot:cs"), "is the source or the target"),
        (("--strategy", "maxent"), "Unknown strategy 'maxent'"),
        (("--preset", "heavy"), "Unknown preset 'heavy'"),
        (("--beam", "0"), "beam"),
        (("--beams", "2"), "--beams"),
        (("--device", "tpu"), "Unknown device 'tpu'"),
        (("--model", "./nowhere"), "There is no model folder"),
        (("--config", "nowhere.toml"), "Cannot read the config"),
    ],
)
def test_bad_settings_get_one_message(change, words, cli, tiny, source, tmp_path):
    out = tmp_path / "out.txt"
    out.write_text("precious")
    options = {"--from": "de", "--to": "cs", "--model": tiny, "--out": out} | dict([change])
    result = cli("translate", source, *(word for pair in options.items() for word in pair))
    assert result.code == 2 and words in result.err and result.err.count("Error") == 1
    assert out.read_text() == "precious"


def test_a_missing_file_is_named(cli, tiny):
    result = cli("translate", "nowhere.txt", *PAIR, "--model", tiny)
    assert result.code == 2 and "nowhere.txt" in result.err


@pytest.mark.parametrize("flag", ["--out", "--details", "--summary"])
def test_the_input_and_the_database_are_never_overwritten(flag, cli, tiny, source, tmp_path):
    for path in (source, tmp_path / "cache.duckdb"):
        result = cli("translate", source, *PAIR, "--model", tiny, flag, path)
        assert result.code == 2 and "would overwrite" in result.err
    assert source.read_text() == LINES


def test_a_model_that_cannot_be_downloaded(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.HfApi.model_info", lambda *_, **__: _unreachable())
    with pytest.raises(InputError, match=r"Cannot get the model 'some/model'.*give a folder"):
        translate(text="Hallo", source="de", target="fr", model="some/model")


def _unreachable():
    raise ConnectionError


def _cut_short(path):
    path.write_bytes(path.read_bytes()[:5000])


def _newer(path):
    with duckdb.connect(path) as connection:
        connection.execute("UPDATE schema_version SET version = 999")


def _foreign(path):
    path.unlink()
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE accounts (id INT)")


def _sqlite(path):
    path.unlink()
    sqlite3.connect(path).execute("CREATE TABLE accounts (id INT)").connection.close()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (_cut_short, "damaged"),
        (_sqlite, "not a DuckDB file"),
        (_newer, "newer pivotmt"),
        (_foreign, "another program"),
    ],
)
def test_an_unusable_database_is_left_untouched(spoil, words, cli, tiny, tmp_path):
    command = ("translate", "--text", "Hallo", *PAIR, "--model", tiny, "--strategy", "direct")
    assert cli(*command).code == 0
    spoil(database := tmp_path / "cache.duckdb")
    before, result = database.read_bytes(), cli(*command)
    assert result.code == 2 and words in result.err and "--db" in result.err
    assert database.read_bytes() == before


def test_language_codes(shared, tiny):
    for line in (shared / "awkward" / "language_codes.jsonl").read_text().splitlines():
        row = json.loads(line)
        if row["resolves_to"]:
            assert resolve_language(row["code"]) == row["resolves_to"]
        if row["outcome"].startswith("refuse"):
            with pytest.raises(InputError, match=row["code"] or "''"):
                translate(text="Hallo", source="de", target=row["code"], model=tiny)


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("deu_Latn", ["de", "deu", "German", "german", "DE-at"]),
        ("pbt_Arab", ["ps", "pus", "Pashto"]),
        ("arb_Arab", ["ar", "ara", "Arabic"]),
        ("zho_Hans", ["zh", "zho_simpl", "cmn_Hans", "Chinese"]),
        ("tgl_Latn", ["tl", "fil_Latn"]),
        ("est_Latn", ["et", "ekk_Latn"]),
    ],
)
def test_spellings_of_a_language(code, spellings):
    assert {resolve_language(spelling) for spelling in spellings} == {code}


def test_every_public_name_loads():
    assert all(callable(getattr(pivotmt, name)) for name in pivotmt.__all__)
    assert issubclass(RunFailed, pivotmt.PivotmtError)
