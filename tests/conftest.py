"""Fixtures that every test may use."""

import gc
import os
import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"

# As `tune_process` does for the command line.
gc.set_threshold(20_000)

pytest_plugins = [
    "browser_fixtures",
    "corpus_fixtures",
    "data_set_fixtures",
    "document_fixtures",
    "prefect_fixtures",
    "web_fixtures",
    "stand_in",
]


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the reference data and model in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def mini(shared):
    """A small trained model in NLLB's format, for English, German, French and Czech."""
    return shared / "models" / "mini-nllb"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A random model in NLLB's format, with Spanish too. It needs no reference data."""
    from tiny_translators import save_tiny_nllb

    return save_tiny_nllb(tmp_path_factory.mktemp("tiny-nllb"))


@pytest.fixture(scope="session")
def prefect_home(tmp_path_factory):
    return tmp_path_factory.mktemp("prefect")


@pytest.fixture(scope="session", autouse=True)
def copied_databases(tmp_path_factory):
    """Building an empty database takes longer than most tests, so it is built once and copied."""
    from pivotmt.storage import database

    database.build_empty(empty := tmp_path_factory.mktemp("empty") / "cache.duckdb")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "build_empty", partial(shutil.copyfile, empty))
        yield


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path, prefect_home):
    """Keep every test away from the user's database, settings and Prefect server."""
    for name in [name for name in os.environ if name.startswith(("PIVOTMT_", "PREFECT_"))]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("PREFECT_HOME", str(prefect_home))
    monkeypatch.setenv("PIVOTMT_DB", str(tmp_path / "cache.duckdb"))
    monkeypatch.setenv("PIVOTMT_TRACKING", "false")
    monkeypatch.setattr("pivotmt.pipeline.runner.BACKOFF_SECONDS", 0)
    # Which sentence encoders this machine has downloaded must not change a test's result.
    monkeypatch.setattr("pivotmt.pipeline.stages.judges.is_downloaded", lambda name: False)


@pytest.fixture
def cli(capsys):
    """Run a command line in this process, and give its `code`, `out` and `err`."""
    from pivotmt.cli.app import run_command

    def run(*arguments):
        capsys.readouterr()
        code = run_command([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run
