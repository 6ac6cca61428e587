import csv
import io
import json

import pytest
import sacrebleu
import sentencepiece
from sacrebleu.significance import PairedTest
from sacrebleu.tokenizers import tokenizer_spm

from pivotmt import InputError, score
from pivotmt.formats import read_lines

FIELDS = "system model direction metric score ci_low ci_high p_value best signature"


@pytest.fixture
def one_score(write):
    def run(metric, outputs, references, target="de", sources=None, **settings):
        [result] = score(
            write("output", outputs),
            reference=write("reference", references),
            source_file=sources and write("source", sources),
            target=target,
            metrics=metric,
            **settings,
        ).scores
        return result

    return run


@pytest.mark.parametrize("pair", ["cs-uk", "de-fr"])
def test_every_official_wmt22_score_is_reproduced(shared, cli, pair):
    folder, target = shared / "data" / "wmt22", pair[3:]
    with (folder / "official-scores.tsv").open() as file:
        official = [row for row in csv.DictReader(file, delimiter="\t") if row["pair"] == pair]
    stem = f"{folder}/{pair}/generaltest2022.{pair}"
    outputs = [f"{stem}.hyp.{row['system']}.{target}" for row in official]
    options = ["--ref", f"{stem}.ref.A.{target}", "--to", target, "--metrics", "bleu,chrf"]
    items = json.loads(cli("score", *outputs, *options, "--json").out)
    expected = [float(row[metric]) for row in official for metric in ("bleu", "chrf")]
    assert [item["score"] for item in items] == pytest.approx(expected, abs=1e-9)
    assert all(item["ci_low"] < item["score"] < item["ci_high"] for item in items)
    assert list(items[0]) == FIELDS.split()
    assert items[0]["signature"].startswith("nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|")


def test_p_values_and_intervals_are_sacrebleus(shared):
    stem = f"{shared}/data/wmt22/cs-uk/generaltest2022.cs-uk"
    paths = [
        f"{stem}.hyp.{name}.uk" for name in ("AMU", "CUNI-JL-JH", "CharlesTranslator", "GTCOM")
    ]
    reference = f"{stem}.ref.A.uk"
    ours = score(paths, reference=reference, target="uk", metrics="bleu,chrf", limit=300).scores
    *systems, references = (read_lines(shared / path)[:300] for path in [*paths, reference])
    metrics = {"BLEU": sacrebleu.BLEU(), "chrF2": sacrebleu.CHRF()}
    _, theirs = PairedTest(list(zip(paths, systems, strict=True)), metrics, [references], "bs")()
    expected = [
        result for row in zip(theirs["BLEU"], theirs["chrF2"], strict=True) for result in row
    ]
    assert [s.p_value for s in ours] == pytest.approx([r.p_value for r in expected], abs=0.002)
    halves = [(s.ci_high - s.ci_low) / 2 for s in ours]
    assert halves == pytest.approx([r.ci for r in expected], abs=1e-3)


def test_identical_systems_tie_and_a_worse_one_is_not_best(write, sentences):
    references = sentences(40)
    good = write("good", [*references[:30], *sentences(10, seed=1)])
    bad = write("bad", ["qqq"] * 40)
    scores = score(
        [good, good, bad],
        reference=write("ref", references),
        target="de",
        metrics="chrf,hallucination",
    ).scores
    assert [s.system for s in scores[::2]] == ["good", "good (2)", "bad"]
    for own in (scores[::2], scores[1::2]):
        assert [s.p_value for s in own] == [None, 1.0, pytest.approx(0.001, abs=1e-4)]
        assert [s.best for s in own] == [True, True, False]


def test_one_segment_proves_nothing(write):
    outputs = [write("a", ["ein Hund"]), write("b", ["qqq"])]
    scores = score(outputs, reference=outputs[0], target="de", metrics="chrf").scores
    assert scores[1].p_value == 1 and scores[1].best


@pytest.mark.parametrize(
    ("target", "tokenizer", "output", "reference"),
    [
        ("ko", "ko-mecab", "나는 오늘 학교에 갑니다.", "나는 내일 학교에 갑니다."),
        ("ja", "ja-mecab", "私は今日学校に行きます。", "私は明日学校に行きます。"),
        ("zho_Hant", "zh", "我今天去學校上課。", "我明天去學校上課。"),
        ("ar", "13a", "أذهب إلى المدرسة اليوم مع صديقي.", "أذهب إلى المدرسة غدا مع صديقي."),
    ],
)
def test_bleu_takes_the_targets_tokenizer(one_score, target, tokenizer, output, reference):
    result = one_score("bleu", [output, "", "x"], [reference, "x", ""], target)
    expected = sacrebleu.corpus_bleu([output, "", "x"], [[reference, "x", ""]], tokenize=tokenizer)
    assert result.score == pytest.approx(expected.score) and result.score > 0
    assert f"tok:{tokenizer}" in result.signature


@pytest.mark.parametrize(
    ("variant", "name", "arguments"),
    [
        ("chrf", "chrF2", (6, 0, 2)),
        ("chrf+++", "chrF2+++", (6, 3, 2)),
        ("chrf3", "chrF3", (6, 0, 3)),
    ],
)
def test_hallucinations_are_counted_by_the_named_chrf(
    one_score, sentences, variant, name, arguments
):
    outputs, references = sentences(60, 1, words=4), sentences(60, 2, words=5)
    chrf = sacrebleu.CHRF(*arguments)
    low = [chrf.sentence_score(o, [r]).score < 20 for o, r in zip(outputs, references, strict=True)]
    result = one_score("hallucination", outputs, references, hallucination_chrf=variant)
    assert 0 < result.score == pytest.approx(100 * sum(low) / 60)
    assert result.signature.startswith(f"{name}<20|")


@pytest.mark.parametrize(
    ("target", "source", "output", "expected"),
    [
        ("de", "a b c d e", "w x y z " * 2, 0),
        ("de", "a b c d e", "w x y z " * 3, 100),
        ("de", "a b c d " * 2, "w x y z " * 3, 0),
        ("zh", "a b c d e", "物种数量" * 3, 100),
    ],
)
def test_tng_needs_two_more_repeats_than_the_source(one_score, target, source, output, expected):
    assert one_score("tng", [output], ["any"], target, [source]).score == expected


def test_off_target_rate(one_score):
    outputs = ["Der Hund läuft heute durch den großen Garten.", "The dog is running in the garden."]
    assert one_score("off_target", outputs, ["a", "b"]).score == 50


@pytest.fixture
def pieces(sentences, tmp_path, monkeypatch, server):
    """A SentencePiece model, which the server offers as the official one."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences(50)), model_writer=model, vocab_size=26, minloglevel=2
    )
    server.files["/official"] = model.getvalue()
    monkeypatch.setitem(tokenizer_spm.SPM_MODELS["flores200"], "url", f"{server.url}/official")
    for module in (tokenizer_spm.__name__, "pivotmt.models.metrics.spbleu"):
        monkeypatch.setattr(f"{module}.SACREBLEU_DIR", str(tmp_path / "sacrebleu"))
    return model.getvalue()


def test_spbleu_is_sacrebleus_whether_downloaded_or_given(one_score, sentences, pieces, tmp_path):
    outputs, references = sentences(20, 1), sentences(20, 2)
    downloaded = one_score("spbleu", outputs, references)
    theirs = tmp_path / "sacrebleu" / "models" / "official"
    theirs.parent.mkdir(parents=True)
    theirs.write_bytes(pieces)
    bleu = sacrebleu.BLEU(tokenize="flores200")
    assert downloaded.score == pytest.approx(bleu.corpus_score(outputs, [references]).score)
    assert downloaded.signature == bleu.get_signature().format()
    given = one_score("spbleu", outputs, references, spbleu_model=theirs)
    assert given.score == downloaded.score and "tok:spm-" in given.signature


def test_spbleu_never_falls_back(one_score, pieces, server, write):
    server.broken.add("/official")
    with pytest.raises(InputError, match="--spbleu-model"):
        one_score("spbleu", ["a"], ["a"])
    with pytest.raises(InputError, match="Cannot read"):
        one_score("spbleu", ["a"], ["a"], spbleu_model=write("wrong.model", ["text"]))


@pytest.mark.slow
def test_comet_is_the_librarys_own_score(one_score, sentences, tmp_path):
    from tiny_scorers import save_comet

    folder = save_comet(tmp_path / "comet", "comet22")
    from comet import load_from_checkpoint

    sources, outputs, references = (sentences(5, seed) for seed in range(3))
    result = one_score("comet", outputs, references, sources=sources, comet_model=folder)
    rows = zip(sources, outputs, references, strict=True)
    samples = [dict(zip(("src", "mt", "ref"), row, strict=True)) for row in rows]
    model = load_from_checkpoint(str(folder / "checkpoints" / "model.ckpt"))
    expected = model.predict(samples, gpus=0, progress_bar=False).system_score
    assert result.score == pytest.approx(100 * expected, abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["five"], "four has 4 lines, but five has 5"),
        (["four", "--metrics", "tng"], "--source FILE"),
        (["four", "--metrics", "ter"], "Unknown metric 'ter'"),
        (["four", "--out", "report.pdf"], ".html, .md, .csv, .tex"),
        (["four", "--summary", "four"], "would overwrite an input"),
        (["four", "--fail-on-regression"], "--experiment"),
        (["none"], "none"),
    ],
)
def test_score_refuses_bad_input(cli, write, tmp_path, monkeypatch, arguments, message):
    write("four", "abcd"), write("five", "abcde")
    monkeypatch.chdir(tmp_path)
    result = cli("score", *arguments, "--ref", "four", "--to", "en")
    assert result.code == 2 and message in result.err
