"""Nothing is computed twice, and nothing stale is used."""

import json
import os
import shutil
import subprocess
import sys
import threading

import duckdb
import pytest
from faults import intercept, run_task
from tiny_translators import save_tiny_nllb

from pivotmt import RunFailed, translate
from pivotmt.core.recipes import DecodeRecipe, TranslationModel, Weights
from pivotmt.engine.model import LoadedModel
from pivotmt.pipeline import cache
from pivotmt.pipeline.cache import StageCache

TEXT = "Ein Mann geht.\nZwei Hunde spielen im Schnee.\nSie liest ein Buch."


@pytest.fixture
def run(tiny):
    def computed(text=TEXT, target="cs", **changes):
        """How many rows of generate and of ensemble a run computes."""
        options = {"model": tiny, "strategy": "maxens", "pivots": "en,fr", "beam": 2} | changes
        stages = translate(text=text, source="de", target=target, **options).summary["stages"]
        return stages["generate"]["computed"], stages["ensemble"]["computed"]

    assert computed() == (6, 3)
    return computed


def test_only_what_is_new_is_computed(run):
    assert run() == (0, 0)
    assert run(TEXT.replace("Buch", "Heft")) == (2, 1)
    assert run(target="es") == (0, 3)
    assert run(strategy="multiavg") == (0, 3)
    assert run(batch_size=1, device="cpu", retries=0) == (0, 0)
    assert run(beam=3) == (6, 3)


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(999, [["translations", "ensembles"]]), (0, [["translations"], ["ensembles"]])],
)
def test_quick_chunks_share_a_commit(seconds, expected, run, monkeypatch):
    commits, store_rows = [], cache.store_rows

    def store(database, groups, run):
        commits.append([group.table for group in groups])
        store_rows(database, groups, run)

    monkeypatch.setattr(cache, "store_rows", store)
    monkeypatch.setattr(cache, "_UNSTORED_SECONDS", seconds)
    assert (run("Es regnet."), run("Es regnet.")) == ((2, 1), (0, 0))
    assert commits == expected


def test_rows_that_wait_for_their_commit_outlast_ctrl_c(run, monkeypatch):
    def interrupted(stage, *rest):
        if stage == "ensemble":
            raise KeyboardInterrupt
        return run_task(stage, *rest)

    monkeypatch.setattr(cache, "_UNSTORED_SECONDS", 999)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        intercept(patch, interrupted)
        run("Es regnet.")
    assert run("Es regnet.") == (0, 1)


def test_a_folders_content_counts_and_not_its_name(run, tiny, tmp_path):
    copy = shutil.copytree(tiny, tmp_path / "copy")
    assert run(model=copy) == (0, 0)
    weights = copy / "model.safetensors"
    before = weights.stat()
    weights.write_bytes((save_tiny_nllb(tmp_path / "other", seed=1) / weights.name).read_bytes())
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(model=copy) == (6, 3)


def test_contrast_does_not_depend_on_the_rest_of_the_file(run):
    contrast = {"source_contrast": 0.5, "language_contrast": 0.1}
    assert run(**contrast)[1] == 3
    assert run("Sie liest ein Buch.", **contrast) == (0, 0)


def test_a_dry_run_counts_and_computes_nothing(run, tiny):
    options = {"model": tiny, "strategy": "maxens", "pivots": "en,fr", "beam": 2, "dry_run": True}
    stages = translate(text=TEXT + "\nNeu.", source="de", target="cs", **options).summary["stages"]
    assert (stages["generate"]["missing"], stages["ensemble"]["missing"]) == (2, 1)
    assert run(TEXT + "\nNeu.") == (2, 1)


def test_every_field_changes_the_key():
    weights = Weights(fingerprint="a", location="here")
    model = TranslationModel(weights=weights, family="nllb", precision="fp32")
    recipe = DecodeRecipe(method="maxens", model=model, beam=5)
    item = {"views": [["deu_Latn", "Hallo"]], "target": "fra_Latn"}

    def with_model(**change):
        return {"model": model.model_copy(update=change)}

    changes = [{name: 2 * (value or 0.1)} for name, value in recipe if name != "model"] + [
        with_model(family="m2m100"),
        with_model(precision="bf16"),
        with_model(weights=Weights(fingerprint="b", location="here")),
    ]
    keys = [recipe.model_copy(update=change).keys([item])[0] for change in changes]
    keys += recipe.keys([item, item | {"target": "ces_Latn"}])
    keys += recipe.keys(item | {"views": [v]} for v in (["eng_Latn", "Hallo"], ["deu_Latn", "Ha"]))
    assert len(set(keys)) == len(keys)
    moved = recipe.model_copy(update=with_model(weights=Weights(fingerprint="a", location="x")))
    assert moved.keys([item]) == recipe.keys([item])
    # Users' stored rows are found by this very value.
    assert recipe.keys([item])[0].hex() == "9b5a58d61f4b95398d30a4ee10ae0207"


def test_windows_share_rows_and_record_the_run(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("pivotmt.pipeline.workspace.WINDOW_SEGMENTS", 2)
    text = f"{TEXT}\n{TEXT}"
    result = translate(text=text, source="de", target="cs", model=tiny, strategy="direct")
    counts = result.summary["stages"]["generate"]
    assert (counts["computed"], counts["cached"]) == (3, 0)
    with duckdb.connect(tmp_path / "cache.duckdb") as database:
        assert database.sql("SELECT id, status FROM runs").fetchall() == [
            (result.summary["run"], "completed")
        ]
        outputs = database.sql("SELECT translation FROM run_outputs ORDER BY position").fetchall()
        used = database.sql("SELECT DISTINCT key FROM run_rows JOIN translations USING (key)")
        assert len(used.fetchall()) == 3
    assert "\n".join(text for (text,) in outputs) == result.text


def test_on_a_gpu_the_next_chunk_starts_before_the_last_is_stored(tiny, tmp_path, monkeypatch):
    options = {"text": TEXT, "source": "de", "target": "cs", "model": tiny, "strategy": "direct"}
    expected = translate(**options, db=tmp_path / "in-turn.duckdb").text
    decode, commit = LoadedModel.translate, StageCache._take
    started, second_started, stored = [], threading.Event(), []

    def decode_and_tell(self, recipe, inputs, batch_size):
        started.append(len(inputs))
        if len(started) == 2:
            second_started.set()
        return decode(self, recipe, inputs, batch_size)

    def commit_later(self, stage, recipe, chunks):
        assert second_started.wait(60)
        stored.extend(len(chunk.rows) for chunk in chunks)
        commit(self, stage, recipe, chunks)

    monkeypatch.setattr("pivotmt.pipeline.stages.hops.uses_gpu", lambda device: True)
    monkeypatch.setattr("pivotmt.pipeline.stages.hops._GPU_CHUNK", 1)
    monkeypatch.setattr(LoadedModel, "translate", decode_and_tell)
    monkeypatch.setattr(StageCache, "_take", commit_later)
    assert translate(**options).text == expected
    assert started == stored == [1, 1, 1]
    assert translate(**options).summary["stages"]["generate"]["computed"] == 0


def test_a_fault_is_flagged_and_never_stored(tiny, monkeypatch, tmp_path):
    sound = LoadedModel.translate

    def faulty(self, recipe, inputs, batch_size):
        if "Buch" in json.dumps(inputs):
            raise RuntimeError("injected")
        return sound(self, recipe, inputs, batch_size)

    options = {"source": "de", "target": "cs", "model": tiny, "strategy": "direct"}
    with monkeypatch.context() as patch:
        patch.setattr(LoadedModel, "translate", faulty)
        segments = translate(text=TEXT, **options).segments
        with pytest.raises(RunFailed, match="injected"):
            translate(text="Ein Buch.", out=tmp_path / "out.txt", **options)
    assert ["failed" in segment.flags for segment in segments] == [False, False, True]
    assert segments[2].translation == "Sie liest ein Buch."
    assert not (tmp_path / "out.txt").exists()
    assert translate(text=TEXT, **options).summary["stages"]["generate"]["computed"] == 1


@pytest.mark.slow
def test_a_cached_run_needs_neither_torch_nor_the_network(tiny):
    options = {"text": TEXT, "source": "de", "target": "cs", "model": str(tiny)}
    expected = translate(**options).text
    script = f"""
import json, socket, sys
socket.socket.connect = socket.getaddrinfo = None
from pivotmt import translate
text = translate(**{options!r}).text
print(json.dumps([text, sorted({{"torch", "transformers", "prefect"}} & set(sys.modules))]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert json.loads(done.stdout) == [expected, []]
