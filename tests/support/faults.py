"""Putting a fault in the way of the stages' tasks."""

from functools import partial

from pivotmt.pipeline.runner import Runner
from pivotmt.tasks import CHUNK_TASKS
from pivotmt.tasks.prefect_runner import Task


def run_task(stage, recipe, inputs, runtime):
    return CHUNK_TASKS.load(stage).fn(recipe, inputs, runtime)


def intercept(patch, function):
    """Have `function`, which takes what `run_task` takes, compute every chunk."""
    patch.setattr(Runner, "task_for", lambda _, stage: Task(partial(function, stage), stage))
