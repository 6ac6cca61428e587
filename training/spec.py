"""From a method and its settings to a `TrainingSpec`, refusing what cannot work."""

import math
from importlib.util import find_spec
from typing import NamedTuple

from ..core.errors import InputError
from ..core.families import family_named
from ..core.prompts import MERGE_PROMPT, TRANSLATE_PROMPT
from ..core.recipes import Weights
from ..core.records import DIRECT, Json
from ..core.settings.changes import CANDIDATES, TRAINING
from ..core.settings.effects import changing, key_settings
from ..core.settings.training import TrainingSettings
from ..core.settings.unused import flag
from ..core.training import Method, TrainingSpec
from ..formats.corpora import Corpus
from ..pipeline.needs import require_paths
from ..pipeline.plan import Plan
from ..pipeline.prepared import Prepared
from ..pipeline.stages.candidates import Gather
from ..pipeline.stages.llm import prompt_for
from ..storage.weights import local_folder
from .data import record_of

# With gradients and AdamW's two moments, a parameter takes 16 bytes.
_MOST_PARAMETERS_WHOLE = 300_000_000
# Rewording doubles the teacher's work: minutes with a small model, but hours with NLLB-600M.
_MOST_PARAMETERS_REWORDING = 300_000_000


class Defaults(NamedTuple):
    learning_rate: float | None
    """If None, the rate is chosen by the model's size."""
    base: str | None = None
    """The model to start from. If None, it is `--model`."""


DEFAULTS: dict[Method, Defaults] = {
    "direct": Defaults(2e-5),
    "distil": Defaults(None),
    "fid": Defaults(1e-4, "google/mt5-base"),
    "trice": Defaults(5e-5),
    "llm": Defaults(2e-4, "meta-llama/Meta-Llama-3-8B-Instruct"),
}


def with_defaults(method: Method, training: TrainingSettings) -> TrainingSettings:
    if method not in DEFAULTS:
        raise InputError(f"Unknown method {method!r}. Choose from {', '.join(DEFAULTS)}, ranker.")
    for name, about in training.about().items():
        if name in training.model_fields_set and not about.belongs_to(f"train {method}"):
            commands = " and ".join(f"`{command}`" for command in about.commands)
            raise InputError(f"{flag(name)} is only for {commands}. Remove it.")
    needed = "text" if method == "distil" else "train"
    if getattr(training, needed) is None:
        raise InputError(f"`train {method}` needs {flag(needed)}.")
    if training.qlora and find_spec("bitsandbytes") is None:
        raise InputError("--qlora needs bitsandbytes. In pivotmt's clone: pip install '.[qlora]'.")
    defaults = DEFAULTS[method]
    rate, base = training.learning_rate or defaults.learning_rate, training.base or defaults.base
    return training.model_copy(update={"learning_rate": rate, "base": base})


def with_student_defaults(plan: Plan, training: TrainingSettings) -> TrainingSettings:
    """`distil` runs unattended, so its defaults go by the size of the model, not by a paper."""
    name = training.base or plan.settings.model
    _check_base("distil", plan.workspace.models.weights(name))
    size = plan.workspace.models.facts(name, _family(plan, name, "distil")).parameters
    adapters = size > _MOST_PARAMETERS_WHOLE if training.adapters is None else training.adapters
    given = training.model_fields_set
    if not adapters and (unread := given & {"lora_rank", "lora_alpha"}):
        raise InputError(f"{flag(min(unread))} is for adapters. Add --adapters, or remove it.")
    # Larger models need smaller steps: 6e-4 at 3 million parameters, 6e-5 at 250 million.
    rate = 2e-4 if adapters else float(f"{min(math.sqrt(1 / size), 1e-3):.1g}")
    defaults = {"train_batch_size": 32, "dropout": 0.0, "warmup_steps": 30}
    defaults |= {} if training.max_steps else {"epochs": 2}
    unset = {name: value for name, value in defaults.items() if name not in given}
    rate = training.learning_rate or rate
    reword = size <= _MOST_PARAMETERS_REWORDING if training.reword is None else training.reword
    chosen = {"adapters": adapters, "learning_rate": rate, "reword": reword}
    return training.model_copy(update=unset | chosen)


def reads_candidates(method: Method, training: TrainingSettings) -> bool:
    return method not in ("direct", "distil") and training.task == "merge"


def make_spec(
    plan: Plan,
    method: Method,
    training: TrainingSettings,
    train: Corpus,
    valid: Corpus,
    ranked: Prepared[Gather] | None = None,
) -> tuple[TrainingSpec, Weights]:
    """What decides the training, and the weights that it starts from."""
    name = training.base or plan.settings.model
    base = _pin(plan, name, method)
    _check_base(method, base)
    merges = reads_candidates(method, training)
    default_prompt = MERGE_PROMPT if merges else TRANSLATE_PROMPT
    about = training.about()
    own = changing(training, TRAINING)
    own = {key: value for key, value in own.items() if about[key].belongs_to(f"train {method}")}
    spec = TrainingSpec(
        method=method,
        source=plan.source,
        target=plan.target,
        base=name,
        base_fingerprint=base.fingerprint,
        family=None if method == "llm" else _family(plan, name, method),
        train=record_of(train),
        valid=record_of(valid),
        settings=own | changing(plan.settings, TRAINING),
        top_k=plan.settings.top_k if merges else None,
        candidates=_candidates(plan, ranked.uses_model) if ranked else None,
        prompt=prompt_for(plan, default_prompt) if method == "llm" else None,
    )
    return spec, base


def _check_base(method: Method, base: Weights) -> None:
    """Refuse the wrong kind of model now, before any candidate is translated for it."""
    from ..engine.checkpoint import read_json

    config = read_json(local_folder(base), "config.json")
    if method == "llm" and (not config or config.get("is_encoder_decoder")):
        raise InputError(
            f"{base.location} is not a causal language model. Give `train llm` a --base such as "
            "HuggingFaceTB/SmolLM2-135M-Instruct."
        )
    kind = config.get("model_type")
    if method != "llm" and (kind in ("marian", "mbart") or not config.get("is_encoder_decoder")):
        raise InputError(
            f"`train {method}` cannot train {base.location}. Give NLLB, M2M100, SMaLL100 or a T5 "
            "as --base. A decoder-only model learns to translate with `train llm --task translate`."
        )
    if method == "trice" and kind != "m2m_100":
        raise InputError(
            f"TRICE needs the M2M100 architecture, which {base.location} does not have. Give NLLB, "
            "M2M100 or SMaLL100 as --base, or use `train fid`."
        )


def _pin(plan: Plan, name: str, method: Method) -> Weights:
    try:
        return plan.workspace.models.weights(name)
    except InputError as error:
        if name != DEFAULTS[method].base:
            raise
        raise InputError(f"{error} --base names another model to start from.") from error


def _family(plan: Plan, name: str, method: Method) -> str:
    family = plan.settings.family if name == plan.settings.model else None
    base_plan = plan.revised(model=name, family=family, direct_model=None, pivots=None)
    # FiD's instruction names the language in words, so a T5 need not know it beforehand.
    if method != "fid" or family_named(base_plan.facts.family).encoder_marker:
        require_paths(base_plan, [DIRECT])
    return base_plan.facts.family


def _candidates(plan: Plan, uses_model: bool) -> Json:
    """What decides the candidates, apart from what the spec's `settings` already hold."""
    settings, models = plan.settings, plan.workspace.models
    held = changing(settings, TRAINING)
    deciding = key_settings(settings, CANDIDATES, models.weights)
    names = {"model": settings.model, "direct_model": settings.direct_model}
    return {key: value for key, value in deciding.items() if key not in held} | {
        role: models.identity(name) for role, name in names.items() if name and uses_model
    }
