import pytest

from pivotmt.core.recipes import Weights
from pivotmt.core.settings import Settings
from pivotmt.core.settings.changes import CANDIDATES, FILES, OUTPUT, PATHS, TRAINING
from pivotmt.core.settings.effects import changing, contents, key_settings
from pivotmt.core.settings.fields import setting
from pivotmt.core.settings.load import load_settings
from pivotmt.core.settings.panels import MODEL
from pivotmt.core.settings.training import TrainingSettings
from pivotmt.core.training import TrainingSpec


def pin(name):
    return Weights(fingerprint="of the folder", location=name)


class Extended(Settings):
    terms: str | None = setting(None, MODEL, TRAINING, file=True)


@pytest.mark.parametrize("group", [Settings, TrainingSettings])
def test_every_setting_is_declared(group):
    assert list(group.about()) == list(group.model_fields)


def test_a_plan_that_spells_out_its_defaults_equals_one_that_does_not():
    corpus = {"name": "a", "pairs": 1, "fingerprint": "f"}
    same = {"method": "fid", "source": "de", "target": "cs", "train": corpus, "valid": corpus}
    same |= {"base": "m", "base_fingerprint": "f", "family": None}
    stored = TrainingSpec(**same, settings={"seed": 0}, candidates={"ranker": "agreement"})
    assert stored.differences(TrainingSpec(**same, settings={"qlora": False})) == []
    assert stored.differences(TrainingSpec(**same, settings={"seed": 1})) == ["seed"]


@pytest.mark.parametrize("what", [FILES, CANDIDATES, PATHS, TRAINING])
def test_a_new_setting_counts_only_when_it_is_used_and_then_by_content(what, tmp_path):
    keys = [key_settings(Settings(), what, pin)]
    assert key_settings(Extended(terms=None), what, pin) == keys[0]
    for name, text in [("a", "one"), ("b", "one"), ("b", "two")]:
        (tmp_path / name).write_text(text)
        keys.append(key_settings(Extended(terms=str(tmp_path / name)), what, pin))
    assert keys[0] != keys[1] == keys[2] != keys[3]


def test_files_and_folders_count_by_content_and_names_as_they_are(tmp_path):
    file = tmp_path / "mine.py"
    settings = Settings(ranker=f"{file}:Mine", llm_prompt=file, merger_model=tmp_path)
    file.write_text("one")
    before = contents(settings, OUTPUT, pin)
    file.write_text("two")
    after = contents(settings, OUTPUT, pin)
    assert set(after) == {"ranker", "llm_prompt", "merger_model"}
    assert {name for name in after if after[name] != before[name]} == {"ranker", "llm_prompt"}
    assert after["ranker"].endswith(":Mine")
    assert changing(Settings(llm_timeout=1), FILES) == changing(Settings(), FILES)


@pytest.mark.parametrize(
    ("command", "given", "warns"),
    [
        ("translate", {"spbleu_model": "flores101"}, True),
        ("translate", {"spbleu_model": "flores101", "pivots": "selected"}, False),
        ("translate", {"metrics": None, "beam": 2}, False),
        ("score", {"beam": 2}, True),
        ("train direct", {"top_k": 2}, True),
        ("train fid", {"top_k": 2, "beam": 2}, False),
    ],
)
def test_only_a_given_setting_without_effect_warns(command, given, warns, caplog, monkeypatch):
    monkeypatch.setenv("PIVOTMT_EXPERIMENT", "shared")
    load_settings(given, command)
    assert [f"`{command}` does not read it" in text for text in caplog.messages] == [True] * warns
