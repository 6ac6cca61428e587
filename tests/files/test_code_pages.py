"""A memory that was saved in a legacy code page, in a whole run."""

import pytest

from pivotmt import InputError

SAVED = "source_language,target_language,source,translation\nde,en,Ein Café.,A café.\n"


def test_edits_wait_until_the_memorys_encoding_is_named(run, inbox, tmp_path):
    memory, out = tmp_path / "memory.csv", tmp_path / "out" / "a.txt"
    memory.write_bytes(SAVED.encode("cp1252"))
    (inbox / "a.txt").write_text("Ein Café.\nEin Hund.\n", encoding="utf-8")
    run(memory=memory)
    assert out.read_text("utf-8").startswith("A café.\n")

    out.write_text("A café.\nA dog.\n", encoding="utf-8")
    with pytest.raises(InputError, match="--encoding"):
        run(memory=memory)
    assert memory.read_bytes() == SAVED.encode("cp1252")
    assert out.read_text("utf-8") == "A café.\nA dog.\n"

    run(memory=memory, encoding="cp1252")
    assert memory.read_text("utf-8-sig") == SAVED + "de,en,Ein Hund.,A dog.\n"
