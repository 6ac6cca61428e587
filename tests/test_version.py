"""The version is the running code's, whatever the installation's metadata says."""

import importlib.metadata
from pathlib import Path

from setuptools.config.pyprojecttoml import read_configuration

from pivotmt import translate
from pivotmt.core.version import VERSION
from pivotmt.pipeline import freshness
from pivotmt.tasks.ray_actor import Worker


def test_the_package_is_built_with_the_codes_version():
    settings = read_configuration(Path(__file__).parents[1] / "pyproject.toml")
    assert settings["project"]["version"] == VERSION != "0.1.0"


def test_stale_metadata_is_not_read(cli, monkeypatch):
    monkeypatch.setattr(importlib.metadata.Distribution, "version", "0.0.1")
    assert cli("--version").out.strip() == Worker.__new__(Worker).version() == VERSION


def test_an_upgrade_outdates_the_written_files(tiny, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.txt").write_text("Ein Hund.\n")
    options = {"source": "de", "target": "en", "strategy": "direct", "beam": 1, "model": tiny}

    def status():
        result = translate(tmp_path / "in", out=tmp_path / "out", precision="fp32", **options)
        return result.summary["files"][0]["status"]

    assert [status(), status()] == ["written", "up to date"]
    monkeypatch.setattr(freshness, "VERSION", "99.0.0")
    assert status() == "written"
