"""Checkpoints, early stopping, and a folder that already holds something."""

import signal
import subprocess
import sys
import time

import pytest
import torch
from filelock import FileLock
from safetensors.torch import load_file

from pivotmt import InputError, RunFailed, train
from pivotmt.training.monitor import RunMonitor
from pivotmt.training.trainers.checkpoints import Position


def weights(folder):
    return {k: v for path in folder.glob("*.safetensors") for k, v in load_file(path).items()}


def assert_same_weights(one, other):
    torch.testing.assert_close(weights(one), weights(other), rtol=0, atol=0)


def interrupt(method, keywords, phase, step):
    def stepped(self, *now):
        if now[:2] == (phase, step):
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunMonitor, "stepped", stepped)
        train(method, **keywords, checkpoint_seconds=0)


@pytest.mark.parametrize(
    ("method", "phase", "step"),
    [("direct", 1, 5), ("trice", 2, 1), ("trice", 2, 3), ("llm", 1, 3)],
)
def test_a_resumed_training_equals_an_unbroken_one(method, phase, step, quick, llama, tmp_path):
    quick |= {"max_steps": 5, "validate_every": 5}
    if method == "llm":
        quick |= {"base": llama, "task": "translate"}
    unbroken = train(method, **quick | {"out": tmp_path / "unbroken"})
    interrupt(method, quick, phase, step)

    steps = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(RunMonitor, "stepped", lambda self, *now: steps.append(now[:2]))
        resumed = train(method, **quick)
    assert steps[0] == (phase, step)
    assert resumed.card == unbroken.card
    assert_same_weights(resumed.folder, unbroken.folder)


@pytest.mark.slow
def test_a_killed_training_resumes(quick, cli, tuning_flags, tmp_path):
    quick |= {"max_steps": 40, "validate_every": 40}
    command = [sys.executable, "-m", "pivotmt", "train", "direct", *tuning_flags(quick)]
    with subprocess.Popen([*command, "--checkpoint-seconds=0"]) as process:
        while not (quick["out"] / "checkpoint" / "state.pt").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL

    done = cli("train", "direct", *tuning_flags(quick))
    assert done.code == 0
    assert "resuming from the checkpoint at step" in done.err
    unbroken = train("direct", **quick | {"out": tmp_path / "unbroken"})
    torch.testing.assert_close(weights(quick["out"]), weights(unbroken.folder), rtol=0, atol=1e-2)


def test_early_stopping_keeps_the_best_weights(quick, monkeypatch, tmp_path):
    def run(out, scores, patience):
        remaining = iter(scores)
        monkeypatch.setattr(RunMonitor, "bleu", lambda *_: next(remaining))
        return train("direct", **quick | {"max_steps": None, "out": out}, patience=patience)

    patient = run(tmp_path / "patient", [1, 5, 4, 7, 6, 2, 6, 9], patience=3)
    assert [each["bleu"] for each in patient.card["history"]] == [1, 5, 4, 7, 6, 2, 6]
    assert patient.card["validation"]["step"] == 9
    assert_same_weights(patient.folder, run(tmp_path / "short", [1, 2, 3, 4, 0], patience=1).folder)


def test_a_training_that_only_harms_says_so(quick, monkeypatch, caplog):
    scores = iter([5, 4])
    monkeypatch.setattr(RunMonitor, "bleu", lambda *_: next(scores))
    assert train("direct", **quick).card["validation"]["step"] == 2
    assert "lowered the validation BLEU, from 5.00 to 4.00" in caplog.text


def test_another_trainings_checkpoint_needs_overwrite(quick):
    interrupt("direct", quick, 1, 2)
    with pytest.raises(InputError, match="checkpoint of another training, which differs in: seed"):
        train("direct", **quick, seed=1)
    assert train("direct", **quick, seed=1, overwrite=True).card["settings"]["seed"] == 1


def test_a_finished_model_stays_until_its_successor_is_complete(quick, cli, tuning_flags):
    out = train("trice", **quick).folder
    (out / "notes.md").write_text("mine")
    before = weights(out)
    assert "already trained" in cli("train", "trice", *tuning_flags(quick)).err
    with pytest.raises(InputError, match="differs in: method"):
        train("direct", **quick)

    interrupt("direct", quick | {"overwrite": True}, 1, 2)
    torch.testing.assert_close(weights(out), before)
    assert "resuming" in cli("train", "direct", *tuning_flags(quick), "--overwrite").err
    assert not (out / "fine_layer.safetensors").exists()
    assert (out / "notes.md").read_text() == "mine"


def test_a_damaged_checkpoint_is_named(quick):
    interrupt("direct", quick, 1, 2)
    (quick["out"] / "checkpoint" / "state.pt").write_bytes(b"damaged")
    with pytest.raises(InputError, match="is damaged"):
        train("direct", **quick)


def test_two_trainings_cannot_share_a_folder(quick):
    with FileLock(quick["out"] / ".lock"), pytest.raises(InputError, match="Another training"):
        train("direct", **quick)


def test_divergence_fails_the_run(quick):
    with pytest.raises(RunFailed, match="lower --learning-rate"):
        train("direct", **quick | {"learning_rate": 1e30})
    assert not (quick["out"] / "training.json").exists()


def test_a_checkpoint_that_calls_its_phase_a_stage_is_read():
    validation = {"stage": 2, "step": 5, "bleu": 1.0, "loss": 2.0}
    position = Position.model_validate({"stage": 2, "step": 5, "history": [validation]})
    assert (position.phase, position.best().phase) == (2, 2)
