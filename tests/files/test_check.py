"""`pivotmt check`, on anyone's translations. The texts are model-labelled."""

import csv
import json

import pytest

from pivotmt import InputError, check

GERMAN = [
    "Zwei Kinder spielen mit einem Hund am Strand.",
    "Ein Mann fährt mit dem Fahrrad durch die Stadt.",
    "",
    "Eine Gruppe von 12 Leuten steht vor einem Haus.",
    "Eine Frau liest ein Buch.",
]
ENGLISH = [
    "Two children are playing with a dog on the beach.",
    "A woman in a red dress is singing on a stage.",
    "",
    "A group of 21 people stands in front of a house.",
    "",
]
FLAGS = [[], ["unfaithful"], [], ["lost_number"], ["failed"]]


@pytest.fixture
def way(mini):
    return {"source": "de", "target": "en", "model": mini}


def test_each_segment_gets_flags_and_a_confidence(way):
    segments = check(GERMAN, ENGLISH, **way).segments
    assert [segment.flags for segment in segments] == FLAGS
    assert segments[0].confidence > 0.7 > 0.2 > segments[1].confidence
    assert check(GERMAN, ENGLISH, **way).summary["stages"]["rank"]["computed"] == 0


def test_the_command_shows_the_flagged_and_a_reviewer_gets_them(mini, write, cli, tmp_path):
    files, details = (write("de.txt", GERMAN), write("en.txt", ENGLISH)), tmp_path / "d.jsonl"
    options = "--from", "de", "--to", "en", "--model", mini, "--details", details
    assert cli("check", *files, *options).code == 0
    result = cli("check", *files, *options, "--strict")
    assert result.code == 1 and "3 of 5 segments are flagged" in result.out
    assert ENGLISH[1] in result.out and ENGLISH[0] not in result.out
    assert [json.loads(line)["flags"] for line in details.read_text().splitlines()] == FLAGS
    assert cli("review", "export", "--out", tmp_path / "sheet.csv").code == 0
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig") as sheet:
        assert [row["key"] for row in csv.DictReader(sheet)][:2] == ["5", "2"]


def test_a_memory_is_checked_in_the_named_direction(way, write):
    rows = [f"de,en,{GERMAN[0]},{ENGLISH[0]}", "de,fr,Ja.,Oui.", f"de,en,{GERMAN[1]},{ENGLISH[1]}"]
    memory = write("memory.csv", ["source_language,target_language,source,translation", *rows])
    found = [(segment.key, segment.flags) for segment in check(memory, **way).segments]
    assert found == [("1", []), ("3", ["unfaithful"])]
    with pytest.raises(InputError, match="no translation for deu_Latn:ces_Latn"):
        check(memory, **way | {"target": "cs"})


def test_shared_addresses_do_not_make_an_invention_look_faithful(way):
    link = " https://example.org/some/long/address/with/many/parts?and=a&long=query"
    [segment] = check([GERMAN[1] + link], [ENGLISH[1] + link], **way).segments
    assert segment.flags == ["unfaithful"]


def test_a_language_that_the_model_lacks_is_still_checked_for_form(way, caplog):
    [segment] = check(["Es kostet 12 Euro."], ["Costa 21 euro."], **way | {"target": "it"}).segments
    assert segment.flags == ["lost_number"] and "Meaning was not checked" in caplog.text


def test_what_cannot_be_paired_is_refused(way, write):
    with pytest.raises(InputError, match="lines"):
        check(GERMAN, ENGLISH[:2], **way)
    with pytest.raises(InputError, match="Name its translation"):
        check(write("de.txt", GERMAN), **way)


def po(pairs):
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
    return [header, *(f'msgid "{source}"\nmsgstr "{text}"\n' for source, text in pairs)]


def test_messages_are_paired_by_key_and_a_missing_one_is_flagged(way, write):
    german = write("de.json", [json.dumps({"a": GERMAN[0], "b": GERMAN[1], "c": GERMAN[4]})])
    english = write("en.json", [json.dumps({"b": ENGLISH[1], "a": ENGLISH[0]})])
    found = {segment.key: segment.flags for segment in check(german, english, **way).segments}
    assert found == {"a": [], "b": ["unfaithful"], "c": ["failed"]}


def test_a_file_that_holds_both_sides_is_checked_alone(way, write):
    catalog = write("en.po", po(zip(GERMAN[:2], ENGLISH[:2], strict=True)))
    assert [segment.flags for segment in check(catalog, **way).segments] == FLAGS[:2]
    table = write("mined.tsv", ["de\ten", *map("\t".join, zip(GERMAN[:2], ENGLISH, strict=False))])
    segments = check(table, column="de", target_column="en", **way).segments
    assert [segment.flags for segment in segments] == FLAGS[:2]


def test_a_pages_paragraphs_are_paired_in_order(way, write):
    german = write("de.md", [f"# {GERMAN[0]}", "", f"*{GERMAN[1]}*"])
    english = write("en.md", [f"# {ENGLISH[0]}", "", f"*{ENGLISH[1]}*"])
    assert [segment.flags for segment in check(german, english, **way).segments] == FLAGS[:2]
    with pytest.raises(InputError, match="cannot be paired"):
        check(german, write("short.md", [ENGLISH[0]]), **way)
