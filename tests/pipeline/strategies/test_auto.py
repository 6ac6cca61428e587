"""`auto`: the guards decide first, then the model's own score."""

import json

import pytest
import sacrebleu

from pivotmt import translate
from pivotmt.engine.model import LoadedModel

SOURCE = "Zwei Frauen trinken 12 Tassen Tee in einem kleinen Garten."
HOPS = {
    "eng_Latn": "Two women drink 12 cups of tea in a small garden.",
    "spa_Latn": "Dos mujeres beben 12 tazas de té en un pequeño jardín.",
    "ces_Latn": "Dvě ženy pijí 12 šálků čaje v malé zahradě.",
}
GOOD = "Deux femmes boivent 12 tasses de thé dans un petit jardin."
OTHER = GOOD.replace("petit", "joli")
UNLIKE = "Dans un jardinet, 12 thés sont bus par une paire de dames."
SHORT_OF_A_NUMBER = GOOD.replace("12", "des")


@pytest.fixture
def scripted(tiny, monkeypatch):
    """Inject each path's output, or its beam by score. The model likes `favourite` best."""

    def run(by_path, favourite="", unreadable=False, **options):
        def output(item):
            (language, text), *more_views = item["views"]
            if language == "eng_Latn" and item["target"] != "fra_Latn":
                return text  # A sentence to contrast with.
            if item["target"] != "fra_Latn":
                return HOPS[item["target"]]
            return by_path.get("ensemble" if more_views else language, by_path["deu_Latn"])

        def row(item):
            beam = found if isinstance(found := output(item), dict) else {found: -0.05}
            reads_the_source = all(text == SOURCE for _, text in item["views"])
            flags = ["unknown_characters"] if unreadable and reads_the_source else []
            best, *rest = ({"text": t, "score": s, "flags": flags} for t, s in beam.items())
            return best | {"runners_up": rest}

        def fake_translate(self, recipe, inputs, batch_size):
            return list(map(row, inputs))

        def fake_likelihoods(self, inputs, batch_size):
            liked = [favourite in (item["given"][1], item["text"][1]) for item in inputs]
            return [{"score": -0.1 if is_liked else -3.0} for is_liked in liked]

        monkeypatch.setattr(LoadedModel, "translate", fake_translate)
        monkeypatch.setattr(LoadedModel, "likelihoods", fake_likelihoods)
        result = translate(text=SOURCE, source="de", target="fr", model=tiny, **options)
        return result.segments and result.segments[0], result.summary

    return run


def test_the_best_score_wins_among_clean_candidates(scripted):
    segment, _ = scripted({"deu_Latn": GOOD, "eng_Latn": OTHER}, favourite=OTHER)
    assert (segment.translation, segment.sentences[0].chosen) == (OTHER, "eng_Latn")


@pytest.mark.parametrize(
    ("pivots", "views", "paths"),
    [
        (None, ["eng", "spa"], ["eng"]),
        ("es", ["spa"], ["spa"]),
        ("cs,es,en", ["eng", "ces", "spa"], ["eng", "ces"]),
    ],
)
def test_english_comes_first_and_the_last_pivot_is_only_a_view(scripted, pivots, views, paths):
    outputs = {"deu_Latn": GOOD, "eng_Latn": UNLIKE, "spa_Latn": UNLIKE}
    (sentence,) = scripted(outputs, pivots=pivots)[0].sentences
    assert [view.language[:3] for view in sentence.views] == ["deu", *views]
    found = {candidate.path for candidate in sentence.candidates}
    assert found == {"direct", "multiavg", *(f"{path}_Latn" for path in paths)}


def test_spare_pivots_stand_in_for_defaults_that_fall_away(tiny):
    (segment,) = translate(text="A man walks.", source="en", target="fr", model=tiny).segments
    languages = [view.language for view in segment.sentences[0].views]
    assert languages[:3] == ["eng_Latn", "spa_Latn", "deu_Latn"]
    # A rescue adds the same pivot, but a dry run flags nothing: two first hops and two paths.
    dry = translate(text="A dog runs.", source="en", target="fr", model=tiny, dry_run=True)
    assert dry.summary["stages"]["generate"]["missing"] == 4


@pytest.mark.parametrize(
    ("beam", "expected"),
    [
        ({GOOD: -1.0, OTHER: -1.05}, OTHER),
        ({GOOD: -1.0, OTHER: -1.5}, GOOD),
        ({SHORT_OF_A_NUMBER: -1.0, OTHER: -1.5}, OTHER),
    ],
)
def test_a_runner_up_contends_if_it_is_near_its_beams_best_clean_one(scripted, beam, expected):
    outputs = {"deu_Latn": beam, "eng_Latn": SHORT_OF_A_NUMBER, "ensemble": SHORT_OF_A_NUMBER}
    assert scripted(outputs, favourite=OTHER)[0].translation == expected


def test_untranslated_words_lose_to_an_equally_likely_translation(scripted):
    patchy = GOOD.replace("femmes", "Frauen").replace("jardin", "Garten")
    segment, _ = scripted({"deu_Latn": patchy, "eng_Latn": GOOD})
    assert segment.translation == GOOD
    assert not any(candidate.flags for candidate in segment.sentences[0].candidates)


@pytest.mark.parametrize("options", [{}, {"strategy": "maxens", "pivots": "direct,en"}])
def test_an_ensemble_cannot_mend_a_character_that_the_model_cannot_read(scripted, options):
    outputs = {"deu_Latn": GOOD, "eng_Latn": OTHER}
    segment, _ = scripted(outputs, unreadable=True, **options)
    assert segment.flags == ["unknown_characters"]


@pytest.mark.parametrize(
    ("bad", "flag"),
    [
        (SOURCE, "copy"),
        (HOPS["eng_Latn"], "wrong_language"),
        (GOOD[:-1] + " dans un petit jardin" * 5, "loop"),
        (SHORT_OF_A_NUMBER, "lost_number"),
    ],
)
def test_a_flagged_candidate_never_beats_a_clean_one(scripted, bad, flag):
    segment, _ = scripted({"deu_Latn": bad, "eng_Latn": GOOD}, favourite=bad)
    assert (segment.translation, segment.flags) == (GOOD, [])
    candidates = {candidate.path: candidate for candidate in segment.sentences[0].candidates}
    assert flag in candidates["direct"].flags


@pytest.mark.parametrize("path", ["spa_Latn", "ces_Latn"])
def test_when_all_are_flagged_more_paths_are_tried(scripted, path):
    segment, _ = scripted({"deu_Latn": SHORT_OF_A_NUMBER, path: GOOD})
    assert (segment.translation, segment.sentences[0].chosen) == (GOOD, path)


def test_if_none_is_clean_the_best_is_returned_and_flagged(scripted):
    segment, summary = scripted({"deu_Latn": SHORT_OF_A_NUMBER}, favourite=SHORT_OF_A_NUMBER)
    assert (segment.translation, segment.flags) == (SHORT_OF_A_NUMBER, ["lost_number"])
    assert summary["flags"] == {"lost_number": 1} and segment.confidence < 0.5


def test_paths_that_agree_end_the_work_early(scripted):
    segment, summary = scripted({"deu_Latn": GOOD}, favourite=GOOD)
    assert summary["stages"]["ensemble"]["computed"] == 0
    assert segment.confidence > 0.9


@pytest.mark.parametrize(
    ("english", "options", "hops"),
    [
        (OTHER, {}, 3),
        (UNLIKE, {}, 7),
        (SHORT_OF_A_NUMBER, {}, 7),
        (OTHER, {"precision": "fp32"}, 7),
        (OTHER, {"dry_run": True}, 7),
    ],
)
def test_a_second_pivot_is_spared_where_the_first_nearly_agrees(scripted, english, options, hops):
    _, summary = scripted({"deu_Latn": GOOD, "eng_Latn": english}, **options)
    assert summary["hops"]["needed"] == hops


def test_the_pivot_that_is_only_a_view_is_reached_greedily(tiny, monkeypatch):
    beams, search = {}, LoadedModel.translate

    def noting(self, recipe, inputs, batch_size):
        beams.setdefault(inputs[0]["target"], recipe.beam)
        return search(self, recipe, inputs, batch_size)

    monkeypatch.setattr(LoadedModel, "translate", noting)
    translate(text="Ein Mann geht.", source="de", target="fr", model=tiny, pivots="en,es")
    assert (beams["eng_Latn"], beams["spa_Latn"]) == (5, 1)


def test_other_strategies_pass_over_a_flagged_candidate_too(scripted):
    options = {"strategy": "best", "candidates": "direct,pivots", "favourite": SOURCE}
    outputs = {"deu_Latn": SOURCE, "eng_Latn": GOOD}
    assert scripted(outputs, **options)[0].translation == GOOD
    assert scripted(outputs, **options, guards="flag")[0].translation == SOURCE


@pytest.mark.parametrize("strategy", ["direct", "pivot:en", "multiavg", "maxens"])
def test_one_beam_falls_back_on_its_first_clean_text_except_as_in_the_paper(scripted, strategy):
    outputs = {"deu_Latn": {SHORT_OF_A_NUMBER: -0.1, GOOD: -0.2, OTHER: -0.3}}
    options = {"strategy": strategy, "pivots": "en,es"}
    [sentence] = scripted(outputs, **options)[0].sentences
    assert (sentence.translation, sentence.flags) == (GOOD, [])
    assert [each.text for each in sentence.candidates] == [SHORT_OF_A_NUMBER, GOOD]
    assert scripted(outputs, **options, preset="multipivot")[0].translation == SHORT_OF_A_NUMBER


def test_each_sentence_is_decided_alone(tiny, tmp_path):
    lines = ["Ein Mann geht.", "Sie liest.", "Es regnet heute."]
    options = {"source": "de", "target": "cs", "model": tiny, "pivots": "en", "precision": "fp32"}
    together = translate(text="\n".join(lines), **options).segments
    (alone,) = translate(text=lines[1], db=tmp_path / "other.duckdb", **options).segments
    assert alone.translation == together[1].translation


@pytest.mark.long
def test_auto_beats_the_english_pivot_on_a_real_model(mini, shared, tmp_path):
    def lines(code):
        return (shared / "data" / "multi30k" / f"val.{code}").read_text().split("\n")[:200]

    options = {"text": "\n".join(lines("ces_Latn")), "source": "cs", "target": "fr", "model": mini}
    options |= {"pivots": "en,de", "precision": "fp32"}
    auto = translate(**options, details=tmp_path / "details.jsonl").text
    pivot = translate(**options, strategy="pivot:en").text
    chrf = [sacrebleu.corpus_chrf(text.split("\n"), [lines("fra_Latn")]) for text in (auto, pivot)]
    assert chrf[0].score > chrf[1].score + 1
    details = map(json.loads, (tmp_path / "details.jsonl").read_text().splitlines())
    assert all(0 <= segment["confidence"] <= 1 for segment in details)


@pytest.mark.parametrize(
    ("direct", "english", "hops", "expected"),
    [
        ({GOOD: -0.5, OTHER: -0.6}, OTHER, 1, GOOD),
        (GOOD, OTHER, 1, GOOD),
        ({GOOD: -0.5, SHORT_OF_A_NUMBER: -0.51}, OTHER, 3, OTHER),
        ({SHORT_OF_A_NUMBER: -0.5, GOOD: -0.9}, OTHER, 3, OTHER),
        (SHORT_OF_A_NUMBER, SHORT_OF_A_NUMBER.replace("petit", "joli"), 7, GOOD),
    ],
)
def test_low_effort_spends_more_only_on_doubt(scripted, direct, english, hops, expected):
    outputs = {"deu_Latn": direct, "eng_Latn": english, "ensemble": GOOD}
    segment, summary = scripted(outputs, favourite=OTHER, effort="low")
    assert (segment.translation, segment.flags) == (expected, [])
    assert summary["hops"] == {"sentences": 1, "needed": hops, "new": hops}
    assert 0 < segment.confidence < 1


def test_each_effort_reuses_the_one_below(mini, shared, tmp_path):
    lines = (shared / "data/multi30k/val.deu_Latn").read_text(encoding="utf-8").splitlines()[:12]
    keywords = {"text": lines, "source": "de", "target": "cs", "model": mini, "precision": "fp32"}
    planned = translate(**keywords, effort="high", dry_run=True).summary["hops"]
    results = [translate(**keywords, effort=effort) for effort in ("low", "normal", "high")]
    low, normal, high = (result.summary["hops"] for result in results)
    assert 12 <= low["needed"] <= 3 * 12 < normal["needed"] < high["needed"] <= planned["needed"]
    assert planned["needed"] == 12 * 12
    assert normal["new"] == normal["needed"] - low["needed"]
    assert high["new"] == high["needed"] - normal["needed"]
    assert results[1].texts == translate(**keywords, db=tmp_path / "alone.duckdb").texts
    for segment in results[2].segments:
        paths = [candidate.path for candidate in segment.sentences[0].candidates]
        assert len(set(paths)) == len(paths) and 0 < segment.confidence < 1


def test_effort_is_for_auto_alone(tiny, caplog):
    translate(text="rot", source="de", target="fr", model=tiny, strategy="direct", effort="low")
    assert "--effort has no effect here" in caplog.text
