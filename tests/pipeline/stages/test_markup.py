"""The align and recase stages in real runs."""

import json
import re
import subprocess
import sys

import duckdb

from pivotmt import translate

TEXT = "Ein <b>Hund</b> sieht :name.\nEIN MANN LACHT.\n„Ja“, sagt er."


def computed(result):
    return {name for name, stage in result.summary["stages"].items() if stage["computed"]}


def test_the_stages_are_cached_and_forgotten(tiny, tmp_path, cli):
    (path := tmp_path / "in.txt").write_text(TEXT, encoding="utf-8")
    settings = {"source": "de", "target": "en", "model": str(tiny), "strategy": "pivot:fr"}
    settings |= {"precision": "fp32", "beam": 1}
    first = translate(path, **settings)
    assert computed(first) == {"recase", "generate", "align"}
    assert all(first.text.count(part) == 1 for part in ("<b>", "</b>", ":name"))

    rerun = (
        f"import json, sys, pivotmt; text = pivotmt.translate({str(path)!r}, **{settings!r}).text; "
        "print(json.dumps([text, 'torch' in sys.modules]))"
    )
    output = subprocess.run([sys.executable, "-c", rerun], capture_output=True, check=True).stdout
    assert json.loads(output) == [first.text, False]

    assert cli("cache", "forget", path, "--yes").code == 0
    with duckdb.connect(tmp_path / "cache.duckdb") as database:
        for table in ("alignments", "recasings", "translations"):
            assert database.sql(f"FROM {table}").fetchall() == []


def test_a_bold_word_changes_nothing_else(mini):
    plain = "Ein Junge hat im Park einen Ball gefangen."
    text = f"{plain}\n{plain.replace('Ball', '<b>Ball</b>')}\n{plain.upper()}"
    result = translate(text=text, source="de", target="en", model=mini, precision="fp32", beam=2)
    bare, tagged, capitals = (segment.translation for segment in result.segments)
    assert tagged == re.sub(r"\bball\b", "<b>ball</b>", bare) != bare
    assert capitals == bare.upper()
