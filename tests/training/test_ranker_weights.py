"""`train ranker`, and the file that it writes."""

import json

import numpy as np
import pytest
from tiny_training import toy_pairs, write_corpus

from pivotmt import InputError, evaluate, train, translate
from pivotmt.core.score_weights import RankerFile, read_ranker_file
from pivotmt.training.coefficients import cross_validated_choices, fit_coefficients


def test_the_fit_ignores_how_hard_each_sentence_is():
    random = np.random.default_rng(0)
    features = [random.normal(size=(4, 2)) + random.normal() * 9 for _ in range(30)]
    qualities = [own @ [2, -1] + random.normal() * 50 for own in features]
    assert fit_coefficients(features, qualities) == pytest.approx([2, -1])
    assert cross_validated_choices(features, qualities) == [own.argmax() for own in qualities]


@pytest.fixture(scope="module")
def judged(mini, shared, tmp_path_factory):
    """The keywords of a run whose rows are cached, and its sentences."""
    lines = (shared / "data/multi30k/val.deu_Latn").read_text(encoding="utf-8").splitlines()[:40]
    database = tmp_path_factory.mktemp("ranker") / "cache.duckdb"
    keywords = {"source": "de", "target": "cs", "model": mini, "precision": "fp32", "db": database}
    keywords |= {"preprocess": False, "tracking": False}
    segments = translate(text=lines, split=False, **keywords).segments
    return keywords, [segment.sentences[0] for segment in segments]


def test_weights_are_learnt_from_the_cache_and_change_the_choice(judged, tmp_path, caplog):
    keywords, sentences = judged
    longest = [
        max((one.text for one in sentence.candidates if one.score is not None), key=len)
        for sentence in sentences
    ]
    sources = [sentence.source for sentence in sentences]
    corpus = write_corpus(tmp_path / "dev", list(zip(sources, longest, strict=True)))
    result = train("ranker", train=corpus, out=tmp_path / "weights", **keywords)
    assert result.summary["hops"]["new"] == result.summary["stages"]["rank"]["computed"] == 0
    assert result.card == json.loads(result.folder.read_text())
    assert result.card["learnt"] and result.card["weights"]["length"] > 0

    def hits(texts):
        return sum(text == wanted for text, wanted in zip(texts, longest, strict=True))

    keywords = keywords | {"split": False, "ranker": str(result.folder)}
    assert hits(translate(text=sources, **keywords).texts) > hits(s.translation for s in sentences)
    result.folder.write_text(json.dumps(result.card | {"weights": {"forward": -9, "length": 5}}))
    assert all(0 < one.confidence < 1 for one in translate(text=sources, **keywords).segments)
    (best,) = translate(text=sources[0], strategy="best", **keywords).segments
    assert all(one.score is not None for one in best.sentences[0].candidates)
    assert not caplog.text
    translate(text=sources[0], **keywords | {"target": "fr"})
    assert "was fitted to deu_Latn:ces_Latn, not deu_Latn:fra_Latn" in caplog.text


def test_without_a_gain_the_file_holds_the_default_weights(judged, tmp_path, cli, flags):
    keywords, sentences = judged
    pairs = [(sentence.source, sentence.translation) for sentence in sentences]
    corpus, file = write_corpus(tmp_path / "dev", pairs), tmp_path / "weights.json"
    shared = {key: keywords[key] for key in ("model", "precision", "db")}
    done = cli(
        "train", "ranker", "--from=de", "--to=cs", *flags(shared | {"train": corpus, "out": file})
    )
    assert done.code == 0 and "no gain" in done.out
    assert not json.loads(file.read_text())["learnt"]
    run = {"corpus": corpus, "directions": "de:cs", "metrics": "chrf", "ranker": str(file)}
    assert evaluate(**run, **shared).scores[0].score == pytest.approx(100)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_an_editor_saved_it(encoding, tmp_path):
    names = dict.fromkeys(["source", "target", "model", "model_fingerprint", "effort"], "Řeč")
    file = RankerFile(**names, weights={"length": 0.5}, learnt=True, cross_validation={})
    (tmp_path / "weights.json").write_text(file.model_dump_json(indent=2), encoding, newline="\r\n")
    assert read_ranker_file(tmp_path / "weights.json") == file


def test_bad_input_is_refused(tiny, tmp_path):
    keywords = {"source": "de", "target": "cs", "model": tiny}
    few = write_corpus(tmp_path / "few", toy_pairs()[:5] * 9)
    with pytest.raises(InputError, match="only 5 different sentences"):
        train("ranker", train=few, out=tmp_path / "weights.json", **keywords)
    with pytest.raises(InputError, match="would overwrite an input"):
        train("ranker", train=few, out=tmp_path / "few.deu_Latn", **keywords)
    with pytest.raises(InputError, match="Cannot read the ranker"):
        translate(text="rot", ranker=str(tmp_path / "weights.json"), **keywords)
    (tmp_path / "weights.json").write_text('{"weights": {"luck": 1}}')
    with pytest.raises(InputError, match="not written by `pivotmt train ranker`"):
        translate(text="rot", ranker=str(tmp_path / "weights.json"), **keywords)
