import csv
import json
import statistics

import pytest
from sacrebleu import corpus_chrf
from tiny_scorers import save_comet

from pivotmt import InputError, combine
from pivotmt.models.comet_model import Comet

PLUGIN = """
class Longest:
    def score(self, sources, candidates, source_language, target_language):
        assert (source_language, target_language) == ("deu_Latn", "eng_Latn")
        return [len(text) for text in candidates]
"""


@pytest.fixture
def run(tmp_path):
    def combined(source, *systems, **settings):
        files = [tmp_path / f"system{index}" for index in range(len(systems))]
        for path, text in zip([tmp_path / "source", *files], [source, *systems], strict=True):
            path.write_text(text, encoding="utf-8")
        return combine(tmp_path / "source", files, source="de", target="en", **settings)

    return combined


@pytest.fixture
def longest(tmp_path):
    (tmp_path / "my.py").write_text(PLUGIN)
    return f"{tmp_path / 'my.py'}:Longest"


@pytest.mark.parametrize("pair", ["cs-uk", "de-fr"])
@pytest.mark.long
def test_mbr_beats_the_median_wmt22_system(shared, cli, pair):
    (source, target), folder = pair.split("-"), shared / "data" / "wmt22"
    [text], [reference] = (folder.glob(f"{pair}/*.{part}.*") for part in ("src", "ref"))
    systems = sorted(folder.glob(f"{pair}/*.hyp.*"))
    done = cli("combine", text, *systems, "--from", source, "--to", target, "--strategy", "mbr")
    with (folder / "official-scores.tsv").open() as file:
        official = [row for row in csv.DictReader(file, delimiter="\t") if row["pair"] == pair]
    lines, references = done.out.split("\n"), reference.read_text(encoding="utf-8").split("\n")
    assert len(lines) == len(references)
    median = statistics.median(float(row["chrf"]) for row in official)
    assert corpus_chrf(lines, [references]).score > median


def test_each_line_is_decided_among_its_own_candidates(run):
    result = run(
        "Ein Hund.\n\nEin Hund.\n1,5\n",
        "\ufeffA dog.\r\nHm\r\nA cur.\r\n1.5",
        "A dog.\nHm\nOne hound.\n1.5\n",
        "One hound.\nHm\nOne hound.\n\n",
    )
    assert result.text.split("\n") == ["A dog.", "", "One hound.", "1.5"]
    assert result.segments[2].sentences[0].chosen == "system1"


def test_equal_candidates_are_scored_once_and_an_edited_ranker_scores_again(run, longest, tmp_path):
    def ranked():
        result = run("Ein Hund.", "A dog.", "One hound.", "A dog.", ranker=longest)
        return result.text, result.summary["stages"]["rank"]["computed"]

    assert [ranked(), ranked()] == [("One hound.", 2), ("One hound.", 0)]
    (tmp_path / "my.py").write_text(PLUGIN.replace("len(", "-len("))
    assert ranked() == ("A dog.", 2)


def test_a_flagged_candidate_wins_only_under_a_papers_preset(run, longest):
    texts = (
        "Sie wartet an Gleis 14.",
        "She waits on platform 14.",
        "She is waiting on the platform.",
    )
    [flagged] = run(*texts, ranker=longest, preset="pivote", strategy="best", pivots="fr").segments
    assert (flagged.translation, flagged.flags) == (texts[2], ["lost_number"])
    [enforced] = run(*texts, ranker=longest).segments
    assert (enforced.translation, enforced.flags) == (texts[1], [])


@pytest.mark.parametrize("strategy", ["best", "mbr", "fuse"])
def test_an_untranslated_copy_never_beats_a_translation(run, longest, strategy):
    source, good = "Die Kinder spielen am Nachmittag im Garten.", "The children play outside."
    [segment] = run(source, source, source, good, strategy=strategy, ranker=longest).segments
    assert (segment.translation, segment.flags) == (good, [])


def test_the_oracle_chooses_and_fuses_towards_the_reference(run, tmp_path):
    (tmp_path / "ref").write_text("My dog often runs home.")
    texts = ("Mein Hund läuft oft heim.", "My dog often runs off.", "My cat often runs home.")
    oracle = {"ranker": "oracle", "reference": tmp_path / "ref"}
    assert run(*texts, **oracle).text in texts[1:]
    [fused] = run(*texts, strategy="fuse", **oracle).segments[0].sentences
    assert (fused.translation, fused.chosen) == ("My dog often runs home.", "fuse")


def test_agreement_prefers_the_translation_that_fits(run, mini):
    texts = ("Ein Hund rennt im Schnee.", "A woman reads a book.", "A dog runs in the snow.")
    result = run(*texts, ranker="agreement", model=mini, precision="fp32")
    assert result.text == texts[2]
    assert result.summary["stages"]["generate"]["computed"] == 0


def test_bad_input_is_refused_and_nothing_is_overwritten(run, tmp_path):
    with pytest.raises(InputError, match=r"system1 has 1 lines, but the source .* has 2"):
        run("Ja.\nNein.\n", "Yes.\nNo.\n", "Yes.\n")
    for settings, message in [
        ({"out": tmp_path / "system0"}, "would overwrite an input"),
        ({"strategy": "maxens"}, "cannot combine"),
        ({"ranker": "oracle"}, "--ref"),
    ]:
        with pytest.raises(InputError, match=message):
            run("Ja.", "Yes.", **settings)
    assert (tmp_path / "system0").read_text() == "Yes."
    with pytest.raises(InputError, match="files that translate it"):
        run("Ja.")


def test_the_command_writes_its_files(cli, tmp_path):
    for name, text in {"source": "Ja.", "a/out": "Yes.", "b/out": "Yes."}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    inputs = [tmp_path / name for name in ("source", "a/out", "b/out")]
    outputs = [
        part for name in ("out", "details", "summary") for part in (f"--{name}", tmp_path / name)
    ]
    assert cli("combine", *inputs, "--from", "de", "--to", "en", *outputs).code == 0
    assert (tmp_path / "out").read_text() == "Yes.\n"
    [sentence] = json.loads((tmp_path / "details").read_text())["sentences"]
    assert [each["path"] for each in sentence["candidates"]] == list(map(str, inputs[1:]))
    assert json.loads((tmp_path / "summary").read_text())["stages"]["merge"]["computed"] == 1


def test_comet_as_the_oracle_and_as_the_utility(run, tmp_path):
    folder = save_comet(tmp_path / "comet22", "comet22")
    (tmp_path / "ref").write_text("A dog.")
    settings = {"comet_model": folder, "reference": tmp_path / "ref", "utility": "comet"}
    [expected] = Comet(folder).score([{"src": "Ein Hund.", "mt": "A dog.", "ref": "A dog."}])
    for choice in ({"ranker": "oracle-comet"}, {"strategy": "mbr"}):
        [sentence] = run("Ein Hund.", "A dog.", **settings | choice).segments[0].sentences
        assert sentence.candidates[0].score == pytest.approx(expected)


@pytest.mark.parametrize("gated", [True, False])
def test_a_gated_or_failed_download_is_explained(run, monkeypatch, tmp_path, gated):
    from huggingface_hub.errors import GatedRepoError

    def refuse(*arguments, **options):
        # Its constructor differs between the hub's versions.
        raise GatedRepoError.__new__(GatedRepoError) if gated else ConnectionError()

    monkeypatch.setattr("pivotmt.models.rankers.library_version", lambda: "2.2.7")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.HfApi.model_info", refuse)
    cause = "it is gated" if gated else "the download failed"
    with pytest.raises(InputError, match=f"(?s)cometkiwi-da': {cause}.*--ranker agreement"):
        run("Ja.", "Yes.", ranker="cometkiwi")
