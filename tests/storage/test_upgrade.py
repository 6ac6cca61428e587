"""Databases of earlier formats open whole, and what they hold is found again."""

import json

import duckdb
import pytest

from pivotmt.core.cards import TranslatorFacts
from pivotmt.core.hop_recipes import ServedRecipe
from pivotmt.core.recipes import DecodeRecipe, TranslationModel, Weights, canonical_json, digest
from pivotmt.storage.cards import find_card
from pivotmt.storage.database import Database
from pivotmt.storage.rows import find_rows
from pivotmt.storage.schema import MIGRATIONS, latest_version, stored_version
from pivotmt.storage.written_files import text_hash, translation_hash
from pivotmt.text.punctuation import MARKS

# The recipes as those releases spelled them. A key is the hash of the recipe and the input.
HOP = (
    '{"beam":5,"language_contrast":0.0,"method":"direct","model":{"family":"nllb",'
    '"precision":"fp32","weights":{"fingerprint":"f"}},"source_contrast":0.0,"version":1}'
)
SERVED = (
    '{"method":"served","model":{"weights":{"fingerprint":"m@http://h/v1"}},"prompt":"\\"p\\"",'
    '"reply_tokens":2048,"sample":0,"temperature":0.0,"top_p":0.1,"url":"http://h/v1","version":1}'
)
ROWS = [
    (HOP, "whole", {"text": "pes", "flags": []}),
    (HOP, "cut by the fixed cap", {"text": "p", "flags": ["truncated"]}),
    (HOP, "cut after growing", {"text": "pp", "flags": ["truncated"], "given_room": True}),
    (SERVED, "paid für", {"text": "pes", "finish_reason": "stop"}),
    (SERVED, "paid and cut", {"text": "p", "finish_reason": "length"}),
]
FACTS = {
    "detected": {"family": "nllb", "languages": ["deu_Latn"], "parameters": 1},
    "t5": {"family": "t5", "languages": [], "parameters": 1, "unknown_marks": None},
    "m2m100": {"family": "m2m100", "languages": [], "parameters": 1, "unknown_marks": "…"},
}
FILLED = """
    INSERT INTO runs VALUES (
        'one', 'translate', 'translate in/ deu→ces', 'completed', now(), now(),
        '{"input": "in", "out": "out", "strategy": "direct"}', '{}'
    );
    INSERT INTO written_files (path, digest, input) VALUES ('/out/sub/a.txt', 'd', '/in/sub/a.txt');
    INSERT INTO run_outputs VALUES
        ('one', 'sub/a.txt', 'de:cs', 1, 'Ein Hund', ' ten  pes ', NULL, '{}'),
        ('one', 'sub/a.txt', 'de:cs', 2, '', '', NULL, '{}'),
        ('one', 'sub/a.txt', 'de:cs', 0, 'Tür', 'dveře', NULL, '{}'),
        ('two', 'auto', 'de:cs', 1, 'Hund', 'pes', 'Pes', '{}');
    INSERT INTO evaluation_systems VALUES (
        'two', NULL, 0, 'auto', 'de:cs',
        '{"lead_metric": "chrf", "segment_scores": [9, 41.5]}', NULL
    );
"""


def item(text):
    return {"views": [["deu_Latn", text]], "target": "ces_Latn"}


@pytest.fixture(scope="module", params=[1, 2])
def upgraded(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("old") / "old.duckdb"
    with duckdb.connect(path) as old:
        for script in sorted(MIGRATIONS.glob(f"00[1-{request.param}]_*.sql")):
            old.execute(script.read_text(encoding="utf-8"))
        old.execute(f"INSERT INTO schema_version VALUES ({request.param}); {FILLED}")
        for recipe, text, output in ROWS:
            input = canonical_json(item(text))
            row = [digest(recipe + input), digest(recipe), input, canonical_json(output)]
            old.execute("INSERT INTO translations VALUES (?, ?, ?, ?, 1, 'one', now())", row)
            old.execute("INSERT INTO run_rows VALUES ('one', 'translations', ?)", row[:1])
            old.execute("INSERT OR IGNORE INTO recipes VALUES (?, ?)", [digest(recipe), recipe])
        card = json.dumps({"fingerprint": "f", "translator_facts": FACTS}, separators=",:")
        old.execute("INSERT INTO model_cards VALUES ('m', ?)", [card])
    return Database(path)


def ask(database, query):
    with database.connect(read_only=True) as connection:
        assert stored_version(connection) == latest_version()
        return connection.sql(query).fetchall()


def found(database, recipe, text):
    rows = find_rows(database, "translations", recipe.keys([item(text)]))
    return next((row.output for row in rows.values()), None)


def test_hops_are_reused_unless_the_fixed_cap_cut_them_off(upgraded):
    weights = Weights(fingerprint="f", location="m")
    model = TranslationModel(weights=weights, family="nllb", precision="fp32")
    recipe = DecodeRecipe(method="direct", model=model, beam=5)
    assert [bool(found(upgraded, recipe, text)) for _, text, _ in ROWS[:3]] == [True, False, True]
    models = ask(upgraded, "SELECT model, count(*) FROM hops GROUP BY ALL ORDER BY ALL")
    assert models == [("f", 3), ("m@http://h/v1", 2)]


def test_paid_replies_are_reused_and_stay_with_their_run(upgraded):
    recipe = ServedRecipe(url="http://h/v1", model="m", prompt='"p"')
    assert found(upgraded, recipe, "paid für")["text"] == "pes"
    assert found(upgraded, recipe, "paid and cut")["reply_tokens"] == 2048
    used = "SELECT count(*) FROM run_rows JOIN translations USING (key) WHERE input LIKE '%paid%'"
    assert ask(upgraded, used) == [(2,)]


def test_a_model_is_given_the_same_text_as_before(upgraded):
    facts = find_card(upgraded, "m").translator_facts
    default = TranslatorFacts.model_fields["unknown_marks"].default
    assert [one.unknown_marks for one in facts.values()] == [MARKS, default, "…"]


def test_segments_and_outputs_gain_what_is_new(upgraded):
    assert ask(upgraded, "SELECT DISTINCT system, file FROM segments ORDER BY ALL") == [
        ("auto", None),
        ("direct", "sub/a.txt"),
    ]
    slots = b"".join(
        text_hash(source) + translation_hash(translation)
        for source, translation in [("Tür", "dveře"), ("Ein Hund", " ten  pes ")]
    )
    assert ask(upgraded, "SELECT direction, slots FROM written_files") == [("de:cs", slots)]
    scores = "SELECT segment, metric, score, translation FROM segment_scores ORDER BY segment"
    assert ask(upgraded, scores) == [(1, "chrf", 9, None), (2, "chrf", 41.5, "pes")]
    assert ask(upgraded, "SELECT record -> 'options' FROM evaluation_systems") == [("{}",)]
