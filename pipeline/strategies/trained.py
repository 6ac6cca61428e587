"""Mergers from `pivotmt train`: FiD, TRICE, and an LLM that runs in this process."""

from ...core.errors import InputError
from ...core.languages import arrow
from ...core.merging_recipes import MergeRecipe
from ...core.recipes import Weights
from ...core.records import DIRECT, Json
from ...core.settings.changes import CANDIDATES
from ...core.settings.effects import key_settings, without_defaults
from ...core.settings.unused import flag
from ...core.stages import MERGE
from ...core.strategy import Strategy
from ...core.training import USES, LocalLlmRecipe, Method, TrainingCard
from ..cache import Dispatch
from ..cards import card_for
from ..needs import Needs
from ..plan import Plan
from ..stages.candidates import LLM
from ..stages.merge import Merge, merging_strategy, stored_merges

_ORIGINS = (
    "model", "direct_model", "routes", "candidates", "pivots", "samples", "sample_models", "ranker",
)  # fmt: skip


def fid(plan: Plan) -> tuple[Strategy, Needs]:
    weights, card = _merger(plan, "fid")
    _note_other_candidates(plan, card)
    return _merging(plan, "fid", weights)


def trice(plan: Plan) -> tuple[Strategy, Needs]:
    weights, card = _merger(plan, "trice")
    own = trice_plan(plan)
    _note_other_candidates(own, card)
    return _merging(own, "trice", weights)


def trice_plan(plan: Plan) -> Plan:
    """TRICE reads one candidate: the direct one, or in `combine` the ranker's first."""
    if plan.combines:
        return plan.revised(top_k=1)
    only_direct = {"candidates": (DIRECT,), "ranker": "fixed", "samples": 0, "sample_models": ()}
    return plan.revised(top_k=1, pivots=None, **only_direct)


def local_llm(plan: Plan, prompt: str, temperature: float) -> tuple[Merge, Needs]:
    """Raw replies of `--merger-model`, which may also be a language model that was never tuned."""
    settings = plan.settings
    weights, card = _merger(plan, "llm")
    if card and card.prompt != prompt:
        plan.workspace.note(
            f"{settings.merger_model} was trained on another prompt (--task "
            f"{card.settings['task']}; training.json has the text). Expect worse translations."
        )
    if "{candidates}" in prompt:
        _note_other_candidates(plan, card)
    needs = Needs(examples=card is None)  # A tuned model has never seen examples.
    recipe = LocalLlmRecipe(
        weights=weights,
        prompt=prompt,
        temperature=temperature,
        reply_tokens=settings.llm_reply_tokens,
    )
    dispatch = Dispatch(
        f"llm {arrow(plan.source, plan.target)}", 16, runtime=plan.runtime, stand_in=_stand_in
    )
    return lambda inputs: plan.workspace.cache.rows(MERGE, recipe, inputs, dispatch), needs


def _merger(plan: Plan, method: Method) -> tuple[Weights, TrainingCard | None]:
    name = plan.settings.merger_model
    way_out = f"`pivotmt train {method}` makes one."
    if name is None:
        raise InputError(f"--strategy {method} needs a trained --merger-model. {way_out}")
    card = card_for(plan.workspace, name, plan.direction)
    if card is None and method != "llm":
        raise InputError(f"{name} has no training.json, so it is no finished merger. {way_out}")
    if card and card.method != method:
        raise InputError(
            f"{name} comes from `train {card.method}`, not `train {method}`. "
            f"Use it with {USES[card.method]} {name}."
        )
    return plan.workspace.models.weights(name), card


def _note_other_candidates(plan: Plan, card: TrainingCard | None) -> None:
    """A merger has learned how far to trust the kind of candidates that it was shown."""
    if card is None or card.candidates is None:
        return
    name = plan.settings.merger_model
    if card.top_k not in (None, plan.settings.top_k):
        plan.workspace.note(
            f"{name} was trained on the top {card.top_k} candidates, and is "
            f"given the top {plan.settings.top_k}. Add --top-k {card.top_k} to match."
        )
    if plan.combines:
        plan.workspace.note(f"{name} was trained on pivotmt's own candidates, not on these files'.")
    elif changed := _changed_origins(plan, without_defaults(card.candidates)):
        plan.workspace.note(
            f"{name} was trained on candidates made with another {', '.join(map(flag, changed))} "
            "(see `candidates` in its training.json). Expect worse translations."
        )


def _changed_origins(plan: Plan, trained: Json) -> list[str]:
    settings, models = plan.settings, plan.workspace.models
    now = key_settings(settings, CANDIDATES, models.weights)
    if "model" in trained and set(settings.candidates) != {LLM} and not settings.routes:
        now["model"] = models.identity(settings.model)
    else:
        now["model"] = trained.get("model")
    now["direct_model"] = settings.direct_model and models.identity(settings.direct_model)
    # The same pivots may be spelled in many ways.
    if plan.revised(pivots=trained.get("pivots")).named_paths == plan.named_paths:
        now["pivots"] = trained.get("pivots")
    return [name for name in _ORIGINS if now.get(name) != trained.get(name)]


def _merging(plan: Plan, method: Method, weights: Weights) -> tuple[Strategy, Needs]:
    recipe = MergeRecipe(method=method, weights=weights, beam=plan.settings.beam)
    return merging_strategy(plan, stored_merges(plan, recipe, chunk_size=128))


def _stand_in(item: Json) -> Json:
    return {"reply": item["source"][1], "finish_reason": "stop"}
