"""In int8, a difference in the last bit grows into another wording. So there must be none."""

import pytest
import torch
from tiny_steppers import ARCHITECTURES, CPU, random_inputs

from pivotmt.engine.devices import using_threads
from pivotmt.engine.loading import load_stepper
from pivotmt.engine.tuned import heads, int8, kernels


@pytest.fixture(params=["m2m100", "flan-t5"])
def loading(request, tmp_path):
    """A function that loads a calibrated int8 stepper, with inputs and outputs for it."""
    build, end, prefix = ARCHITECTURES[request.param]
    build(40).save_pretrained(tmp_path)
    inputs = [(end,), *random_inputs(19, 40, end, longest=40)]
    outputs = [prefix + text for text in reversed(inputs)]

    def load():
        stepper = load_stepper(tmp_path, "int8", CPU)
        stepper.force(inputs, outputs, 1)
        return stepper

    with torch.inference_mode():
        yield load, inputs, outputs


def states(stepper, inputs, outputs):
    """What the output layer reads for each token. It is the first thing that is not rounded."""
    logits, rows = stepper.forced_logits(inputs, outputs, 1)
    return logits.states[rows]


def test_a_sentence_gets_the_same_bits_alone_in_a_batch_and_step_by_step(loading):
    load, inputs, outputs = loading
    stepper = load()
    alone = [states(stepper, [i], [o]) for i, o in zip(inputs, outputs, strict=True)]
    assert states(stepper, inputs, outputs).equal(torch.cat(alone))
    decoding = stepper.begin(inputs[3:4], 1)
    stepped = [decoding.step(torch.tensor([[token]])).states for token in outputs[3][:-1]]
    assert torch.cat(stepped).equal(alone[3])


def test_every_kernel_and_thread_count_gives_the_same_bits(loading, monkeypatch):
    load, inputs, outputs = loading
    expected = states(load(), inputs, outputs)
    for turn, kernel in enumerate(kernels.kernel_seconds()):
        for module in (int8, heads):
            monkeypatch.setattr(module, "fastest_kernel", lambda kernel=kernel: kernel)
        with using_threads(1 + turn % 2):
            assert states(load(), inputs, outputs).equal(expected), kernel.name
