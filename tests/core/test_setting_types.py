"""Whatever a Python caller or a config passes, the outcome is a sound value or an InputError."""

import json
from pathlib import Path

import pytest

from pivotmt import InputError
from pivotmt.core.settings import Settings
from pivotmt.core.settings.load import load_settings

NAN = float("nan")
ODD = [NAN, float("inf"), "nan", 5, -1, 1.5, True, b"x", [1], ["a", None], {"a": 1}, {"a", "b"}]
ODD += [object(), Path("x"), "a\0b", "~nobody-at-all/x", ""]


def test_no_value_gives_a_traceback_or_a_setting_that_cannot_be_stored():
    for name in Settings.model_fields:
        for value in ODD:
            try:
                settings = load_settings({name: value})
            except InputError:
                continue
            json.dumps(settings.model_dump(mode="json"), allow_nan=False)


@pytest.mark.parametrize(
    ("name", "value"),
    [("beam", True), ("llm_timeout", "inf"), ("config", 5), ("pivots", {"en", "fr"}), ("db", NAN)],
)
def test_the_error_names_the_setting(name, value):
    with pytest.raises(InputError, match="--" + name.replace("_", "-")):
        load_settings({name: value})


def test_paths_in_a_configs_lists_are_relative_to_it(tmp_path):
    (tmp_path / "a.toml").write_text('metrics = "bleu, ./my.py:M"\nroutes = ["en:de=./m"]')
    settings = load_settings({"config": tmp_path / "a.toml"})
    assert settings.metrics == ("bleu", str(tmp_path / "my.py:M"))
    assert settings.routes == (f"en:de={tmp_path / 'm'}",)
