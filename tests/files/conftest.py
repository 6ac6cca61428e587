"""Runs on a random model: what matters is which words reach which file."""

import csv

import pytest

from pivotmt import translate


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "in" / "sub").mkdir(parents=True)
    (tmp_path / "in" / "a.txt").write_text("Ein Hund.\n")
    return tmp_path / "in"


@pytest.fixture
def quick(tiny):
    """`translate`, from German to English along the direct path, unless told otherwise."""

    def call(*input, **options):
        defaults = {"source": "de", "target": "en", "strategy": "direct", "beam": 1}
        return translate(*input, **defaults | {"model": tiny, "precision": "fp32"} | options)

    return call


@pytest.fixture
def run(inbox, quick):
    """Translate the inbox, and give each file's status, or why it was skipped."""

    def statuses(out=inbox.parent / "out", **options):
        files = quick(inbox, out=out, **options).summary["files"]
        return {entry["file"]: entry["reason"] or entry["status"] for entry in files}

    return statuses


@pytest.fixture
def memory_of(tmp_path):
    def write(*rows):
        with (tmp_path / "memory.csv").open("w", newline="", encoding="utf-8") as file:
            header = "source_language", "target_language", "source", "translation"
            csv.writer(file).writerows([header, *rows])
        return tmp_path / "memory.csv"

    return write
