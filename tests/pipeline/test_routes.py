"""Served translators, and a different model on each hop."""

import re

import duckdb
import pytest
from chat_server import ChatServer, completion
from tiny_translators import save_tiny_llm, save_tiny_marian, save_tiny_t5

from pivotmt import InputError, translate
from pivotmt.core.records import Candidate
from pivotmt.core.routes import parse_routes, route_for
from pivotmt.core.settings import Settings
from pivotmt.pipeline.run import Run
from pivotmt.pipeline.strategies.consensus import by_consensus

GERMAN = "Der alte Mann liest heute ein Buch."
REPLIES = {
    ("German", "English"): "The old man is reading a book today.",
    ("German", "Spanish"): "El anciano está leyendo un libro hoy.",
    ("German", "French"): "Le chat dort sur le canapé du salon.",
    ("English", "French"): "Le vieil homme lit un livre aujourd'hui.",
    ("Spanish", "French"): "Le vieil homme lit un roman aujourd'hui.",
}


def hop_of(request):
    return re.search(r"from (\w+) into (\w+)", request.prompt).groups()


@pytest.fixture
def server():
    with ChatServer() as server:
        server.answer = lambda r: completion(f"Here is the translation:\n{REPLIES[hop_of(r)]}")
        server.model = f"chat@{server.url}"
        yield server


def run(**options):
    return translate(**{"text": GERMAN, "source": "de", "target": "fr", "beam": 2} | options)


def test_the_more_specific_route_wins_and_then_the_first():
    routes = parse_routes(["*:*=any", "*:ko=into", "en:*=from", "eng:ast=a@http://h/v1"])
    hops = ["eng_Latn:ast_Latn", "eng_Latn:kor_Hang", "eng_Latn:deu_Latn", "deu_Latn:eng_Latn"]
    models = [route_for(routes, *hop.split(":")).model for hop in hops]
    assert models == ["a@http://h/v1", "into", "from", "any"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"routes": "en=m"}, "SOURCE:TARGET=MODEL"),
        ({"routes": "en:xx=m"}, "Unknown language"),
        ({"routes": "en:fr=a,eng:fra=b"}, "two routes"),
        ({"routes": "en:fr=m@http://me:secret@localhost/v1"}, "no password"),
        ({"model": "m@http://localhost/v1?key=secret"}, "no password"),
    ],
)
def test_bad_routes_and_addresses_are_refused(options, message):
    with pytest.raises(InputError, match=message) as error:
        run(**options)
    assert "secret" not in str(error.value)


def test_a_hop_is_served_once_and_is_in_the_view_of_hops(tiny, server, tmp_path):
    options = {"model": tiny, "routes": f"en:fr={server.model}", "strategy": "pivot:en"}
    first = run(**options)
    [request] = server.take_requests()
    assert first.segments[0].sentences[0].candidates[0].via in request.prompt
    assert first.text == run(**options).text == REPLIES["English", "French"]
    assert not server.requests
    with duckdb.connect(tmp_path / "cache.duckdb", read_only=True) as database:
        query = "SELECT model, translation FROM hops WHERE target_language = 'fra_Latn'"
        [(model, raw)] = database.execute(query).fetchall()
    assert model == server.model and raw.endswith(first.text)


def test_auto_ranks_a_served_models_paths_by_consensus(server):
    [sentence] = run(model=server.model).segments[0].sentences
    assert sorted(map(hop_of, server.requests)) == sorted(REPLIES)
    assert [each.path for each in sentence.candidates][2:] == ["direct"]
    assert sentence.translation.startswith("Le vieil homme") and 0 < sentence.confidence < 1


@pytest.mark.parametrize(
    ("effort", "direct", "requests"), [("low", None, 1), ("low", GERMAN, 5), ("high", None, 5)]
)
def test_without_scores_only_the_guards_raise_the_effort(
    effort, direct, requests, server, monkeypatch
):
    if direct:
        monkeypatch.setitem(REPLIES, ("German", "French"), direct)
    [segment] = run(model=server.model, effort=effort).segments
    assert (len(server.requests), segment.flags) == (requests, [])


def test_consensus_puts_flags_first_and_keeps_a_lone_beams_best():
    loops = [Candidate(path, "a a a", flags=["loop"]) for path in "ab"]
    assert by_consensus(Settings(), [*loops, Candidate("c", "clean")])[0].path == "c"
    beam = [Candidate("direct", "one"), Candidate("direct#2", "two"), Candidate("direct#3", "two!")]
    assert [each.path for each in by_consensus(Settings(), beam)] == ["direct"]


@pytest.mark.parametrize(
    "options",
    [
        {"strategy": "maxens"},
        {"strategy": "best"},
        {"strategy": "mbr", "candidates": "direct,multiavg"},
        {"strategy": "mbr", "candidates": "sampled"},
        {"strategy": "direct", "source_contrast": 0.5},
    ],
)
def test_what_needs_tokens_is_refused_before_anything_is_sent(options, server):
    with pytest.raises(InputError, match="needs each token's probability"):
        run(model=server.model, **options)
    assert not server.requests


def test_an_ensemble_reads_served_pivots_but_needs_one_model_for_its_last_hop(tiny, server):
    options = {"model": tiny, "strategy": "maxens", "pivots": "en,es"}
    [sentence] = run(**options, routes=f"de:*={server.model}").segments[0].sentences
    assert [view.text for view in sentence.views] == list(REPLIES.values())[:2]
    with pytest.raises(InputError, match="only text"):
        run(**options, routes=f"en:fr={server.model}")


def test_the_key_goes_only_to_its_own_server_and_is_stored_nowhere(server, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with ChatServer() as other:
        other.answer = server.answer
        routes = f"en:fr=chat@{other.url}"
        run(model=server.model, routes=routes, llm_url=server.url, strategy="pivot:en")
    assert [request.key for request in server.requests + other.requests] == ["sk-secret", "none"]
    with duckdb.connect(tmp_path / "cache.duckdb", read_only=True) as database:
        for table in ("recipes", "translations", "runs"):
            assert "sk-secret" not in str(database.execute(f"FROM {table}").fetchall())


def test_a_dry_run_and_the_spending_cap_cover_served_hops(server):
    assert run(model=server.model, dry_run=True).summary["llm"]["requests"] == 5
    with pytest.raises(Exception, match="max-llm-tokens"):
        run(model=server.model, strategy="direct", max_llm_tokens=1)
    assert not server.requests


def test_two_one_way_models_make_a_path_that_neither_has(tmp_path):
    first = save_tiny_marian(tmp_path / "ur-en", "ur", "en")
    second = save_tiny_marian(tmp_path / "en-ast", "en", "ast")
    options = {"text": "Two", "source": "ur", "target": "ast", "routes": f"*:ast={second}"}
    [sentence] = run(**options, model=first).segments[0].sentences
    assert sentence.chosen.startswith("eng_Latn")
    with pytest.raises(InputError, match="does not know urd_Arab"):
        run(**options, model=first, strategy="direct")


def test_routes_that_cover_every_hop_never_look_at_the_model(tiny, server):
    result = run(
        model="./missing", routes=f"de:en={tiny},en:fr={server.model}", strategy="pivot:en"
    )
    assert result.text == REPLIES["English", "French"]


def test_family_describes_the_model_alone(tiny, tmp_path):
    t5 = save_tiny_t5(tmp_path / "t5")
    own = run(model=tiny, strategy="direct").text
    assert run(model=t5, family="t5", direct_model=tiny, strategy="direct").text == own


def test_a_folder_beside_a_server_is_that_servers_name_for_its_model(server, tiny):
    server.answer = lambda request: completion("Le vieil homme lit.")
    run(strategy="mbr", candidates="llm", sample_models=str(tiny), llm_url=server.url)
    assert [request.body["model"] for request in server.requests] == [str(tiny)]


def test_a_local_llm_gives_candidates(tiny, tmp_path):
    llm = str(save_tiny_llm(tmp_path / "mine"))
    options = {"text": "da", "model": tiny, "strategy": "mbr", "candidates": "direct"}
    for more, paths in [({}, []), ({"samples": 2, "temperature": 1}, ["llm:mine#2"])]:
        [sentence] = run(**options, sample_models=llm, **more).segments[0].sentences
        assert sorted(each.path for each in sentence.candidates) == ["direct", "llm:mine", *paths]


def test_a_served_model_has_no_weights_and_keeps_its_stored_keys():
    settings = Settings(model="chat@http://127.0.0.1:1/v1", db=":memory:")
    models = Run("translate", settings).models
    assert models.description(settings) == {
        "weights": {"fingerprint": "chat at http://127.0.0.1:1/v1"},
        "family": "llm",
        "precision": "its server's precision",
    }
    with pytest.raises(InputError, match="is on a server"):
        models.weights(settings.model)
