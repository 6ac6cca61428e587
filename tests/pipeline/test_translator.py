"""The public `Translator`, as a program holds it."""

import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import faults
import processes
import pytest

import pivotmt
from pivotmt import InputError, Translator, translate
from pivotmt.storage.database import Database

LINES = ["Ein Hund.", "Eine Katze läuft.", "Ein Pferd. Ein Haus."]
GERMAN_TO_FRENCH = {"source": "de", "target": "fr"}
OWN = """
class Longest:
    def score(self, sources, candidates, source_language, target_language):
        return [len(text) for text in candidates]

    def translate(self, sources, candidates, source_language, target_language):
        return [f"{target_language} {len(pool)}" for pool in candidates]
"""


@pytest.fixture
def settings(tiny):
    return {"model": tiny, "precision": "fp32", "beam": 1, "strategy": "direct"}


def computed(result):
    return sum(stage["computed"] for stage in result.summary["stages"].values())


def test_it_gives_what_translate_gives_and_counts_each_call_alone(settings, tmp_path):
    with Translator(**settings) as translator:
        first = translator.translate(LINES, **GERMAN_TO_FRENCH)
        second = translator.translate(LINES, **GERMAN_TO_FRENCH)
    plain = translate(text=LINES, db=tmp_path / "other.duckdb", **GERMAN_TO_FRENCH, **settings)
    assert first.texts == second.texts == plain.texts and len(first.segments) == 3
    assert (computed(first), computed(second)) == (4, 0)


def test_a_cached_call_opens_the_database_once(settings, monkeypatch):
    translator = Translator(**settings | {"strategy": "auto", "pivots": "en,es"})
    translator.translate(LINES[0], **GERMAN_TO_FRENCH)
    attached, opened = Database._attached, []
    monkeypatch.setattr(Database, "_attached", lambda *given: opened.append(1) or attached(*given))
    translator.translate(LINES[0], **GERMAN_TO_FRENCH)
    assert len(opened) == 1


def test_another_process_can_write_while_the_model_works(settings, tmp_path, monkeypatch):
    def open_elsewhere(*chunk):
        program = f"import duckdb; duckdb.connect({str(tmp_path / 'cache.duckdb')!r}).close()"
        codes.append(processes.run(program=["-c", program]).returncode)
        return faults.run_task(*chunk)

    codes = []
    faults.intercept(monkeypatch, open_elsewhere)
    Translator(**settings).translate(LINES, **GERMAN_TO_FRENCH)
    assert codes == [0, 0]  # The translation, and the calibration.


def test_threads_share_it(settings, sentences, tmp_path):
    lines, translator = sentences(12), Translator(**settings)
    with ThreadPoolExecutor(4) as pool:
        texts = list(
            pool.map(lambda one: translator.translate(one, **GERMAN_TO_FRENCH).text, lines)
        )
    alone = Translator(db=tmp_path / "other.duckdb", **settings)
    assert texts == alone.translate(lines, **GERMAN_TO_FRENCH).texts


def test_a_changed_memory_is_read_again(settings, write):
    header = "source_language,target_language,source,translation"
    memory = write("memory.csv", [header, "de,fr,Ein Hund.,Un chien."])
    translator = Translator(memory=memory, **settings)
    assert translator.translate("Ein Hund.", **GERMAN_TO_FRENCH).text == "Un chien."
    write("memory.csv", [header, "de,fr,Ein Hund.,Un petit chien."])
    assert translator.translate("Ein Hund.", **GERMAN_TO_FRENCH).text == "Un petit chien."


def test_no_setting_is_ignored_in_silence(settings, caplog):
    with pytest.raises(InputError, match="beem"):
        Translator(beem=2, **settings)
    Translator(column="text", top_k=2, **settings).translate("Ein Hund.", **GERMAN_TO_FRENCH)
    assert "--column" in caplog.text and "--top-k" in caplog.text


@pytest.mark.parametrize("as_object", [False, True])
def test_a_users_own_ranker_and_strategy(settings, write, as_object):
    exec(OWN, names := {})
    own = names["Longest"]() if as_object else f"{write('own.py', [OWN])}:Longest"
    settings |= {"pivots": "en,es", "guards": "flag", "candidates": "direct,pivots"}
    ranked = Translator(**settings | {"strategy": "best", "ranker": own})
    [sentence] = ranked.translate("Ein Hund.", **GERMAN_TO_FRENCH).segments[0].sentences
    assert len(sentence.translation) == max(
        len(candidate.text) for candidate in sentence.candidates
    )
    result = Translator(**settings | {"strategy": own}).translate("Ein Hund.", **GERMAN_TO_FRENCH)
    assert result.text == f"fra_Latn {len(sentence.candidates)}"


def test_dataset_map_finds_its_own_cache(settings):
    from datasets import Dataset

    def mapped(translator):
        def add(rows):
            french = translator.translate(rows["text"], source="de", target="fr").texts
            again = pivotmt.translate(text=rows["text"], source="de", target="fr", **settings)
            return {"french": french, "again": again.texts}

        return Dataset.from_dict({"text": LINES}).map(add, batched=True)

    translator = Translator(**settings)
    first, second = mapped(translator), mapped(translator)
    assert first._fingerprint == second._fingerprint and first["french"] == first["again"]
    assert pickle.loads(pickle.dumps(translator)).settings == translator.settings


def test_the_way_to_the_beam_search_is_short_and_never_turns_back(tiny, cli, write, monkeypatch):
    from pivotmt.engine import search

    def note_the_way(*given):
        files = [Path(frame.filename).resolve() for frame in reversed(inspect.stack(0))]
        ways.append([file.relative_to(root) for file in files if file.is_relative_to(root)])
        return hypothesis(*given)

    root, ways, hypothesis = Path(pivotmt.__file__).resolve().parent, [], search.Hypothesis
    monkeypatch.setattr(search, "Hypothesis", note_the_way)
    file = write("a.txt", LINES[:1])
    cli("translate", file, "--from", "de", "--to", "fr", "--model", tiny, "--strategy", "direct")
    names = [file.as_posix() for file in ways[0]]
    way = names[names.index("cli/translate.py") : names.index("engine/search.py") + 1]
    folders = [folder for folder, _ in groupby(name.split("/")[0] for name in way)]
    assert folders == ["cli", "flows", "files", "pipeline", "models", "engine"]
    assert len(way) <= 20, way
