"""A call from Python leaves the caller's process as it found it."""

import subprocess
import sys

import pytest

CALL = """
import ctypes, logging, os, sys
import torch, transformers
from huggingface_hub.utils import are_progress_bars_disabled

def state():
    root = logging.getLogger()
    return {
        "environment": {name: os.environ.get(name) for name in TUNED},
        "random": torch.get_rng_state().tolist(),
        "bars": are_progress_bars_disabled(),
        "logging": (root.level, root.handlers[:], root.manager.disable, logging.raiseExceptions),
        "threads": torch.get_num_threads(),
    }

TUNED = "GOMP_SPINCOUNT DISABLE_SAFETENSORS_CONVERSION HF_HUB_DISABLE_PROGRESS_BARS".split()
for name in TUNED:
    os.environ.pop(name, None)
symbols = []
sys.addaudithook(lambda event, given: event == "ctypes.dlsym" and symbols.append(given[1]))
torch.set_num_threads(1)
before = state()

import pivotmt
from pivotmt.core.process import tune_process

pivotmt.translate(text="Ein Hund.", source="de", target="en", model=sys.argv[1], strategy="direct",
                  threads=2,
                  beam=1, precision="fp32")
changed = [name for name, value in state().items() if value != before[name]]
assert not changed and "mallopt" not in symbols, (changed, "mallopt" in symbols)
tune_process()
assert state()["environment"] != before["environment"]
"""


@pytest.mark.slow
def test_translating_changes_nothing(tiny):
    result = subprocess.run([sys.executable, "-c", CALL, tiny], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
