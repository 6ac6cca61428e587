"""Warning of a setting that was typed, and that no strategy of the run reads."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from ...core.errors import InputError
from ...core.records import DIRECT, Sentence, SentenceResult
from ...core.settings import Settings
from ...core.settings.load import flag, load_settings
from ...core.settings.merging import split_server
from ...core.strategy import Strategy
from ...methods.rankers import RANKERS
from ...runtime.run import Run
from ..stages.candidates import LLM, PIVOTS, RULES, SAMPLED, CombineJob, is_local, sampled_llms
from ..stages.job import SELECTED, Job
from ..stages.llm import main_url

_MERGERS = ("fuse", "genfuser", "llm", "fid")
_GATHERING = ("best", "mbr", *_MERGERS)
_UNGUARDED = ("eva", "llm-direct")


def readers(job: Job) -> dict[str, tuple[bool, str]]:
    """For each setting that depends on the strategy: whether this job reads it, and what does."""
    settings, combines = job.settings, isinstance(job, CombineJob)
    strategy, ranker = settings.strategy, settings.ranker
    gathers = strategy in _GATHERING or (strategy == "trice" and combines)
    ranks, origins = gathers and strategy != "mbr", set(settings.candidates if gathers else ())
    if combines:  # The files take the place of the paths and the ensembles.
        origins &= {SAMPLED, LLM}
    pivots = settings.pivots or ()
    takes_pivots = strategy in ("auto", *RULES) or bool(origins & {PIVOTS, *RULES})
    takes_pivots |= ranks and ranker == "agreement"
    selects = takes_pivots and SELECTED in pivots
    goes_direct = strategy in ("auto", "direct", "eva", "trice") or bool(
        origins & {DIRECT, SAMPLED}
    )
    goes_direct |= PIVOTS in origins and bool({DIRECT, SELECTED} & set(pivots))

    prompts = strategy in (LLM, "llm-direct")
    sampled = sampled_llms(settings) if gathers else []
    asks_main = prompts and not settings.merger_model
    served_samples = [name for name in sampled if name and not is_local(settings, name)]
    served = [each.settings.model for each in job.in_use if not each.facts.gives_tokens]
    served += [*served_samples, *([settings.llm_model or ""] if asks_main else [])]
    has_main = any(split_server(name)[1] in (None, main_url(settings)) for name in served)
    in_process = any(each.facts.gives_tokens for each in job.in_use)
    searches = in_process and strategy != "eva"
    searches &= origins != {SAMPLED} or (ranks and ranker == "agreement")

    scorers = {ranker if ranks else "", settings.utility if strategy == "mbr" else ""}
    scorers |= {settings.select_metric} if selects else set()
    scorers |= set(settings.metrics) if job.run.command == "evaluate" else set()
    groups = [
        (job.uses_model, "the hops that no other model takes", "model family"),
        (in_process, "a translation model in this process", "precision"),
        (searches or strategy in ("genfuser", "fid", "trice"), "a beam search", "beam"),
        (searches, "a translation model's beam search", "source_contrast language_contrast"),
        (goes_direct, "the direct path outside an ensemble", "direct_model"),
        (takes_pivots, "auto, the ensembles, and candidates through pivots", "pivots"),
        (selects, "--pivots selected", "pool select_corpus select_metric select_top exhaustive"),
        (strategy == "auto", "auto", "min_confidence"),
        (
            settings.guards == "enforce" if strategy == "auto" else strategy not in _UNGUARDED,
            "strategies that choose among candidates, and auto always enforces them",
            "guards",
        ),
        (bool(origins), f"{', '.join(_GATHERING)}, where no files give them", "candidates"),
        (ranks, f"best, {', '.join(_MERGERS)}", "ranker"),
        (
            ranks and ranker in RANKERS and not ranker.startswith("oracle"),
            "a --ranker with weights of its own",
            "ranker_model",
        ),
        (strategy in _MERGERS, ", ".join(_MERGERS), "top_k"),
        (strategy == "mbr", "mbr", "utility"),
        (bool(scorers & {"comet", "oracle-comet"}), "scoring with COMET", "comet_model"),
        (bool(scorers & {"metricx", "metricx_qe"}), "scoring with MetricX", "metricx_model"),
        (
            prompts or strategy in ("genfuser", "fid", "trice"),
            "llm, llm-direct, genfuser, fid and trice",
            "merger_model",
        ),
        (bool(sampled) or SAMPLED in origins, f"candidates of {', '.join(_GATHERING)}", "samples"),
        (gathers or strategy == "eva", f"eva, {', '.join(_GATHERING)}", "sample_models"),
        (bool(sampled) or strategy == "llm-direct", "an LLM's own translations", "temperature"),
        (
            asks_main or bool(sampled and not settings.sample_models),
            "llm and llm-direct without --merger-model, and --samples without --sample-models",
            "llm_model",
        ),
        (prompts or bool(served_samples), "llm, llm-direct and served samples", "llm_prompt"),
        (strategy == LLM, "llm", "llm_when"),
        (has_main, "a model on the server of --llm-url", "llm_url llm_key_variable"),
        (prompts or bool(served), "an LLM", "llm_reply_tokens"),
        (bool(served), "a served model", "llm_concurrency llm_timeout llm_retries max_llm_tokens"),
    ]
    return {name: (is_read, what) for is_read, what, names in groups for name in names.split()}


@dataclass
class _Ledger:
    """By a setting's name and value, since each system of an evaluation may have its own."""

    read: set[tuple[str, str]] = field(default_factory=set)
    unread: dict[tuple[str, str], str] = field(default_factory=dict)


_ledgers: WeakKeyDictionary[Run, _Ledger] = WeakKeyDictionary()


def warning_of_unread(job: Job, strategy: Strategy) -> Strategy:
    """The prepared strategy, warning before its first window: by then all the run's are known."""
    ledger, typed = _ledgers.setdefault(job.run, _Ledger()), _typed(job)
    for name, (is_read, what) in readers(job).items():
        key = name, str(getattr(job.settings, name, None))
        if is_read:
            ledger.read.add(key)
        elif name in typed:
            ledger.unread[key] = f"{flag(name)} has no effect here. It is for {what}."
    for route in job.routes:
        key = "routes", str(route)
        if route in job.used_routes or (SELECTED in (job.named_paths or ()) and job.in_use):
            ledger.read.add(key)
        elif "routes" in typed:
            ledger.unread[key] = f"The route {route} has no effect here. No path takes it."

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        for key, warning in ledger.unread.items():
            if key not in ledger.read:
                job.run.note(warning)
        return strategy(sentences)

    return translate


def _typed(job: Job) -> set[str]:
    """Flags, keywords and a system's own keys. The rest of a config, and presets, are shared.

    One that belongs to another command has drawn its warning already.
    """
    settings, about = job.settings, Settings.about()
    try:
        shared = load_settings({"config": settings.config, "preset": settings.preset})
    except InputError:  # A flag has put right what is wrong in the config.
        shared = Settings()
    return {
        name
        for name in settings.model_fields_set
        if about[name].belongs_to(job.run.command)
        if name not in shared.model_fields_set or getattr(shared, name) != getattr(settings, name)
    }
