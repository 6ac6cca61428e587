"""Which settings each strategy reads, so that one that is typed in vain draws a warning."""

from collections.abc import Iterator

from ..core.errors import InputError
from ..core.records import DIRECT, Json
from ..core.settings import Settings
from ..core.settings.files import FileSettings
from ..core.settings.load import load_settings
from ..core.settings.merging import split_server
from ..core.settings.unused import Use, flag
from ..core.strategy import Strategy
from ..models.rankers import RANKERS
from .needs import Needs
from .plan import SELECTED, Plan
from .prepared import Prepared
from .stages.candidates import LLM, PIVOTS, SAMPLED, is_local, sampled_llms
from .stages.features import names_weights
from .stages.llm import main_url
from .strategies import OWN, check_strategy

_MERGERS = ("fuse", "genfuser", "llm", "fid")
_GATHERING = ("best", "mbr", *_MERGERS)
_UNGUARDED = ("eva", "llm-direct")
_PROMPTERS = ("llm", "llm-direct")
_WRITERS = ("genfuser", "fid", "trice")

Groups = Iterator[tuple[str, bool, str]]
"""Settings' names, whether the plan reads them, and what they are for."""


def uses_by_strategy(prepared: Prepared[Strategy]) -> Iterator[Use]:
    """For each typed setting that depends on the strategy: whether this one reads it."""
    plan, needs, typed = prepared.plan, prepared.needs, _typed(prepared.plan)
    for name, (is_read, what) in readers(plan, needs).items():
        if is_read or name in typed:
            yield Use(flag(name), is_read, f"It is for {what}.", str(getattr(plan.settings, name)))
    for route in plan.routes if "routes" in typed else []:
        is_taken = route in needs.routes or prepared.selects
        yield Use(f"The route {route}", is_taken, "No path takes it.")


def uses_of_a_translator(given: Json) -> Iterator[Use]:
    """A `Translator` reads no files, records no run, and computes in its caller's process."""
    of_files = FileSettings.model_fields.keys() - {
        "split", "preprocess", "string_format", "encoding"
    }  # fmt: skip
    for name in sorted(
        of_files | {"tracking", "artifact_text", "runner", "ray_address", "workers"}
    ):
        if given.get(name) not in (None, False):
            yield Use(flag(name), False, "It is for pivotmt.translate, not for a Translator.")


def readers(plan: Plan, needs: Needs) -> dict[str, tuple[bool, str]]:
    """For each setting that depends on the strategy: whether this plan reads it, and what does."""
    groups = [*_of_paths(plan, needs), *_of_ranking(plan, needs), *_of_llms(plan, needs)]
    return {name: (is_read, what) for names, is_read, what in groups for name in names.split()}


def _gathers(plan: Plan) -> bool:
    strategy = check_strategy(plan.settings.strategy)
    return strategy in (*_GATHERING, OWN) or (strategy == "trice" and plan.combines)


def _origins(plan: Plan) -> set[str]:
    """In `combine`, the files take the place of the paths and the ensembles."""
    origins = set(plan.settings.candidates if _gathers(plan) else ())
    return origins & {SAMPLED, LLM} if plan.combines else origins


def _ranker(plan: Plan) -> str:
    if plan.settings.strategy == "auto":
        is_read = names_weights(plan.settings.ranker) and plan.can_score(plan.pivots)
        return plan.settings.ranker if is_read else ""
    ranks = check_strategy(plan.settings.strategy) not in ("mbr", OWN)
    return plan.settings.ranker if _gathers(plan) and ranks else ""


def _ranks_by_views(plan: Plan) -> bool:
    return _ranker(plan) == "agreement" or names_weights(_ranker(plan))


def _selects(plan: Plan, needs: Needs) -> bool:
    return needs.pivots and SELECTED in (plan.named_paths or ())


def _of_paths(plan: Plan, needs: Needs) -> Groups:
    strategy, origins, selects = plan.settings.strategy, _origins(plan), _selects(plan, needs)
    in_process = any(each.facts.gives_tokens for each in needs.models)
    only_samples = origins == {SAMPLED} and not _ranks_by_views(plan)
    searches = in_process and strategy != "eva" and not only_samples
    if PIVOTS in origins and (selects or DIRECT in (plan.named_paths or ())):
        origins.add(DIRECT)
    is_direct = strategy in ("auto", "direct", "eva", "trice") or bool(origins & {DIRECT, SAMPLED})
    downloads = selects or strategy == "eva" or plan.workspace.command == "evaluate"

    yield "model family", needs.uses_model(plan), "the hops that no other model takes"
    yield "precision", in_process, "a translation model in this process"
    yield "beam", searches or strategy in _WRITERS, "a beam search"
    yield "beam_margin", searches, "a translation model's beam search"
    yield "source_contrast language_contrast", searches, "a translation model's beam search"
    yield "direct_model", is_direct, "the direct path outside an ensemble"
    yield "pivots", needs.pivots, "auto, the ensembles, and candidates through pivots"
    yield "pool select_corpus select_metric select_top exhaustive", selects, "--pivots selected"
    yield "download_dir", downloads, "corpora and eva's mappings"
    yield "effort", strategy == "auto", "auto"


def _of_ranking(plan: Plan, needs: Needs) -> Groups:
    settings, strategy, ranker = plan.settings, plan.settings.strategy, _ranker(plan)
    gathering, mergers = ", ".join(_GATHERING), ", ".join(_MERGERS)
    is_guarded = settings.guards == "enforce" if strategy == "auto" else strategy not in _UNGUARDED
    has_weights = ranker in RANKERS and not ranker.startswith("oracle")
    scorers = {ranker, settings.utility if strategy == "mbr" else ""}
    scorers |= {settings.select_metric} if _selects(plan, needs) else set()
    scorers |= set(settings.metrics) if plan.workspace.command == "evaluate" else set()

    yield "guards", is_guarded, "choosing among candidates, and auto always enforces them"
    yield "candidates", bool(_origins(plan)), f"{gathering}, where no files give them"
    yield "sample_models", _gathers(plan) or strategy == "eva", f"eva, {gathering}"
    yield "ranker", bool(ranker), f"best, {mergers}; auto reads only a file from `train ranker`"
    yield "ranker_model", has_weights, "a --ranker with weights of its own"
    yield "meaning_model", True, "every strategy"
    yield "top_k", strategy in _MERGERS, mergers
    yield "utility", strategy == "mbr", "mbr"
    yield "comet_model", bool(scorers & {"comet", "oracle-comet"}), "scoring with COMET"
    yield "metricx_model", bool(scorers & {"metricx", "metricx_qe"}), "scoring with MetricX"
    yield "merger_model", strategy in (*_PROMPTERS, *_WRITERS), ", ".join(_PROMPTERS + _WRITERS)


def _of_llms(plan: Plan, needs: Needs) -> Groups:
    settings, strategy = plan.settings, plan.settings.strategy
    prompts, sampled = strategy in _PROMPTERS, sampled_llms(settings) if _gathers(plan) else []
    asks_named = prompts and not settings.merger_model
    served_samples = [name for name in sampled if name and not is_local(settings, name)]
    served = [each.settings.model for each in needs.models if not each.facts.gives_tokens]
    served += [*served_samples, *([settings.llm_model or ""] if asks_named else [])]
    has_main = any(split_server(name)[1] in (None, main_url(settings)) for name in served)
    asks_named |= bool(sampled and not settings.sample_models)

    yield "samples", bool(sampled) or SAMPLED in _origins(plan), ", ".join(_GATHERING)
    yield "temperature", bool(sampled) or strategy == "llm-direct", "an LLM's own translations"
    yield "llm_model", asks_named, "llm, llm-direct and --samples, where no other model is named"
    yield "llm_prompt", prompts or bool(served_samples), "llm, llm-direct and served samples"
    yield "llm_when", strategy == LLM, "llm"
    yield "llm_url llm_key_variable", has_main, "a model on the server of --llm-url"
    yield "llm_reply_tokens", prompts or bool(served), "an LLM"
    yield "llm_concurrency llm_timeout llm_retries max_llm_tokens", bool(served), "a served model"
    yield "llm_thinking", bool(served), "a served model"


def _typed(plan: Plan) -> set[str]:
    """Flags, keywords and a system's own keys. The rest of a config, and presets, are shared.

    One that belongs to another command has drawn its warning already.
    """
    settings, about = plan.settings, Settings.about()
    command = "train distil" if plan.workspace.command == "train" else plan.workspace.command
    try:
        shared = load_settings({"config": settings.config, "preset": settings.preset})
    except InputError:  # A flag has put right what is wrong in the config.
        shared = Settings()
    return {
        name
        for name in settings.model_fields_set
        if about[name].belongs_to(command)
        if name not in shared.model_fields_set or getattr(shared, name) != getattr(settings, name)
    }
