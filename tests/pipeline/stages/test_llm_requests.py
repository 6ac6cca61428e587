"""The `llm` strategies against a server that misbehaves. `combine` gives the candidates."""

import json
import random
import threading
from collections import Counter
from email.utils import formatdate
from time import time

import duckdb
import pytest
from chat_server import Answer, ChatServer, completion, error, polite

from pivotmt import InputError, RunFailed, combine, translate
from pivotmt.core.merging_recipes import Connection, LlmRecipe
from pivotmt.core.settings.load import load_settings
from pivotmt.models.llm import client
from pivotmt.pipeline.stages.llm import llm_recipe

KEY = "sk-test-0123456789"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "_FIRST_BACKOFF", 0.0)
    with ChatServer() as running:
        yield running


@pytest.fixture
def run(server, tmp_path):
    def merge(count=3, second="Dog number {} is asleep.", **settings):
        columns = {"de": "Der Hund {} schläft.", "one": "The dog {} sleeps.", "two": second}
        for name, line in columns.items():
            (tmp_path / name).write_text("".join(line.format(i) + "\n" for i in range(count)))
        files = [tmp_path / "one", tmp_path / "two"]
        llm = {"strategy": "llm", "ranker": "fixed", "llm_model": "chat", "llm_url": server.url}
        return combine(tmp_path / "de", files, source="de", target="en", **llm | settings)

    return merge


def number(request):
    return int(request.source.split()[2])


def stored(tmp_path, query):
    with duckdb.connect(tmp_path / "cache.duckdb") as database:
        return database.sql(query).fetchall()


def fallbacks(result):
    return [i for i, segment in enumerate(result.segments) if "llm_fallback" in segment.flags]


def test_replies_are_stored_raw_and_paid_for_once(run, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    first = run()
    assert first.segments[1].translation == "The dog 1 sleeps. (ok)"
    assert first.summary["llm"]["tokens"] == 300
    for request in server.take_requests():
        assert (request.key, request.body["temperature"], request.body["top_p"]) == (KEY, 0, 0.1)
        assert f"English candidate 2: Dog number {number(request)} is asleep." in request.prompt
    [row] = stored(tmp_path, "SELECT output FROM merges LIMIT 1")
    assert json.loads(row[0])["reply"].startswith("Sure! Here is")
    tables = [name for (name,) in stored(tmp_path, "SHOW TABLES")]
    assert not any(KEY in str(stored(tmp_path, f"FROM {name}")) for name in tables)

    monkeypatch.setenv("OPENAI_API_KEY", "another")
    assert run(llm_concurrency=1, llm_timeout=5).text == first.text
    assert server.requests == []


def test_requests_are_concurrent(run, server):
    together = threading.Barrier(4, timeout=10)
    server.answer = lambda request: (together.wait(), polite(request))[1]
    assert fallbacks(run(8, llm_concurrency=4, llm_retries=0)) == []


FAULTS = [
    error(408),
    error(500),
    Answer("<html>Bad gateway</html>", 502),
    Answer('{"choices": [{"mess'),
    Answer({"choices": []}),
    Answer("null"),
    Answer('data: {"choices": [{"delta": {"content": "The"}}]}\n\n'),
    completion("Too late.", delay=1.5),
]


def test_every_sentence_ends_translated_or_flagged_and_a_rerun_asks_only_for_failures(run, server):
    dice = random.Random(0)
    script = {i: [dice.choice(FAULTS) for _ in range(i % 4)] for i in range(28)}
    server.answer = lambda r: script[number(r)].pop() if script[number(r)] else polite(r)
    result = run(28, llm_retries=2, llm_timeout=1)
    unlucky = list(range(3, 28, 4))
    assert fallbacks(result) == unlucky
    for i, segment in enumerate(result.segments):
        assert segment.translation == f"The dog {i} sleeps." + ("" if i in unlucky else " (ok)")
    assert Counter(map(number, server.take_requests())) == {i: min(i % 4 + 1, 3) for i in range(28)}
    assert fallbacks(run(28)) == []
    assert sorted(map(number, server.requests)) == unlucky


def test_unusable_replies_fall_back_and_are_not_asked_again(run, server):
    replies = [
        completion("I'm sorry, but I can't help with that."),
        completion(None),
        completion("The dog", "length"),
        completion("The dog 3 \ud83d naps."),
    ]
    server.answer = lambda request: replies[number(request)]
    for _ in range(2):
        result = run(4)
        assert fallbacks(result) == [0, 1, 2]
        assert result.text.splitlines()[2:] == ["The dog 2 sleeps.", "The dog 3 ? naps."]
        assert len(server.requests) == 4


def test_a_reply_that_is_streamed_unasked_is_joined(run, server):
    choices = [{"delta": {"content": text}} for text in ("The dog", " 0 naps.")]
    choices.append({"delta": {}, "finish_reason": "stop"})
    events = [json.dumps({"choices": [choice]}) for choice in choices] + ["[DONE]"]
    server.answer = lambda request: Answer("".join(f"data: {event}\n\n" for event in events))
    result = run(1)
    assert result.text == "The dog 0 naps."
    assert result.summary["llm"]["tokens"] > 100


def test_a_bad_request_is_not_repeated(run, server):
    server.answer = lambda request: error(400) if number(request) == 1 else polite(request)
    assert fallbacks(run(llm_thinking=True)) == [1]
    assert len(server.requests) == 3


def test_thinking_is_off_unless_it_is_asked_for(run, server):
    run(1)
    run(1, llm_thinking=True)
    off, on = (request.body for request in server.requests)
    assert off["reasoning_effort"] == "none"
    assert off["chat_template_kwargs"] == {"enable_thinking": False}
    assert not {"reasoning_effort", "chat_template_kwargs"} & set(on)
    assert on["max_tokens"] > 2048


@pytest.mark.parametrize("switch", ["reasoning_effort", "chat_template_kwargs"])
@pytest.mark.parametrize("message", ["Unknown parameter: {}.", "Invalid argument."])
def test_a_server_that_refuses_one_switch_still_gets_the_other(run, server, switch, message):
    server.answer = lambda r: error(400, message.format(switch)) if switch in r.body else polite(r)
    assert fallbacks(run(llm_concurrency=1, llm_retries=0)) == []
    assert len({"reasoning_effort", "chat_template_kwargs"} & set(server.requests[-1].body)) == 1
    assert len(server.requests) <= 3 + 2


def test_one_bad_request_does_not_turn_thinking_on(run, server):
    server.answer = lambda request: polite(request) if number(request) else error(400)
    assert fallbacks(run(llm_concurrency=1)) == [0]
    assert {"reasoning_effort", "chat_template_kwargs"} < set(server.requests[-1].body)


@pytest.mark.parametrize("cut", ["<think>First I", None])
@pytest.mark.parametrize("cap", [None, 3000])
def test_a_model_that_thinks_all_the_same_is_given_room(run, server, cut, cap):
    server.answer = lambda r: polite(r) if r.body["max_tokens"] > 999 else completion(cut, "length")
    result = run(llm_concurrency=1, max_llm_tokens=cap)
    assert (fallbacks(result), len(server.requests)) == ([], 4)
    assert result.summary["llm"]["tokens"] == 400


def test_the_limit_follows_the_sentence(server):
    options = {"source": "de", "target": "en", "llm_model": "chat", "llm_url": server.url}
    for text in ("Ein Hund.", "Ein Hund und " * 20 + "ein Kater."):
        translate(text=text, strategy="llm-direct", **options)
    short, long = (request.body["max_tokens"] for request in server.requests)
    assert short < 200 < 3 * 270 < long


@pytest.mark.parametrize("limit", [None, 8000])
def test_the_limit_shrinks_to_the_models_context(run, server, limit):
    too_long = error(400, "'max_tokens' or 'max_completion_tokens' is too large.")
    room = [50, 0, 50]
    server.answer = lambda r: too_long if r.body["max_tokens"] > room[number(r)] else polite(r)
    assert fallbacks(run(llm_reply_tokens=limit, llm_retries=0)) == [1]


def test_a_rate_limit_is_waited_out_without_using_up_the_retries(run, server, monkeypatch):
    monkeypatch.setattr(client, "_FIRST_BACKOFF", 0.002)
    waits = [error(429)] * 7
    server.answer = lambda request: waits.pop() if waits else polite(request)
    assert fallbacks(run(1, llm_retries=0)) == []
    assert server.requests[7].time - server.requests[6].time >= 0.064


def test_a_rate_limit_that_never_lifts_stops_the_run(run, server, monkeypatch):
    monkeypatch.setattr(client, "_LONGEST_WAIT", 0.2)
    server.answer = lambda request: error(429)
    with pytest.raises(RunFailed, match=r"429.*Run again later"):
        run(1)


def test_retry_after_is_respected(run, server):
    waits = [error(429, headers={"Retry-After": "0.4"})]
    server.answer = lambda request: waits.pop() if waits else polite(request)
    assert fallbacks(run(1)) == []
    assert server.requests[1].time - server.requests[0].time >= 0.4


def test_retry_after_in_its_other_forms():
    assert client._retry_after({"retry-after": formatdate(time() + 99)}) == pytest.approx(99, abs=9)
    assert client._retry_after({"retry-after-ms": "1500", "retry-after": "2"}) == 1.5
    assert [client._retry_after({"retry-after": text}) for text in ("soon", "nan", "-1")] == [0] * 3


def test_rejected_parameters_are_dropped_once(run, server):
    def reasoning_model(request):
        for name in ("max_tokens", "temperature", "top_p"):
            if name in request.body:
                return error(400, f"No '{name}'.", param=name, code="unsupported_parameter")
        return polite(request)

    server.answer = reasoning_model
    assert fallbacks(run(llm_concurrency=1, llm_retries=0, llm_thinking=True)) == []
    assert len(server.requests) == 3 + 3
    assert set(server.requests[-1].body) == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("answer", "kind", "message"),
    [
        (error(401, f"Incorrect API key: {KEY}"), InputError, "Set OPENAI_API_KEY"),
        (error(429, code="insufficient_quota"), RunFailed, "quota is exhausted"),
        (error(404, code="model_not_found"), InputError, "Check its name"),
        (error(429, headers={"Retry-After": "86400"}), RunFailed, "wait 86400 s"),
    ],
)
def test_hopeless_errors_stop_at_once(run, server, tmp_path, monkeypatch, answer, kind, message):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.answer = lambda request: polite(request) if request in server.requests[:2] else answer
    with pytest.raises(kind, match=message) as raised:
        run(40, llm_concurrency=2, out=tmp_path / "out")
    assert KEY not in str(raised.value)
    assert len(server.requests) <= 4
    assert stored(tmp_path, "SELECT count(*) FROM merges") == [(2,)]
    assert not (tmp_path / "out").exists()


def test_a_run_in_which_every_request_failed_fails(run, server, tmp_path):
    server.answer = lambda request: error(503)
    with pytest.raises(RunFailed, match=r"failed every request.*503"):
        run(100, llm_retries=0, out=tmp_path / "out")
    assert len(server.requests) < 50
    assert not (tmp_path / "out").exists()

    server.answer = lambda request: error(503) if number(request) else polite(request)
    assert fallbacks(run(2)) == [1]
    with pytest.raises(RunFailed, match="The output is written"):
        run(2, out=tmp_path / "out")
    assert (tmp_path / "out").read_text() == "The dog 0 sleeps. (ok)\nThe dog 1 sleeps.\n"


def test_a_server_that_is_gone_is_named(run):
    with ChatServer() as gone:
        pass
    with pytest.raises(RunFailed, match=f"connection to {gone.url} failed"):
        run(llm_url=gone.url)


def test_the_cap_holds_and_the_next_run_goes_on(run, server):
    first = run(12, max_llm_tokens=1000, llm_reply_tokens=100)
    sent = len(server.take_requests())
    assert 800 <= first.summary["llm"]["tokens"] == 100 * sent <= 1000
    assert len(fallbacks(first)) == 12 - sent
    assert fallbacks(run(12, max_llm_tokens=1000, llm_reply_tokens=100)) == []
    assert len(server.requests) == 12 - sent


def test_the_cap_holds_against_a_model_that_never_stops(run, server, tmp_path):
    server.answer = lambda r: completion("la la", "length", (100, r.body["max_tokens"]))
    result = run(12, max_llm_tokens=5000, llm_reply_tokens=2048)
    assert sum(100 + request.body["max_tokens"] for request in server.requests) <= 5000
    assert len(fallbacks(result)) == 12
    # The last reply was cut short by the cap, so it must not stand for the recipe's.
    assert (len(server.requests), stored(tmp_path, "SELECT count(*) FROM merges")) == (3, [(2,)])


def test_the_cap_holds_against_a_model_that_never_stops_thinking(run, server):
    server.answer = lambda r: completion("<think>", "length", (100, r.body["max_tokens"]))
    run(12, max_llm_tokens=12000)
    assert 9000 < sum(100 + request.body["max_tokens"] for request in server.requests) <= 12000


@pytest.mark.parametrize("lost", [completion("Too late.", delay=0.3), Answer("{")])
def test_the_cap_counts_replies_that_never_arrive(run, server, lost):
    run(1)
    server.take_requests()
    server.answer = lambda request: lost
    with pytest.raises(RunFailed, match="failed every request"):
        run(12, max_llm_tokens=1500, llm_reply_tokens=200, llm_timeout=0.1)
    assert 0 < (70 + 200) * len(server.requests) <= 1500


def test_a_lost_reply_is_asked_for_again_within_the_cap(run, server):
    server.answer = lambda request: polite(request) if server.requests[1:] else Answer("{")
    result = run(1, max_llm_tokens=1500, llm_reply_tokens=200)
    assert fallbacks(result) == [] and result.summary["llm"]["tokens"] > 100 + 200


def test_a_dry_run_says_what_it_would_send(run, server, tmp_path, caplog):
    run(1)
    summary = run(3, dry_run=True, out=tmp_path / "out").summary
    assert (summary["stages"]["merge"]["missing"], summary["llm"]["requests"]) == (2, 2)
    assert 200 < summary["llm"]["tokens"] < 500
    assert f"chat at {server.url}:\nEnsemble the German sentence" in caplog.text
    assert len(server.requests) == 1
    assert not (tmp_path / "out").exists()


def test_only_disagreements_are_sent(run, server):
    agreed = run(second="the dog {} sleeps", llm_when="disagree")
    assert (server.requests, fallbacks(agreed)) == ([], [])
    assert agreed.segments[0].sentences[0].chosen == "one"
    run(llm_when="disagree")
    assert len(server.requests) == 3


def test_a_flagged_reply_gives_way_to_a_clean_candidate(run, server):
    server.answer = lambda request: completion("The dog 77 sleeps.")
    assert run(1, guards="flag").segments[0].flags == ["lost_number"]
    [enforced] = run(1).segments
    assert (enforced.translation, enforced.flags) == ("The dog 0 sleeps.", ["llm_fallback"])


def test_mbr_over_samples_shares_its_first_with_llm_direct(server):
    options = {"source": "de", "target": "en", "llm_model": "chat", "llm_url": server.url}
    replies = iter(["A cat.", "A dog.", "A dog.", "A cow.", "A pig."])
    server.answer = lambda request: completion(next(replies))
    assert translate(text="Ein Hund.", strategy="llm-direct", **options).text == "A cat."
    mbr = {"text": "Ein Hund.", "strategy": "mbr", "candidates": "llm", **options}
    assert translate(samples=3, **mbr).text == "A dog."
    assert len(server.take_requests()) == 3
    translate(samples=2, temperature=0.7, **mbr)
    assert [(r.body["temperature"], "top_p" in r.body) for r in server.requests] == [
        (0.7, False)
    ] * 2


def test_the_key_goes_to_the_main_server_alone(run, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ChatServer() as other:
        result = run(1, strategy="best", sample_models=f"a,b@v2@{other.url}")
    paths = [candidate.path for candidate in result.segments[0].sentences[0].candidates]
    assert paths == ["one", "two", "llm:a", "llm:b@v2"]
    assert [request.key for request in server.requests + other.requests] == [KEY, "none"]


def test_bad_settings_are_refused_before_any_request(run, server, tmp_path):
    (tmp_path / "prompt").write_text("Improve {candidates}")
    for settings, message in [
        ({"llm_model": None}, "--llm-model"),
        ({"llm_url": "localhost:8080"}, "in the form http"),
        ({"llm_url": server.url.replace("//", "//me:secret@")}, "no password"),
        ({"llm_prompt": tmp_path / "prompt"}, r"lacks \{source\}"),
        ({"llm_prompt": tmp_path / "absent"}, "absent"),
    ]:
        with pytest.raises(InputError, match=message):
            run(**settings)
    assert server.requests == []


def test_openai_needs_a_key(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(InputError, match="set OPENAI_API_KEY"):
        llm_recipe(load_settings({}), "any", "{source}", 0)


def test_all_that_changes_a_reply_is_in_the_key():
    recipe = LlmRecipe(url="http://127.0.0.1", model="a", prompt="{source}")
    changes = {"url": "x", "model": "b", "prompt": "y", "temperature": 1.0, "top_p": None}
    changes |= {"reply_tokens": 5, "sample": 1, "thinking": True}
    keys = {recipe.model_copy(update={name: to}).keys([{}])[0] for name, to in changes.items()}
    assert len(keys | set(recipe.keys([{}]))) == len(changes) + 1
    slower = recipe.model_copy(update={"connection": Connection(timeout=1, key_variable="K")})
    assert slower.keys([{}]) == recipe.keys([{}])


def test_released_replies_keep_their_keys():
    recipe = LlmRecipe(url="u", model="m", prompt="p")
    assert recipe.to_json() == (
        '{"method":"llm","model":"m","prompt":"p","reply_tokens":2048,"sample":0,'
        '"temperature":0.0,"top_p":0.1,"url":"u","version":1}'
    )


def test_a_cut_off_reply_is_asked_for_again_only_under_another_limit(run, server):
    server.answer = lambda r: polite(r) if r.body["max_tokens"] > 999 else completion("A", "length")
    for _ in range(2):
        assert fallbacks(run(1)) == [0]
        assert fallbacks(run(1, llm_reply_tokens=2048)) == []
    assert len(server.requests) == 2


@pytest.mark.parametrize("cap", [None, 9000])
def test_a_reply_that_was_cut_off_is_asked_again_under_a_given_limit(run, server, cap):
    server.answer = lambda r: polite(r) if r.body["max_tokens"] > 999 else completion("A", "length")
    assert fallbacks(run(1)) == [0]
    assert fallbacks(run(1, llm_reply_tokens=2048, max_llm_tokens=cap)) == []


def test_the_timeout_ends_headers_that_drip(run, server):
    # The headers end in a wrong key's error, which a client that read them all would report.
    server.answer = lambda request: Answer("", 401, header_drip=0.05)
    with pytest.raises(RunFailed, match=r"did not reply in 0\.3 s"):
        run(1, llm_timeout=0.3, llm_retries=0)


@pytest.mark.parametrize("status", [200, 500])
def test_the_timeout_ends_a_reply_that_drips(run, server, status):
    server.answer = lambda request: Answer(polite(request).body, status, drip=0.05)
    with pytest.raises(RunFailed, match=r"did not reply in 0\.3 s"):
        run(1, llm_timeout=0.3, llm_retries=0)
