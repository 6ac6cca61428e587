"""What a run makes of `--memory` and `--min-confidence`."""

import pytest
from chat_server import ChatServer

from pivotmt import InputError, RunFailed


def computed(result):
    return sum(stage["computed"] for stage in result.summary["stages"].values())


def test_a_hit_stands_as_it_is_and_reaches_no_model(quick, memory_of):
    memory = memory_of(
        ("de", "en", "Hallo {name}!", "Hi, {name}!"),
        ("German", "eng_Latn", "Ein Hund bellt. Er ist müde.", "A dog barks. He’s tired."),
        ("de", "fr", "Speichern", "Enregistrer"),
        ("de", "en", "Speichern", "Store"),
        ("de", "en", "Speichern", "Save"),
    )
    texts = ["  Speichern ", "Er ist  mu\u0308de. Hallo {name}!"]
    result = quick(text=texts, memory=memory, strategy="auto", min_confidence=0.9, strict=True)
    assert result.texts == ["  Save ", "He’s tired. Hi, {name}!"]
    assert [one.chosen for each in result.segments for one in each.sentences] == ["memory"] * 3
    assert computed(result) == 0


def test_a_translation_into_a_pivot_replaces_the_first_hop(quick, memory_of):
    options = {"text": ["Ein Hund.", "Eine Katze."], "target": "cs", "strategy": "pivot:en"}
    before = quick(**options)
    after = quick(**options, memory=memory_of(("de", "en", "Ein Hund.", "A dog.")))
    assert after.segments[0].sentences[0].candidates[0].via == "A dog."
    assert after.texts == [quick(text="A dog.", source="en", target="cs").text, before.texts[1]]
    assert computed(after) == 1


@pytest.mark.parametrize("strategy", ["auto", "best"])
def test_no_stage_makes_a_hop_that_a_person_has_made(strategy, quick, memory_of):
    memory = memory_of(("de", "en", "Ein Hund.", "A dog."))
    quick(text="Ein Hund.", target="cs", strategy=strategy, pivots="en", memory=memory)
    assert computed(quick(text="Ein Hund.", target="en")) == 1


def test_an_llm_is_shown_the_nearest_entries(quick, memory_of):
    memory = memory_of(
        ("de", "en", "Ein Hund läuft im Park.", "A hound runs in the park."),
        ("de", "en", "Zahlung fehlgeschlagen", "Payment failed"),
        ("de", "fr", "Ein Hund läuft im Wald.", "Un chien court dans la forêt."),
    )
    with ChatServer() as server:
        options = {"llm_model": "chat", "llm_url": server.url, "strategy": "llm-direct"}
        for used in (None, memory):
            quick(text=["Ein Hund läuft im Wald.", "Xylophon"], memory=used, **options)
    *plain, helped = (request.prompt for request in server.requests)
    assert len(plain) == 2
    assert "A hound runs" in helped and "Payment" not in helped and "chien" not in helped


def test_low_confidence_is_flagged_and_reaches_strict(quick):
    options = {"text": "Ein Hund.", "strategy": "auto", "pivots": "fr"}
    [segment] = quick(**options).segments
    assert "low_confidence" not in segment.flags
    assert (
        "low_confidence" not in quick(**options, min_confidence=segment.confidence).summary["flags"]
    )
    with pytest.raises(RunFailed, match="low_confidence"):
        quick(**options, min_confidence=segment.confidence + 0.01, strict=True)


def test_the_memory_is_neither_translated_nor_overwritten(quick, run, inbox, memory_of):
    memory = memory_of().rename(inbox / "memory.csv")
    assert "--memory" in run(memory=memory)["memory.csv"]
    with pytest.raises(InputError, match="overwrite"):
        quick(text="Ja", out=memory, memory=memory)
