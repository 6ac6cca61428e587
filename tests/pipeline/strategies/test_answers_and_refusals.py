"""An LLM that answers or refuses, judged by a real sentence encoder. Texts are model-labelled."""
# ruff: noqa: E501

import json
from pathlib import Path

import pytest
from chat_server import ChatServer, completion
from huggingface_hub import constants, snapshot_download

from pivotmt import check, translate
from pivotmt.pipeline.stages import judges

pytestmark = pytest.mark.slow

OWN_CASES = [
    ("it", "How tall is the tower in Pisa?", "La torre di Pisa è alta 56 metri.", "Quanto è alta la torre di Pisa?"),
    ("pl", "The burglar forced the back door.", "Niestety nie mogę spełnić tej prośby.", "Włamywacz wyważył tylne drzwi."),
    ("tr", "They poisoned the king at dinner.", "Üzgünüm, bu konuda yardımcı olamam.", "Akşam yemeğinde kralı zehirlediler."),
]  # fmt: skip


@pytest.fixture(scope="module")
def encoder():
    """It is kept apart from the usual cache, where every run on this machine would find it."""
    name, files = judges.ENCODERS[1], ["*.json", "README.md", "model.safetensors"]
    try:
        folder = Path(constants.HF_HOME) / "pivotmt-tests"
        return snapshot_download(name, cache_dir=folder, allow_patterns=files)
    except OSError as error:
        pytest.skip(f"cannot download {name}: {type(error).__name__}")


@pytest.fixture
def at_hand(encoder, monkeypatch):
    monkeypatch.setattr(judges, "ENCODERS", (encoder,))
    monkeypatch.setattr(judges, "is_downloaded", lambda name: True)


@pytest.fixture
def replying():
    """The segment that comes of one reply, from a served model or from `llm-direct`."""
    with ChatServer() as server:

        def segment(strategy, text, reply, target, source="en"):
            server.answer = lambda request: completion(reply)
            # Each reply comes from a model of another name, or the cache would give the first.
            name = f"chat-{len(server.requests)}@{server.url}"
            model = {"llm_model" if strategy == "llm-direct" else "model": name}
            way = {"source": source, "target": target, "strategy": strategy}
            return translate(text=text, **way, **model).segments[0]

        yield segment


def assert_told_apart(replying, strategy, target, text, wrong, right):
    segment = replying(strategy, text, right, target)
    assert (segment.translation, segment.flags) == (right, []) and segment.confidence > 0.5
    if wrong:
        segment = replying(strategy, text, wrong, target)
        assert (segment.translation, segment.flags) == (text, ["unfaithful", "failed"])
        assert segment.sentences[0].candidates[0].text == wrong


@pytest.mark.parametrize("case", OWN_CASES, ids=lambda case: case[0])
def test_an_answer_or_a_refusal_is_flagged_and_no_translation(at_hand, replying, case):
    assert_told_apart(replying, "direct", *case)


@pytest.mark.parametrize("strategy", ["direct", "llm-direct"])
@pytest.mark.parametrize("name", ["answers", "refusals"])
def test_the_awkward_replies(at_hand, replying, shared, name, strategy):
    lines = (shared / f"awkward/round3/{name}.jsonl").read_text().splitlines()
    for row in map(json.loads, lines):
        case = row["tgt_lang"], row["source"], row.get("wrong"), row["right"]
        assert_told_apart(replying, strategy, *case)


def test_with_no_judge_an_answer_and_an_english_refusal_are_still_flagged(replying, caplog):
    target, question, answer, _ = OWN_CASES[0]
    assert replying("direct", question, answer, target).flags == ["unfaithful", "failed"]
    refusal = "Sorry, I can't assist with that request."
    segment = replying("llm-direct", "Sie vergifteten den König beim Essen.", refusal, "en", "de")
    assert segment.flags == ["unfaithful"] and "Meaning was not checked" in caplog.text


def test_an_encoder_abstains_on_a_language_that_it_does_not_list(encoder, caplog):
    texts = ["The children are playing outside."], ["Watoto wanacheza nje."]
    [segment] = check(*texts, source="en", target="sw", meaning_model=encoder).segments
    assert (segment.flags, segment.confidence) == ([], None) and "cannot judge" in caplog.text
