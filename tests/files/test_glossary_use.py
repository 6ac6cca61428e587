"""What a run makes of `--glossary`."""

import pytest
from chat_server import ChatServer, completion

from pivotmt import InputError, combine, evaluate


@pytest.fixture
def terms(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("de,cs,en\nFrau,dáma,lady\nHund,hafan,\nKobo Toolbox,,\n", encoding="utf-8")
    return path


def computed(result):
    return sum(stage["computed"] for stage in result.summary["stages"].values())


@pytest.mark.parametrize("strategy", ["pivot:en", "maxens", "auto"])
def test_terms_come_through_inflected_and_names_unchanged(strategy, quick, mini, terms):
    texts = ["Drei Frauen tanzen auf der Straße.", "Ein Mann benutzt die Kobo Toolbox."]
    result = quick(text=texts, target="cs", model=mini, beam=4, strategy=strategy, glossary=terms)
    assert result.texts[0].startswith("Tři dámy") and "Kobo Toolbox" in result.texts[1]
    assert not any(segment.flags for segment in result.segments)
    if strategy == "pivot:en":
        first, second = (each.sentences[0].candidates[0].via for each in result.segments)
        assert "ladies" in first and "Kobo Toolbox" in second


def test_a_term_takes_the_place_of_the_models_own_word(quick, mini, terms):
    options = {"text": "Ein Hund rennt über die Wiese.", "target": "cs", "model": mini, "beam": 5}
    assert quick(**options).text.startswith("Pes běží")
    assert quick(**options, glossary=terms).text.startswith("Hafan běží")


def test_eva_falls_back_on_its_main_model(quick, mini, terms, tmp_path):
    options = {"model": mini, "sample_models": str(mini), "download_dir": tmp_path}
    result = quick(text="Eine Frau liest.", strategy="eva", glossary=terms, **options)
    assert "lady" in result.text and result.segments[0].sentences[0].chosen == "direct"


def test_a_term_that_the_model_cannot_spell_is_flagged(quick, mini, terms):
    terms.write_text("de,en\nHund,狗\n", encoding="utf-8")
    result = quick(text="Ein Hund rennt.", model=mini, glossary=terms)
    assert result.segments[0].flags == ["lost_term"]


def test_only_the_sentences_that_a_change_touches_are_computed(quick, terms):
    options = {"text": ["Eine Katze.", "Ein Hund.", "Eine Frau."], "target": "cs"}
    quick(**options)
    assert computed(quick(text="Eine Katze.", target="cs", glossary=terms)) == 0
    quick(**options, glossary=terms)
    terms.write_text(terms.read_text("utf-8").replace("hafan", "pes") + "Maus,myš,\n", "utf-8")
    assert computed(quick(**options, glossary=terms)) == 1


def test_a_sentence_that_is_just_a_term_reaches_no_model(quick, terms):
    result = quick(text=["Kobo Toolbox", "Frau:"], glossary=terms)
    assert result.texts == ["Kobo Toolbox", "lady:"] and computed(result) == 0
    assert result.segments[0].sentences[0].chosen == "glossary"


def test_a_folder_follows_the_file_and_does_not_translate_it(run, inbox):
    terms = inbox / "terms.csv"
    terms.write_text("de,en\nKatze,cat\n")
    first = run(glossary=terms)
    assert "the file of" in first["terms.csv"] and run(glossary=terms) != first
    terms.write_text("de,en\nMaus,mouse\n")
    assert run(glossary=terms) == first


def test_the_file_is_checked_first_and_never_overwritten(quick, terms):
    with pytest.raises(InputError, match="no such file"):
        quick(text="Hund", glossary=terms.with_name("other.csv"))
    with pytest.raises(InputError, match="would overwrite"):
        quick(text="Hund", glossary=terms, out=terms)


@pytest.mark.parametrize("served", [True, False])
def test_an_llm_is_told_the_terms_and_flagged_for_a_miss(served, quick, terms):
    with ChatServer() as server:
        server.answer = lambda request: completion("A woman is here.")
        llm = {"llm_model": "chat", "llm_url": server.url, "strategy": "llm-direct"}
        options = {"model": f"chat@{server.url}"} if served else llm
        result = quick(text="Die Frau mag die Kobo Toolbox.", glossary=terms, **options)
    [request] = server.requests
    assert "\nFrau = lady\n" in request.prompt and "\nKobo Toolbox\n" in request.prompt
    assert "lost_term" in result.segments[0].flags


def test_combine_prefers_the_system_that_holds_the_terms(terms):
    systems = [["A woman sings.", "A woman sits."]] * 2 + [["The lady sang.", "A girl sits."]]
    sources = ["Eine Frau singt.", "Eine Frau sitzt."]
    result = combine(sources, systems, source="de", target="en", glossary=terms)
    assert result.texts == ["The lady sang.", "A woman sits."]
    assert [segment.flags for segment in result.segments] == [[], ["lost_term"]]


def test_evaluate_takes_it(mini, terms, tmp_path):
    (tmp_path / "c.de").write_text("Eine Frau liest ein Buch.\n")
    (tmp_path / "c.en").write_text("A lady reads a book.\n")
    options = {"directions": "de:en", "strategies": "direct", "model": mini, "precision": "fp32"}
    evaluate(corpus=f"{tmp_path}/c.{{lang}}", glossary=terms, outputs=tmp_path / "out", **options)
    texts = [path.read_text() for path in (tmp_path / "out").rglob("*direct*")]
    assert texts and all("lady" in text for text in texts)
