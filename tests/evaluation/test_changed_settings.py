"""What folders and evaluations notice of a changed setting, on a random model."""

import pytest

from pivotmt import evaluate, translate
from pivotmt.evaluation import systems

RANKER = """class Ranker:
    def score(self, sources, texts, source, target):
        return [%d * len(text) for text in texts]
"""


@pytest.fixture
def ranked(tiny, tmp_path):
    def settings(sign):
        (tmp_path / "mine.py").write_text(RANKER % sign)
        ranker = f"{tmp_path / 'mine.py'}:Ranker"
        return dict(model=tiny, strategy="best", candidates="direct", beam=1, ranker=ranker)

    return settings


def test_an_edited_ranker_redoes_a_folder_and_a_timeout_does_not(ranked, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.txt").write_text("Ein Hund.\n")

    def status(**settings):
        result = translate(
            tmp_path / "in", out=tmp_path / "out", source="de", target="en", **settings
        )
        return result.summary["files"][0]["status"]

    assert status(**ranked(1)) == "written"
    assert status(**ranked(1), llm_timeout=5) == "up to date"
    assert status(**ranked(-1)) == "written"


def test_an_evaluation_reports_an_edit_but_not_what_was_never_recorded(ranked, tmp_path):
    (tmp_path / "val.de").write_text("Ein Hund.\n")
    (tmp_path / "val.en").write_text("A dog.\n")

    def changes(sign):
        data = dict(corpus=str(tmp_path / "val.{lang}"), directions="de:en", metrics="chrf")
        return [c for one in evaluate(**data, **ranked(sign)).comparisons for c in one.changes]

    with pytest.MonkeyPatch.context() as older:  # It knew neither files' content nor `top_k`.
        older.setattr(systems, "contents", lambda *_: {})
        changing = systems.changing
        older.setattr(
            systems, "changing", lambda *a: {k: v for k, v in changing(*a).items() if k != "top_k"}
        )
        changes(1)
    assert changes(1) == []
    [change] = changes(-1)
    assert change.startswith("model: ranker was")
