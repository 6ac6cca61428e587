"""Downloads of hub models, through the real client and a hub on loopback."""

import json
import shutil
import time

import huggingface_hub
import pytest
from hub_server import COMMIT, HubServer, point_client_at

from pivotmt import InputError
from pivotmt.core.recipes import Weights
from pivotmt.storage import weights
from pivotmt.storage.weights import local_folder, pin_hub_model

NAME = "someone/model"
PINNED = Weights(fingerprint=f"{NAME}@{COMMIT}", location=NAME)
SHARDS = [f"model-0000{n}-of-00002.safetensors" for n in (1, 2)]
FILES = {
    "config.json": b"{}",
    "tokenizer.json": b"[]",
    "model.safetensors.index.json": json.dumps({"weight_map": dict(enumerate(SHARDS))}).encode(),
    **{shard: shard.encode() * 50 for shard in SHARDS},
}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with HubServer(FILES | {"pytorch_model.bin": b"copy", "tf_model.h5": b"other"}) as server:
        point_client_at(server.url, tmp_path / "hub", monkeypatch.setattr)
        monkeypatch.setattr(time, "sleep", lambda seconds: None)  # The client's backoff.
        yield server


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_whole_model_is_fetched_once_without_other_formats(hub):
    assert pin_hub_model(NAME) == PINNED.fingerprint
    hub.requests.clear()
    assert content(local_folder(PINNED)) == FILES and not hub.requests


@pytest.mark.parametrize("fault", HubServer.FAULTS)
@pytest.mark.parametrize("name", [SHARDS[1], "tokenizer.json"])
def test_a_download_that_lost_a_file_is_never_pinned(hub, name, fault):
    hub.faults[name] = fault
    with pytest.raises(InputError, match="Cannot get the model"):
        pin_hub_model(NAME)
    hub.is_down = True
    with pytest.raises(InputError, match="Cannot get the model"):
        pin_hub_model(NAME)
    hub.is_down, hub.faults = False, {}
    assert pin_hub_model(NAME) == PINNED.fingerprint and content(local_folder(PINNED)) == FILES


def test_a_stale_partial_file_does_not_hide_a_whole_model(hub):
    blob = (local_folder(PINNED) / SHARDS[0]).resolve()
    stale = blob.with_name(f"{blob.name}.1234.incomplete")
    stale.touch()
    hub.is_down = True
    assert pin_hub_model(NAME) == PINNED.fingerprint and content(local_folder(PINNED)) == FILES
    hub.is_down = False
    pin_hub_model(NAME)
    assert not stale.exists()


def test_a_file_that_was_cut_short_later_is_fetched_again(hub):
    (local_folder(PINNED) / SHARDS[0]).write_bytes(b"half")
    assert content(local_folder(PINNED)) == FILES


@pytest.mark.parametrize("lost", [SHARDS[1], "tokenizer.json"])
def test_a_broken_download_that_is_pinned_already_is_mended(hub, lost):
    huggingface_hub.snapshot_download(NAME, allow_patterns=list(FILES.keys() - {lost}))
    assert content(local_folder(PINNED)) == FILES


def test_another_programs_download_serves_offline_if_it_has_every_shard(hub):
    folder = local_folder(PINNED)
    shutil.rmtree(folder.parents[1] / ".pivotmt")
    hub.is_down = True
    assert local_folder(PINNED) == folder
    hub.requests.clear()
    assert local_folder(PINNED) == folder and not hub.requests
    (folder / SHARDS[1]).unlink()
    assert weights.cached_snapshot(NAME, None) is None
