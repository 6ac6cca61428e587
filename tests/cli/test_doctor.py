import json
import socket

import pytest


@pytest.fixture
def doctor(cli):
    def run(*arguments):
        result = cli("doctor", "--json", *arguments)
        return result, {finding["check"]: finding for finding in json.loads(result.out)}

    return run


def test_a_sound_setup_passes_and_creates_nothing(doctor, cli, tiny, tmp_path):
    result, found = doctor("--model", tiny)
    assert result.code == 0 and "torch" in found["libraries"]["detail"]
    assert found["llm"]["status"] == "absent" and found["device"]["status"] == "ok"
    assert not list(tmp_path.iterdir())
    assert "database" in cli("doctor", "--model", tiny).out


def test_every_problem_is_reported_at_once_and_no_key_is_shown(doctor, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-sesame")
    (tmp_path / "cache.duckdb").write_text("something else entirely")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        llm = ["--llm-model", "m", "--llm-url", f"http://127.0.0.1:{closed.getsockname()[1]}/v1"]
        result, found = doctor("--model", tmp_path / "gone", "--device", "cuda:99", *llm)
    problems = [name for name, finding in found.items() if finding["status"] == "problem"]
    assert result.code == 1 and problems == ["device", "database", "model", "llm"]
    assert "sesame" not in result.out + result.err


def test_a_hub_model_that_cannot_be_had_is_a_problem(doctor, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/config.json"
        monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda *_, **__: address)
        assert doctor("--model", "some/model")[1]["model"]["status"] == "problem"
        snapshot = tmp_path / "models--some--model/snapshots/abc"
        snapshot.mkdir(parents=True)
        (snapshot / "model.safetensors").touch()
        assert "is downloaded" in doctor("--model", "some/model")[1]["model"]["detail"]
