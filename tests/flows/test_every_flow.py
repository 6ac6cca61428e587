"""Each command, with tracking on, is a flow run whose parameters hold no text."""

import json

import pytest
from tiny_training import toy_pairs, write_corpus

from pivotmt import InputError, check, combine, evaluate, score, select, sync, train, translate
from pivotmt.evaluation.precision import compare_precisions
from pivotmt.flows.start import FLOWS, with_tracking

pytestmark = pytest.mark.slow
SECRET = "Schnabeltier"


@pytest.fixture
def commands(tiny, corpus, write, tmp_path):
    model = {"model": tiny, "beam": 1}
    way = {"source": "de", "target": "cs"}
    exact = model | {"precision": "fp32"}
    pairs = toy_pairs()
    taught = way | {"train": write_corpus(tmp_path / "train", pairs[:12]), "out": tmp_path / "out"}
    fitted = taught | {"out": tmp_path / "weights.json", "pivots": "en", **exact}
    fitted["train"] = write_corpus(tmp_path / "dev", pairs[:24])
    taught |= {"valid": write_corpus(tmp_path / "valid", pairs[12:14]), **exact}
    german = write("german.txt", [source for source, _ in pairs[14:18]])
    return {
        "translate": lambda: translate(text=SECRET, strategy="direct", **way, **exact),
        "sync": lambda: sync(
            german, out=tmp_path / "czech.txt", lock=tmp_path / "lock", pivots="en", **way, **exact
        ),
        "combine": lambda: combine([SECRET], [["a"], ["b"]], strategy="mbr", **way),
        "check": lambda: check([SECRET], ["ptakopysk"], meaning_model="none", **way),
        "evaluate": lambda: evaluate(
            corpus=corpus, directions="de:cs", strategies="direct", metrics="chrf", **exact
        ),
        "score": lambda: score({"mine": [SECRET]}, reference=[SECRET], target="de", metrics="chrf"),
        "select": lambda: select(corpus=corpus, pool="en,fr", **way, **exact),
        "compare_precisions": lambda: with_tracking(compare_precisions)(
            german, "de", "cs", segments=1, strategy="direct", **model
        ),
        "train": lambda: train("direct", max_steps=1, **taught),
        "ranker": lambda: train("ranker", **fitted),
        "distil": lambda: train("distil", text=german, max_steps=1, pivots="en", **taught),
    }


def newest(server, flow):
    named = {"name": {"any_": [FLOWS.load(flow).name]}}
    unscheduled = {"deployment_id": {"is_null_": True}}
    return server.find("flow_runs", flows=named, flow_runs=unscheduled, sort="START_TIME_DESC")[0]


@pytest.mark.parametrize("flow", list(FLOWS.entries))
def test_it_completes(tracked, commands, flow):
    before = {run["id"] for run in tracked.find("flow_runs")}
    assert commands[flow]()
    run = tracked.ended(newest(tracked, flow))
    assert run["id"] not in before and run["state_type"] == "COMPLETED"
    assert SECRET not in json.dumps(run)


def test_a_refusal_fails_the_flow_run(tracked, tiny):
    with pytest.raises(InputError, match="does not know"):
        translate(text=SECRET, source="de", target="ko", model=tiny)
    assert tracked.ended(newest(tracked, "translate"))["state_type"] == "FAILED"
