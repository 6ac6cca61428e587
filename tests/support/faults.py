"""Putting a fault in the way of the stages' chunks."""

from functools import partial

from pivotmt.models.chunks import CHUNKS
from pivotmt.pipeline.runner import Workers


def run_task(stage, recipe, inputs, runtime):
    return CHUNKS.load(stage)(recipe, inputs, runtime)


def intercept(patch, function):
    """Have `function`, which takes what `run_task` takes, compute every chunk."""
    patch.setattr(Workers, "function_for", lambda _, stage: partial(function, stage))
