import json

import pytest
from chat_server import ChatServer, completion

from pivotmt import Translator
from pivotmt.core.records import Entry
from pivotmt.memory.file import add_to_memory


def french(translation, region=""):
    return Entry("deu_Latn", "fra_Latn", "Ein Auto.", translation, region=region)


@pytest.mark.parametrize("name", ["memory.csv", "memory.tmx"])
def test_each_region_gets_its_own_wording(name, run, inbox, tmp_path):
    (inbox / "a.txt").write_text("Ein Auto.\n")

    def written(target, out):
        run(tmp_path / out / "{lang}", target=target, memory=tmp_path / name)
        return [(tmp_path / out / one / "a.txt").read_text().strip() for one in target.split(",")]

    add_to_memory(tmp_path / name, [french("Un char.", "CA")])
    plain, france, canada = written("fr,fr-FR,fr-CA", "first")
    assert canada == "Un char." and plain == france != canada
    add_to_memory(tmp_path / name, [french("Une voiture.")])
    assert written("fr-FR,fr-CA", "second") == ["Une voiture.", "Un char."]


def test_a_memory_of_one_region_serves_the_plain_language(quick, memory_of):
    memory = memory_of(("de-DE", "en-GB", "Ein Auto.", "A motor car."))
    add_to_memory(memory, [Entry("deu_Latn", "eng_Latn", "Ja", "Yes")])
    assert quick(text=["Ein Auto.", "Ja"], memory=memory).texts == ["A motor car.", "Yes"]


def test_a_model_says_that_it_has_one_french(quick, caplog):
    quick(text="Ein Auto.", target="fr-FR")
    assert "has one French" not in caplog.text
    quick(text="Ein Auto.", target="fr-CA")
    assert "has one French" in caplog.text and "Canada" in caplog.text


@pytest.mark.parametrize("strategy", ["llm-direct", "direct"])
def test_an_llm_is_asked_anew_for_each_region(strategy, shared):
    case = json.loads((shared / "awkward/round3/regions.jsonl").read_text().splitlines()[0])
    with ChatServer() as server:
        server.answer = lambda _: completion("O autocarro para ao lado da estação.")
        model = {"llm_model" if strategy == "llm-direct" else "model": f"chat@{server.url}"}
        with Translator(strategy=strategy, **model) as translator:
            for target, names in case["targets"].items():
                translator.translate(case["text"], source="en", target=target)
                [request] = server.take_requests()
                assert any(name in request.prompt for name in names)
