"""`pytorch_model.bin`, which is all that NLLB and M2M100 ship."""

from collections import Counter

import pytest
import torch
from released_layouts import save_as_released

from pivotmt import translate
from pivotmt.engine import precision, tuned
from pivotmt.engine.checkpoint import Checkpoint
from pivotmt.engine.loading import load_model
from pivotmt.engine.probe import probe_scores


@pytest.mark.parametrize(("shards", "zipped"), [(1, True), (3, True), (1, False)])
def test_each_file_is_unpickled_once(tiny, tmp_path, monkeypatch, shards, zipped):
    folder = save_as_released(tiny, tmp_path / "released", shards, zipped)
    loads, load = Counter(), torch.load
    monkeypatch.setattr(
        torch, "load", lambda path, *a, **k: loads.update([path]) or load(path, *a, **k)
    )
    found, expected = (load_model(one, "nllb", "int8", "cpu") for one in (folder, tiny))
    assert list(loads.values()) == [1] * shards
    assert probe_scores(found) == probe_scores(expected)


def test_tensors_keep_their_type_and_their_place_in_a_shared_storage(tmp_path):
    whole = torch.arange(60.0).view(6, 10)
    saved = {"half": whole.half(), "rows": whole[2:4], "turned": whole.t(), "one": torch.tensor(7)}
    torch.save(saved, tmp_path / "pytorch_model.bin")
    checkpoint = Checkpoint(tmp_path)
    for name, tensor in saved.items():
        torch.testing.assert_close(checkpoint[name], tensor, atol=0, rtol=0)
    checkpoint["rows"].zero_()
    assert checkpoint["rows"].equal(whole[2:4]), "each read maps the file anew, and never writes"


def test_a_first_run_loads_the_model_once(tiny, tmp_path, monkeypatch):
    folder = save_as_released(tiny, tmp_path / "released")
    monkeypatch.setattr(precision, "has_fast_int8", lambda: True)
    monkeypatch.setattr(precision, "_LEAST_INT8_WIDTH", 0)
    monkeypatch.setattr(precision, "MOST_DRIFT", 1)
    built, build = [], tuned.build_m2m100
    monkeypatch.setattr(tuned, "build_m2m100", lambda *given: built.append(1) or build(*given))
    result = translate(text="Ja", source="de", target="fr", model=folder, strategy="direct", beam=1)
    assert result.text and len(built) == 1
