"""The features of candidates that `core/score_weights.py` describes, through the cache.

Each function takes a list for every sentence, and leaves out the texts whose rows failed.
"""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from fastchrf import aggregate_chrf

from ...core.plugins import Own
from ...core.records import View
from ...core.score_weights import Coefficients, Features, read_ranker_file
from ...models.plugins import is_plugin
from ...models.rankers import RANKERS
from ..plan import Plan
from .agreement import joint_likelihoods, likelihoods

Scores = dict[str, float]
"""By text."""
Views = Sequence[Sequence[View]]
Asked = TypeVar("Asked")


def names_weights(ranker: str) -> bool:
    """Whether a value of `--ranker` is a file from `train ranker`."""
    if (
        ranker in ("agreement", "fixed")
        or ranker in RANKERS
        or is_plugin(ranker)
        or isinstance(ranker, Own)
    ):
        return False
    return ranker.endswith(".json") or Path(ranker).expanduser().is_file()


def learnt_weights(plan: Plan) -> Coefficients | None:
    """Those of `--ranker`, with a warning if they were fitted to something else."""
    name = plan.settings.ranker
    if not names_weights(name):
        return None
    file, again = read_ranker_file(Path(name).expanduser()), "Run `pivotmt train ranker` again."
    if (fitted := f"{file.source}:{file.target}") != plan.direction:
        plan.workspace.note(f"{name} was fitted to {fitted}, not {plan.direction}. {again}")
    elif file.model_fingerprint != plan.workspace.models.identity(plan.settings.model):
        plan.workspace.note(
            f"{name} was fitted to the scores of another model, {file.model}. {again}"
        )
    elif plan.settings.strategy == "auto" and file.effort != plan.settings.effort:
        plan.workspace.note(
            f"{name} was fitted at --effort {file.effort}. Use that, or fit it again."
        )
    return file.weights


def backward_scores(plan: Plan, views: Views, texts: Sequence[Sequence[str]]) -> list[Scores]:
    pairs = [
        [(View(plan.target, text), own[0]) for text in its_texts]
        for own, its_texts in zip(views, texts, strict=True)
    ]
    return [
        {text: value for text, value in zip(own, values, strict=True) if value is not None}
        for own, values in zip(texts, _grouped(likelihoods, plan, pairs), strict=True)
    ]


def features_of(
    plan: Plan,
    views: Views,
    backward: Sequence[Scores],
    votes: Sequence[Sequence[str]],
    names: Collection[str],
) -> list[dict[str, Features]]:
    """For each text of `backward`. `votes` are all the sentence's candidates, with repeats."""
    found: list[dict[str, Features]] = [
        {text: {"backward": value} for text, value in own.items()} for own in backward
    ]
    if "forward" in names or "pivots" in names:
        _add_forward(plan, views, found)
    if "together" in names:
        _add_together(plan, views, found)
    if "likeness" in names or "length" in names:
        for own, its_votes in zip(found, votes, strict=True):
            _add_free_features(own, its_votes)
    return found


def _add_forward(plan: Plan, views: Views, found: list[dict[str, Features]]) -> None:
    pairs = [
        [(view, View(plan.target, text)) for view in own]
        for own, texts in zip(views, found, strict=True)
        for text in texts
    ]
    values = iter(_grouped(likelihoods, plan, pairs))
    for own in found:
        for text in list(own):
            terms = next(values)
            known = [value for value in terms if value is not None]
            if len(known) == len(terms):
                own[text] |= {"forward": known[0], "pivots": fmean(known[1:] or known)}
            else:
                del own[text]


def _add_together(plan: Plan, views: Views, found: list[dict[str, Features]]) -> None:
    requests = [[(own, text) for text in texts] for own, texts in zip(views, found, strict=True)]
    for own, values in zip(found, _grouped(joint_likelihoods, plan, requests), strict=True):
        for text, value in zip(list(own), values, strict=True):
            if value is None:
                del own[text]
            else:
                own[text]["together"] = value


def _add_free_features(own: dict[str, Features], votes: Sequence[str]) -> None:
    if texts := list(own):
        likenesses = [value / 100 for value in aggregate_chrf([texts], [list(votes)])[0]]
        lengths = [math.log(max(len(text), 1)) for text in texts]
        for text, likeness, length in zip(texts, likenesses, lengths, strict=True):
            own[text]["likeness"] = likeness - fmean(likenesses)
            own[text]["length"] = length - fmean(lengths)


def _grouped(
    score: Callable[[Plan, list[Asked]], list[float | None]],
    plan: Plan,
    groups: list[list[Asked]],
) -> list[list[float | None]]:
    values = iter(score(plan, [one for group in groups for one in group]))
    return [list(islice(values, len(group))) for group in groups]
