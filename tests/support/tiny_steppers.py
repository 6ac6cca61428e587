"""Steppers over tiny random models, and inputs for them."""

import random

import torch
from tiny_translators import tiny_m2m100, tiny_t5

from pivotmt.engine.general import GeneralStepper
from pivotmt.engine.loading import load_stepper
from pivotmt.engine.tuned.decoding import PaddedDecoding
from pivotmt.engine.tuned.stepper import TunedStepper

CPU = torch.device("cpu")
# name: (builder, end token, the decoder's prefix)
ARCHITECTURES = {
    "m2m100": (tiny_m2m100, 2, (2, 4)),
    "small100": (tiny_m2m100, 2, (2,)),
    "t5": (tiny_t5, 1, (0,)),
    "flan-t5": (lambda size: tiny_t5(size, gated=True), 1, (0,)),
}


def make_stepper(model, kind, folder):
    """`padded` is the tuned stepper as a GPU runs it."""
    if kind == "general":
        return GeneralStepper(model)
    model.save_pretrained(folder)
    tuned = load_stepper(folder, "fp32", CPU)
    return TunedStepper(tuned.network, PaddedDecoding) if kind == "padded" else tuned


def random_inputs(count, vocabulary, end, longest=12):
    rng = random.Random(1)
    return [
        (*(rng.randrange(3, vocabulary) for _ in range(rng.randint(1, longest))), end)
        for _ in range(count)
    ]
