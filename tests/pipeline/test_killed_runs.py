"""Runs in processes of their own: killed, and side by side."""

import json
import signal
import subprocess
import sys

import duckdb
import pytest

from pivotmt import translate

pytestmark = pytest.mark.slow

OPTIONS = {"source": "de", "target": "cs", "strategy": "maxens", "pivots": "en", "beam": 2}
# The process kills itself on the given call of a function, so that the moment is exact.
DYING_RUN = """
import importlib, itertools, json, os, signal, sys
module, name, fatal, options = json.loads(sys.argv[1])
module, calls = importlib.import_module(module), itertools.count(1)
sound = getattr(module, name)
def dying(*arguments):
    result = sound(*arguments)
    return os.kill(os.getpid(), signal.SIGKILL) if next(calls) == fatal else result
setattr(module, name, dying)
from pivotmt import translate
importlib.import_module("pivotmt.pipeline.cache")._UNSTORED_SECONDS = 0
translate(**options)
"""


@pytest.fixture
def plan(tiny, tmp_path):
    words = [a + b for a in "abcdefghijklmnopqrst" for b in "abcdefghijklmno"]
    (tmp_path / "in.txt").write_text("".join(f"{word}\n" for word in words))
    options = OPTIONS | {"input": str(tmp_path / "in.txt"), "model": str(tiny), "precision": "fp32"}
    translate(**options, out=tmp_path / "clean.txt", db=tmp_path / "clean.duckdb")
    return options


def start(options, module="os", name="getcwd", fatal=0):
    argument = json.dumps([module, name, fatal, options])
    return subprocess.Popen([sys.executable, "-c", DYING_RUN, argument])


@pytest.mark.parametrize(
    ("module", "name", "stored"),
    [("pivotmt.pipeline.cache", "store_rows", 150), ("pivotmt.storage.schema", "migrate", 0)],
)
def test_after_a_kill_only_the_missing_is_computed(module, name, stored, plan, tmp_path):
    out = tmp_path / "out.txt"
    assert start(plan | {"out": str(out)}, module, name, fatal=1).wait() == -signal.SIGKILL
    assert not out.exists()
    counts = translate(**plan, out=out).summary["stages"]["generate"]
    assert (counts["cached"], counts["computed"]) == (stored, 300 - stored)
    assert out.read_bytes() == (tmp_path / "clean.txt").read_bytes()


def test_two_runs_at_once_both_finish(plan, tmp_path):
    outs = [tmp_path / "a.txt", tmp_path / "b.txt"]
    runs = [start(plan | {"out": str(out), "threads": 1}) for out in outs]
    assert [run.wait() for run in runs] == [0, 0]
    assert {out.read_bytes() for out in outs} == {(tmp_path / "clean.txt").read_bytes()}
    with duckdb.connect(tmp_path / "cache.duckdb") as database:
        assert database.sql("SELECT count(*) FROM translations").fetchall() == [(300,)]
