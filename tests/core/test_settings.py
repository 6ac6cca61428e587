import pytest

from pivotmt import InputError
from pivotmt.core.settings.load import load_settings, load_systems


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "config.toml").write_text(text, encoding)
        return {"config": tmp_path / "config.toml"}

    return write


def test_flags_beat_variables_beat_the_config_beats_the_preset(config, monkeypatch):
    assert load_settings({"preset": "lite"}).model == "google/flan-t5-base"
    given = config('preset = "lite"\nmodel = "from/config"')
    assert load_settings(given).model == "from/config"
    monkeypatch.setenv("PIVOTMT_MODEL", "from/variable")
    assert load_settings(given).model == "from/variable"
    assert load_settings(given | {"model": "from/flag"}).model == "from/flag"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_configs_paths_are_relative_to_it(config, encoding, tmp_path, monkeypatch):
    monkeypatch.delenv("PIVOTMT_DB")
    (tmp_path / "mine").mkdir()
    settings = load_settings(config('db = "a.duckdb"\nmodel = "mine"\nbatch-size = 3', encoding))
    assert (settings.db, settings.model) == (tmp_path / "a.duckdb", str(tmp_path / "mine"))
    assert settings.batch_size == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_config_is_read_however_it_was_saved(config, encoding, caplog):
    assert load_settings(config('column = "Überschrift für Größe"', encoding)).column == (
        "Überschrift für Größe"
    )
    assert ("is a guess" in caplog.text) == (encoding == "cp1252")


def test_systems_override_the_shared_settings(config):
    given = config('beam = 2\n[[systems]]\nname = "a"\n[[systems]]\nname = "b"\nbeam = 7')
    systems = load_systems(given | {"pivots": "en, fr"})
    assert {name: (s.beam, s.pivots) for name, s in systems.items()} == {
        "a": (2, ("en", "fr")),
        "b": (7, ("en", "fr")),
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("bean = 3", "Unknown setting 'bean'. Did you mean 'beam'?"),
        ("beam = 'wide'", "Bad value for --beam"),
        ("beam = ", "not valid TOML"),
        ("[systems]\nname = 'a'", "[[systems]]"),
        ("[[systems]]\nbeam = 2", "needs a name"),
    ],
)
def test_a_bad_config_is_explained(config, text, words):
    with pytest.raises(InputError) as caught:
        load_settings(config(text))
        load_systems(config(text))
    assert words in str(caught.value)
