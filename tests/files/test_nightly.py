"""A team's nightly translation into two languages, with a correction between two nights."""

import json

import pytest


@pytest.mark.slow
def test_a_deployment_keeps_an_edit_and_computes_only_what_changed(
    prefect_server, quick, inbox, tmp_path
):
    database, summary = tmp_path / "cache.duckdb", tmp_path / "summary.json"
    form = {"out": str(tmp_path / "{lang}"), "target": "en,fr"}
    settings = {"memory": str(tmp_path / "memory.csv"), "db": str(database), "precision": "fp32"}
    english, french = tmp_path / "en" / "a.txt", tmp_path / "fr" / "a.txt"
    (inbox / "a.txt").write_text("Ein Hund.\nEine Katze.\nEin Haus.\n")
    # Only the run that matters most goes through the server, where each takes a new process.
    quick(inbox, **form, **settings)
    first, _, third = english.read_text().splitlines()
    english.write_text(f"{first}\nA cat.\n{third}\n")
    (inbox / "a.txt").write_text("Neu.\nEin Hund.\nEine Katze.\nEin Boot.\n")

    run = prefect_server.start(
        "by-hand", input=str(inbox), summary=str(summary), settings=settings, **form
    )
    assert prefect_server.ended(run)["state_type"] == "COMPLETED"
    assert english.read_text().splitlines()[1:3] == [first, "A cat."]
    assert len(french.read_text().splitlines()) == 4
    assert json.loads(summary.read_text())["stages"]["generate"]["computed"] == 2 * 2

    database.unlink()
    kept = english.read_text()
    quick(inbox, **form, **settings)
    assert english.read_text() == kept
    english.unlink()
    quick(inbox, **form, **settings)
    assert english.read_text() == kept
