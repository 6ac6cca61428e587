"""Several targets, a detected source, and Python's lists and columns."""

import io
import json
import sys

import faults
import numpy
import pandas
import pyarrow
import pytest

from pivotmt import InputError, combine
from pivotmt.engine import loading
from pivotmt.models import loaded

GERMAN = "Der kleine Hund läuft jeden Morgen mit seinem Besitzer durch den Park.\n"
FRENCH = "Le petit chien court chaque matin dans le parc avec son propriétaire.\n"


def test_three_targets_load_the_model_once_and_compute_no_hop_twice(
    quick, inbox, tmp_path, monkeypatch
):
    loads, hops = [], []
    load = loading.load_model

    def compute(stage, recipe, inputs, runtime):
        if stage == "generate":
            hops.extend((*item["views"][0], item["target"]) for item in inputs)
        return faults.run_task(stage, recipe, inputs, runtime)

    loaded.unload_all()
    monkeypatch.setattr(loading, "load_model", lambda *how: loads.append(how) or load(*how))
    faults.intercept(monkeypatch, compute)
    result = quick(inbox, target="en, fr,ces", out=tmp_path / "{lang}", strategy="auto")
    assert len(loads) == 1
    assert ("deu_Latn", "Ein Hund.", "spa_Latn") in hops and len(hops) == len(set(hops))
    for typed in ("en", "fr", "ces"):
        alone = quick(inbox / "a.txt", target=typed, strategy="auto")
        assert (tmp_path / typed / "a.txt").read_text() == alone.text
        assert alone.summary["stages"]["generate"]["computed"] == 0
    targets = [entry["target"] for entry in result.summary["files"]]
    assert targets == ["eng_Latn", "fra_Latn", "ces_Latn"]


def test_a_second_language_never_replaces_the_first(run, tmp_path):
    run()
    english = (tmp_path / "out" / "a.txt").read_text()
    for overwrite in (False, True):
        assert "{lang}" in run(target="fr", overwrite=overwrite)["a.txt"]
    assert (tmp_path / "out" / "a.txt").read_text() == english
    with pytest.raises(InputError, match="Several targets"):
        run(target="en,fr")


def test_targets_inside_the_input_folder_are_not_translated_again(run, inbox):
    run(out=inbox / "{lang}", target="en,fr")
    assert run(out=inbox / "{lang}", target="en,fr") == {"a.txt": "up to date"}


def test_each_target_has_its_own_result(quick, cli, tiny, tmp_path, monkeypatch):
    result = quick(text=["Ja", "Nein"], target=["en", "fr"])
    french = quick(text=["Ja", "Nein"], target="fr").texts
    assert result.targets["fr"].texts == french
    with pytest.raises(InputError, match="targets"):
        _ = result.texts
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Ja\nNein\n")))
    options = ["--from", "de", "--to", "en,fr", "--model", tiny, "--strategy", "direct"]
    options += ["--beam", 1, "--precision", "fp32"]
    details = tmp_path / "details.jsonl"
    cli("translate", "-", "--out", tmp_path / "{lang}.txt", "--details", details, *options)
    assert (tmp_path / "fr.txt").read_text().splitlines() == french
    rows = map(json.loads, details.read_text().splitlines())
    assert [row["target"][:3] + row["key"] for row in rows] == ["eng1", "eng2", "fra1", "fra2"]
    assert cli("translate", "--text", "Ja", *options).out.splitlines()[1] == f"fr\t{french[0]}"


def test_each_files_language_is_detected(quick, run, inbox, tmp_path):
    texts = {
        "a.txt": GERMAN,
        "b.txt": FRENCH,
        "en.txt": "The little dog runs through the park with its owner every morning.\n",
        "ko.txt": "작은 개가 매일 아침 주인과 함께 공원을 달립니다.\n",
        "none.txt": "42\n",
    }
    for name, text in texts.items():
        (inbox / name).write_text(text)
    statuses = run(source="auto")
    assert "already" in statuses["en.txt"] and "unclear" in statuses["none.txt"]
    assert "does not know kor_Hang" in statuses["ko.txt"]
    for name, source in [("a.txt", "de"), ("b.txt", "fr")]:
        named = quick(text=texts[name], source=source).text
        assert (tmp_path / "out" / name).read_text() == named + "\n"
        assert quick(text=texts[name], source="auto").text == named


def test_only_a_plainly_wrong_source_draws_a_warning(quick, caplog):
    for text in (GERMAN, "Café crème", GERMAN * 3 + FRENCH):
        quick(text=text, dry_run=True)
    assert "--from" not in caplog.text
    quick(text=FRENCH, dry_run=True)
    assert "seems to be in French" in caplog.text


ITEMS = ["Ein Hund.\nEine Katze.", "", None, "  ", "42", "Ja\u2028Nein\r\n", "Ein Hund."]


@pytest.mark.parametrize(
    "column",
    [list, iter, pandas.Series, pyarrow.array, lambda items: numpy.array(items, dtype=object)],
)
def test_a_column_gives_one_result_per_item(column, quick):
    texts = quick(text=column(ITEMS)).texts
    assert len(texts) == len(ITEMS) and texts[1:5] == ["", "", "  ", "42"]
    assert texts[0].split("\n")[0] == texts[-1] != ITEMS[-1]


def test_an_empty_list_gives_an_empty_one(quick):
    assert quick(text=[]).texts == []


def test_combine_takes_lists_and_columns(tmp_path):
    (tmp_path / "c.txt").write_text("A dog runs.\n\nA cat.\n")
    frame = pandas.DataFrame({"a": ["A dog.", None, "A\ncat."], "b": ["A dog runs.", None, None]})
    sources, languages = ["Ein Hund läuft.", None, "Eine\nKatze."], {"source": "de", "target": "en"}
    result = combine(sources, [frame.a, pyarrow.array(frame.b), tmp_path / "c.txt"], **languages)
    assert result.texts[:2] == ["A dog runs.", ""] and len(result.texts) == 3
    [sentence] = combine(sources, frame, **languages).segments[0].sentences
    assert {candidate.path for candidate in sentence.candidates} == {"a", "b"}
    with pytest.raises(InputError, match="system 1 has 1 lines"):
        combine(sources, [["A dog."]], **languages)


WRONG = [float("nan"), 5, b"Ja", {"a": "Ja"}, [["Ja"]], pandas.DataFrame({"a": ["Ja"]}), object()]


@pytest.mark.parametrize("name", ["input", "text", "source", "target", "out", "details", "summary"])
def test_a_wrong_type_is_an_input_error(name, quick):
    for value in WRONG + [None] * (name in ("input", "text", "source", "target")):
        with pytest.raises(InputError):
            quick(**{"text": None if name == "input" else "Ja"} | {name: value})


@pytest.mark.parametrize("name", ["input", "candidates", "source", "target", "reference", "out"])
def test_a_wrong_type_in_combine_is_an_input_error(name):
    for value in [float("nan"), 5, b"Ja", object(), [object()]]:
        arguments = {"input": ["Ja"], "candidates": [["Yes"]], "source": "de", "target": "en"}
        with pytest.raises(InputError):
            combine(**arguments | {name: value})
