import numpy as np
import pytest

from pivotmt import RunFailed, score
from pivotmt.models.metrics.significance import bootstrap, holm, tail_p_value
from pivotmt.models.metrics.top_ngram import TopNgram
from pivotmt.pipeline import watchers


class Recorder(watchers.Watcher):
    def __init__(self):
        self.events, self.artifacts = [], {}

    def event(self, name, payload):
        self.events.append((name, payload))

    def artifact(self, key, markdown, description):
        self.artifacts[key] = markdown


@pytest.fixture
def recorder():
    token = watchers.terminal.set(recorder := Recorder())
    yield recorder
    watchers.terminal.reset(token)


@pytest.fixture
def nightly(write, sentences):
    """Scores a system that gets the lines `spoilt` of the `lines` wrong."""
    sources, references = sentences(61, seed=1), sentences(61)

    def run(spoilt=(), lines=range(60), **settings):
        return score(
            write("system", ["qqq" if n in spoilt else references[n] for n in lines]),
            reference=write("reference", [references[n] for n in lines]),
            source_file=write("source", [sources[n] for n in lines]),
            target="de",
            **{"experiment": "nightly", "metrics": "chrf,hallucination"} | settings,
        )

    return run


def test_a_significant_drop_emits_an_event(nightly, recorder):
    assert nightly().comparisons == []
    [comparison] = nightly(spoilt=range(20)).comparisons
    assert [drop.metric for drop in comparison.drops] == ["chrf", "hallucination"]
    assert comparison.worse_count == 20
    assert {segment.position for segment in comparison.worse} == set(range(20))
    [(name, payload)] = recorder.events
    assert name == "pivotmt.regression" and payload["drops"][0]["before"] == 100
    assert "worse" in recorder.artifacts["changes"] and "chrF" in recorder.artifacts["scores"]


def test_only_a_significant_drop_fails_the_run(nightly, recorder):
    nightly(spoilt=range(30))
    [better] = nightly(fail_on_regression=True).comparisons
    assert all(move.significant and not move.worse for move in better.movements)
    [slight] = nightly(spoilt=[3, 4], fail_on_regression=True).comparisons
    assert slight.worse_count == 2 and recorder.events == []
    with pytest.raises(RunFailed, match="chrf went from"):
        nightly(spoilt=range(30), fail_on_regression=True)


def test_segments_are_matched_by_their_text(nightly):
    nightly(spoilt=range(0, 60, 2))
    [comparison] = nightly(spoilt=range(0, 60, 2), lines=range(60, 1, -1)).comparisons
    assert comparison.changes == ["data: segments added: 1", "data: segments removed: 2"]
    assert comparison.movements == []


def test_experiments_are_kept_apart(nightly):
    nightly()
    assert nightly(spoilt=range(30), experiment="other").comparisons == []


def test_a_new_variant_of_a_metric_is_a_change_but_no_movement(nightly):
    nightly(spoilt=range(9))
    [comparison] = nightly(spoilt=range(9), hallucination_chrf="chrf3").comparisons
    assert comparison.changes[0].startswith("settings: hallucination was chrF2<20")
    assert comparison.movements == []


def test_a_drop_that_would_be_significant_alone_is_corrected(nightly):
    nightly(metrics="chrf", experiment="one")
    [alone] = nightly(range(6), metrics="chrf", experiment="one").comparisons
    nightly(metrics="chrf,chrf++,bleu")
    [among_three] = nightly(range(6), metrics="chrf,chrf++,bleu").comparisons
    assert alone.drops and not among_three.drops


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1, 1]


def test_a_clear_drop_survives_a_thousand_comparisons():
    metric = TopNgram.__new__(TopNgram)
    before, after = (metric.table([[2 * (n < bad), 0] for n in range(200)]) for bad in (0, 50))
    p_value = tail_p_value(*bootstrap(metric, [before, after]))
    assert holm([p_value, *np.ones(999)])[0] < 0.05
