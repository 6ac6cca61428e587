"""A review without a browser: what reaches the memory, and what the next run makes of it."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import pivotmt
from pivotmt.core.errors import InputError, RunFailed
from pivotmt.core.records import Entry, Flag
from pivotmt.memory.file import add_to_memory, read_memory
from pivotmt.web.pages.explanations import FLAGS, explain_sentence
from pivotmt.web.pages.reviewing import Reviews, Submission
from pivotmt.web.pages.standing import PAGE_SIZE, Filters
from pivotmt.web.pages.suggestions import with_markup
from pivotmt.web.settings import service_settings

CONFIG = """memory = "{memory}"
[[files]]
source = "{source}"
from = "en"
to = "{to}"
out = "{{lang}}{suffix}"
"""
MESSAGES = {"save": "Save {name}", "verb": "Open", "state": "Open", "loop": "Go again and again"}
CATS = "{n, plural, one {# cat sleeps} other {# cats sleep}}"
PO = """msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

#. On the first screen
msgid "One cat"
msgid_plural "%d cats"
msgstr[0] ""
msgstr[1] ""
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, stand_in):
    monkeypatch.chdir(tmp_path)


class Reviewer:
    """Someone with the page of a repository or of its first run, as they last loaded it."""

    def __init__(self, kind="repository", **settings):
        self.reviews = Reviews(service_settings(settings))
        choices = self.reviews.subjects.choices()
        self.subject = choices[0 if kind == "repository" else -1]["id"]
        self.load()

    def load(self, **filters):
        self.page = self.reviews.page(self.subject, Filters(**{"show": "all"} | filters))
        self.rows = {row["key"]: row for row in self.page["segments"]}
        return {key: (row["status"], row["text"]) for key, row in self.rows.items()}

    def save(self, texts, apart=False):
        """None approves."""
        rows = [(self.rows[key], text) for key, text in texts.items()]
        made = [
            Submission(row["id"], row["version"], text or row["text"], apart) for row, text in rows
        ]
        return self.reviews.save(self.subject, made)

    def undo(self, reply):
        return self.reviews.undo(self.subject, reply["undo"])


def synced(content=MESSAGES, name="en.json", to="de", memory="memory.csv"):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    config = CONFIG.format(source=name, to=to, memory=memory, suffix=Path(name).suffix)
    Path("pivotmt.toml").write_text(config)
    return sync()


def sync():
    pivotmt.sync(tracking=False)
    return json.loads(Path("de.json").read_text()) if Path("de.json").exists() else None


def remembered(name="memory.csv"):
    return {(one.source, one.context): one.translation for one in read_memory(Path(name), print)}


def reasons(reply):
    return " ".join(one["reason"] for one in reply["refused"].values())


@pytest.fixture(params=["repository", "run"])
def kind(request):
    return request.param


def test_the_worst_come_first_and_filters_narrow_them(kind):
    synced()
    reviewer = Reviewer(kind)
    assert next(iter(reviewer.rows)) == "loop"
    assert reviewer.rows["loop"]["flags"][0]["name"] == "Repeats itself"
    assert [*reviewer.load(flag="any")] == [*reviewer.load(flag="loop")] == ["loop"]
    assert [*reviewer.load(search="SAVE  {")] == ["save"]
    assert len(reviewer.load(language="deu_Latn", file="de.json")) == 4
    assert not reviewer.load(language="fra_Latn") and not reviewer.load(file="fr.json")


def test_a_correction_is_checked_saved_shown_after_a_restart_and_used(kind):
    synced()
    reviewer = Reviewer(kind)
    assert reasons(reviewer.save({"save": "Sichern"})) == "It lacks {name}."
    assert not Path("memory.csv").exists()
    assert reviewer.save({"save": "{name} sichern"})["progress"][""] == {"done": 1, "total": 4}
    assert Reviewer(kind).load(show="done") == {"save": ("corrected", "{name} sichern")}
    assert sync()["save"] == "{name} sichern"


def test_a_bulk_approval_takes_the_good_ones_and_is_undone_as_one(kind):
    synced()
    reviewer = Reviewer(kind)
    reply = reviewer.save({"loop": None, "verb": None, "save": "Sichern"})
    assert len(reply["saved"]) == 2 and len(reply["refused"]) == 1
    assert [*reviewer.load(show="open")] == ["save"]
    assert reviewer.undo(reply)["progress"]["deu_Latn"]["done"] == 0
    assert not remembered()


@pytest.mark.parametrize("memory", ["memory.csv", "memory.tmx"])
def test_undoing_each_step_leaves_the_memory_as_it_was(memory):
    add_to_memory(Path(memory), [Entry("eng_Latn", "deu_Latn", "Quit", "Beenden")])
    before = Path(memory).read_bytes()
    synced(memory=memory)
    reviewer = Reviewer()
    first = reviewer.save({"loop": "Eins"})
    reviewer.load()
    reviewer.undo(reviewer.save({"loop": "Zwei"}))
    assert reviewer.load()["loop"] == ("corrected", "Eins")
    reviewer.undo(first)
    assert Path(memory).read_bytes() == before


def test_a_second_reviewer_is_shown_the_firsts_work_and_can_then_replace_it(kind):
    synced()
    first, second = Reviewer(kind), Reviewer(kind)
    reply = first.save({"loop": "Immer wieder"})
    late = second.save({"loop": None, "save": None})
    assert len(late["saved"]) == 1 and "Someone else" in reasons(late)
    assert "Immer wieder" in [one["text"] for one in late["states"]]
    second.load()
    second.save({"loop": "Wieder und wieder"})
    with pytest.raises(InputError, match="Someone else has changed it"):
        first.undo(reply)
    assert sync()["loop"] == "Wieder und wieder"


def test_of_many_who_save_at_once_only_one_is_told_that_it_is_saved():
    synced()
    reviewers = [Reviewer() for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda n: reviewers[n].save({"loop": f"Text {n}"}), range(6)))
    assert [f"Text {n}" for n in range(6) if replies[n]["saved"]] == [*remembered().values()]


def test_one_source_can_get_a_translation_for_each_key(kind):
    synced()
    reviewer = Reviewer(kind)
    reviewer.save({"verb": "Öffnen"})
    assert reviewer.load()["state"] == ("corrected", "Öffnen")
    reviewer.save({"state": "Ofen"}, apart=True)
    reviewer.load()
    reviewer.save({"state": "Offen"})
    written = sync()
    assert (written["verb"], written["state"]) == ("Öffnen", "Offen")


def test_what_sync_has_written_is_corrected_again_and_not_undone():
    synced()
    reviewer = Reviewer()
    reply = reviewer.save({"loop": "Eins"})
    sync()
    with pytest.raises(InputError, match="gone into the files"):
        reviewer.undo(reply)
    assert reviewer.load()["loop"] == ("by a person", "Eins")
    reviewer.save({"loop": "Zwei"})
    assert sync()["loop"] == "Zwei"
    reviewer.load()
    assert reviewer.save({"loop": "Eins"})["saved"] and sync()["loop"] == "Eins"


def test_a_persons_text_in_the_file_and_a_changed_source_are_noticed():
    Path("de.json").write_text('{"verb": "Aufmachen"}')
    synced()
    reviewer = Reviewer()
    assert reviewer.load()["verb"] == ("by a person", "Aufmachen")
    Path("en.json").write_text(json.dumps(MESSAGES | {"loop": "Stop", "new": "New"}))
    assert "original has changed" in reasons(reviewer.save({"loop": "Los", "verb": "Öffnen"}))
    reviewer.load()
    assert [reviewer.rows[key]["flags"][-1]["id"] for key in ("loop", "new")] == [
        "stale",
        "missing",
    ]
    reviewer.save({"loop": "Halt", "new": "Neu"})
    assert sync().items() >= {"verb": "Öffnen", "loop": "Halt", "new": "Neu"}.items()


def test_a_whole_icu_message_is_shown_as_it_was_typed():
    synced({"cats": CATS})
    reviewer, text = Reviewer(), "{n, plural, one {# Katze schläft} other {# Katzen schlafen}}"
    assert "lacks the form `one`" in reasons(reviewer.save({"cats": "{n, plural, other {# K}}"}))
    with_zero = text.replace("one {", "=0 {Keine Katze schläft} one {")
    assert "a form that you have added" in reasons(reviewer.save({"cats": with_zero}))
    reviewer.save({"cats": text})
    assert reviewer.load() == {"cats": ("corrected", text)}
    assert sync() == {"cats": text}


def test_each_form_of_a_gettext_plural_is_corrected_with_its_variable(kind):
    synced(PO, "en.po", "cs")
    reviewer, texts = Reviewer(kind), ["%d kočka", "%d kočky", "%d koček"]
    assert {row["note"] for row in reviewer.rows.values()} == {"On the first screen"}
    assert "%d = 2" in {row["count"] for row in reviewer.rows.values()}
    wanted = dict(zip(sorted(reviewer.rows), texts, strict=True))
    assert not reviewer.save(wanted)["refused"]
    assert {key: text for key, (_, text) in reviewer.load().items()} == wanted
    sync()
    assert all(f'msgstr[{n}] "{text}"' in Path("cs.po").read_text() for n, text in enumerate(texts))


def test_a_paragraph_keeps_its_links(kind):
    synced("# Cats\n\nSee [the cats](cats.md) now.\n", "en.md")
    reviewer = Reviewer(kind)
    key = next(key for key, row in reviewer.rows.items() if "See" in row["source"])
    assert "cats.md" in reasons(reviewer.save({key: "Sieh die Katzen."}))
    reviewer.save({key: "Sieh [die Katzen](cats.md)."})
    assert reviewer.load()[key] == ("corrected", "Sieh [die Katzen](cats.md).")
    sync()
    assert "\nSieh [die Katzen](cats.md).\n" in Path("de.md").read_text()


def test_a_run_of_translate_is_corrected_and_run_again():
    Path("in.txt").write_text("The cat\nThe dog\n")
    asked = {"source": "en", "target": "fr-CA", "out": "out.txt", "memory": "memory.csv"}
    pivotmt.translate(Path("in.txt"), **asked, tracking=False)
    assert Reviewer("run", memory="memory.csv").save({"2": "Le chien"})["saved"]
    pivotmt.translate(Path("in.txt"), **asked, tracking=False)
    assert Path("out.txt").read_text() == "Ωfra The cat\nLe chien\n"


def test_the_next_page_skips_nothing_after_approvals():
    synced({f"key{n}": f"Cat {n}" for n in range(PAGE_SIZE + 5)})
    reviewer = Reviewer()
    reviewer.save(dict.fromkeys(reviewer.rows))
    assert len(reviewer.load(show="open", start=reviewer.page["next"])) == 5


def test_nothing_counts_as_saved_without_a_memory_or_while_a_spreadsheet_has_it():
    synced()
    Path("~$memory.csv").touch()
    with pytest.raises(RunFailed, match="open in a spreadsheet"):
        Reviewer().save({"loop": None})
    Path("pivotmt.toml").write_text(Path("pivotmt.toml").read_text().partition("\n")[2])
    with pytest.raises(InputError, match="--memory"):
        Reviewer().save({"loop": None})


def test_every_flag_is_explained():
    assert set(Flag.__args__) <= FLAGS.keys()


@pytest.mark.parametrize(
    ("score", "flags", "reason"),
    [(-2, [], "the best score"), (0, ["loop"], "more warnings"), (None, [], "dropped out")],
)
def test_the_reason_for_a_win_is_one_that_the_candidates_show(score, flags, reason):
    won = {"path": "direct", "via": None, "text": "A .", "score": -1, "flags": []}
    lost = {"path": "fra_Latn#2", "via": "F", "text": "B", "score": score, "flags": flags}
    sentence = {"source": "S", "translation": "A.", "chosen": "direct", "candidates": [won, lost]}
    explained = explain_sentence(sentence)
    assert reason in explained["reason"]
    assert explained["candidates"][1]["paths"] == ["through French"]
    assert [one["text"] for one in explained["pivots"]] == ["F"]


def test_the_service_takes_the_repositorys_settings():
    Path("pivotmt.toml").write_text('model = "ours"\nbeam = 2')
    settings = service_settings({"beam": 3})
    assert (settings.model, settings.config, settings.beam) == ("ours", Path("pivotmt.toml"), 3)


def test_a_correction_goes_into_the_memory_that_its_run_reads(monkeypatch):
    Path("job").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir("job")
        pivotmt.translate(text="Open", source="en", target="de", memory="own.csv")
    assert Reviewer("run", memory="other.csv").save({"1": "Auf"})["saved"]
    assert remembered("job/own.csv") == {("Open", ""): "Auf"} and not Path("other.csv").exists()


def test_an_open_page_outlasts_a_sync_that_moves_its_paragraphs():
    synced("The cat sleeps.\n", "en.md")
    reviewer = Reviewer()
    synced("# Pets\n\nThe cat sleeps.\n", "en.md")
    assert reviewer.save({"line 1": "Die Katze schläft."})["saved"]
    sync()
    assert Path("de.md").read_text().endswith("\nDie Katze schläft.\n")


@pytest.mark.parametrize(
    ("whole", "plain", "other", "marked"),
    [
        ("Ja. Im **Garten**.", "Im Garten.", "In einem Garten.", "In einem **Garten**."),
        (
            "Das [grüne Feld](a.html).",
            "Das grüne Feld.",
            "Das grüne Gras.",
            "Das [grüne Gras](a.html).",
        ),
        ("<0>Er</0> malt <1>sie</1>", "Er malt sie", "Maler", "<0>Maler</0><1></1>"),
        ("A " + "* " * 99, "A " + "* " * 40 + "b", "Other", "Other"),
        ("A *b* c", "Not there", "Other", "Other"),
    ],
)
def test_a_suggestion_gets_the_markup_of_the_translation(whole, plain, other, marked):
    sentence = with_markup({"translation": plain, "candidates": [{"text": other}]}, whole)
    assert sentence["candidates"][0]["marked"] == marked
