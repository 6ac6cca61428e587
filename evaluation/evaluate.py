"""Translate a corpus with several systems, and score them side by side."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.evaluation import SystemRecord
from ..core.languages import resolve_language
from ..core.settings import Settings
from ..core.settings.load import load_settings
from ..core.stages import ENSEMBLE, GENERATE, MERGE, RANK
from ..core.strategy import Strategy
from ..flows.tracking.outcome import Request, flow, running
from ..formats.corpora import Corpus, load_corpus
from ..pipeline.plan import Plan, resolve_direction
from ..pipeline.progress import cost_of
from ..pipeline.results import PathLike, as_path, check_outputs, optional_file
from ..pipeline.run import Run
from ..pipeline.selection.choosing import warn_of_overlap
from ..pipeline.stages.score import (
    Metrics,
    SystemOutput,
    build_metrics,
    check_metrics,
    score_system,
)
from ..pipeline.strategies import prepare_strategy
from ..pipeline.translator import translate_stream
from .failures import Failures
from .overlap import record_overlaps
from .plain_outputs import PlainOutputs
from .report.labels import direction_label
from .reports import check_format
from .scoreboard import Evaluation, Scoreboard
from .systems import (
    distinguishing_options,
    overridden_options,
    recorded_models,
    recorded_settings,
    systems_to_evaluate,
)

_SCORING_SHARE = 0.05


@dataclass
class _Direction:
    """A direction that is ready to run."""

    name: str
    corpus: Corpus
    metrics: Metrics
    systems: dict[str, tuple[Plan, Strategy]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return direction_label(self.name)

    @property
    def shares(self) -> dict[str, float]:
        """Each system's estimated work."""
        lines = len(self.corpus.sources)
        return {n: lines * cost_of(plan.settings.strategy) for n, (plan, _) in self.systems.items()}


def evaluate(
    *,
    out: PathLike | None = None,
    details: PathLike | None = None,
    summary: PathLike | None = None,
    outputs: PathLike | None = None,
    **settings: Any,
) -> Evaluation:
    """Evaluate `strategies`, or a config's `[[systems]]`, on `directions` of a `corpus`.

    `settings` are the command line's options in snake case. `out` is a report to write: a name
    ending in .html, .md, .csv or .tex. `details` gets a JSON line for each system and segment,
    and the folder `outputs` a text file for each system and direction.

    Raises `InputError` for bad input or settings, and `RunFailed` if any part failed or, with
    `fail_on_regression`, a score dropped. The other parts are scored and stored all the same.
    """
    return evaluate_flow.start(EvaluateRequest(out, details, summary, outputs, **settings))


@flow(name="pivotmt-evaluate", run_name="evaluate")
def evaluate_flow(
    config: str | None = None,
    experiment: str | None = None,
    corpus: str | None = None,
    directions: list[str] | None = None,
    strategies: list[str] | None = None,
    model: str | None = None,
    fail_on_regression: bool | None = None,
    out: str | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> Evaluation:
    """Evaluate an experiment, and compare it with its previous run.

    Args:
        config: A TOML file of settings and systems.
        experiment: The name under which runs are compared.
        corpus: A parallel corpus, such as flores200 or data/val.{lang}.
        directions: Each as SOURCE:TARGET, such as de:cs.
        strategies: The strategies to compare; the first is the baseline.
        model: A Hugging Face id or a folder.
        fail_on_regression: Fail the run if a score dropped significantly.
        out: A report to write: .html, .md, .csv or .tex. {run} in its name is the run's id.
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"limit": 100}.
    """
    with running(EvaluateRequest, locals()) as request:
        run, board, failures = request.run, request.board, request.failures
        with optional_file(run, request.details) as details:
            sizes = [sum(direction.shares.values()) for direction in request.directions]
            for number, direction in enumerate(request.directions, 1):
                for message in failures.messages:  # A long run should not keep these to its end.
                    run.note(f"Going on without {message}")
                label = _nth("direction", number, len(request.directions), direction.label)
                with run.progress.part(sizes[number - 1], sum(sizes), label):
                    outputs = _evaluate_direction(request, direction)
                if request.outputs:
                    request.outputs.write(run.database, outputs)
                if details:
                    details.writelines(line for one in outputs for line in _detail_lines(one))
            if failures.first and not board.scores and not run.settings.dry_run:
                raise failures.first
        return board.conclude(request.out, request.summary, failures.messages)


class EvaluateRequest(Request):
    def __init__(
        self,
        out: PathLike | None = None,
        details: PathLike | None = None,
        summary: PathLike | None = None,
        outputs: PathLike | None = None,
        **given: Any,
    ) -> None:
        shared = load_settings(given, "evaluate")
        corpus = shared.corpus
        if corpus is None:
            raise InputError("Give a corpus, such as --corpus flores200 or --corpus 'val.{lang}'.")
        pairs = _parse_directions(shared.directions)
        check_metrics(shared.metrics)
        systems = systems_to_evaluate(given, shared)
        self.out, self.summary = check_format(as_path(out)), as_path(summary)
        self.details = None if shared.dry_run else as_path(details)
        self.run, self.failures = Run("evaluate", shared), Failures()
        for warning in overridden_options(given, shared, systems):
            self.run.note(warning)
        self.options = distinguishing_options(given, shared)
        experiment = shared.experiment or _default_experiment(shared, corpus)
        self.board = Scoreboard(self.run, experiment)
        self.directions = _prepare(self.run, corpus, pairs, systems, self.failures)
        inputs = [shared.published, *(file for one in self.directions for file in one.corpus.files)]
        plain = PlainOutputs(folder, systems) if (folder := as_path(outputs)) else None
        texts = plain and [path for one in self.directions for path in plain.files(one.name)]
        files = {"out": self.out, "details": as_path(details), "summary": self.summary}
        check_outputs(shared, inputs, **files, outputs=texts)
        self.outputs = None if shared.dry_run else plain
        self.name = f"evaluate {shared.experiment or Path(experiment).name}"
        shown = {"directions": list(shared.directions), "systems": list(systems)}
        self.parameters = {"corpus": corpus, **shown}


def _parse_directions(names: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = [name.split(":") for name in names]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise InputError("Give the directions as SOURCE:TARGET, such as --directions de:cs,cs:de.")
    return list(dict.fromkeys(resolve_direction(*pair) for pair in pairs))


def _default_experiment(settings: Settings, corpus: str) -> str:
    if settings.config:
        return str(settings.config.resolve())
    is_local = "{lang}" in corpus or Path(corpus.partition(":")[0]).is_dir()
    return str(Path(corpus).expanduser().resolve()) if is_local else corpus


def _prepare(
    run: Run,
    spec: str,
    pairs: list[tuple[str, str]],
    systems: dict[str, Settings],
    failures: Failures,
) -> list[_Direction]:
    """Check all before any long work. Only what fails in every direction is refused outright."""
    settings, directions = run.settings, []
    for source, target in pairs:
        with failures.isolating(f"{source}:{target}"):
            corpus = load_corpus(spec, source, target, settings).head(settings.limit)
            metrics = build_metrics(run, settings, settings.metrics, source, target)
            directions.append(_Direction(f"{source}:{target}", corpus, metrics))
    if failures.first and not directions:
        raise failures.first
    for name, system in systems.items():
        own = Failures()
        for direction in directions:
            plan = Plan(run, system, *direction.name.split(":"))
            if len(directions) > 1 and _pivots_through_own_language(plan):
                run.note(f"{name} is left out of {direction.name}, which has that language.")
                continue
            with own.isolating(direction.name, name):
                direction.systems[name] = plan, prepare_strategy(plan)
        if not any(name in direction.systems for direction in directions):
            raise own.first or InputError(f"{name} fits none of the directions.")
        failures.messages += own.messages
    return directions


def _pivots_through_own_language(plan: Plan) -> bool:
    kind, _, language = plan.settings.strategy.partition(":")
    return kind == "pivot" and resolve_language(language) in (plan.source, plan.target)


def _nth(what: str, number: int, count: int, name: str) -> str:
    return f"{what} {number} of {count}: {name}" if count > 1 else name


def _evaluate_direction(request: EvaluateRequest, direction: _Direction) -> list[SystemOutput]:
    run, failures, shares, scored = request.run, request.failures, direction.shares, []
    for number, (name, (plan, strategy)) in enumerate(direction.systems.items(), 1):
        if failures.is_hopeless(name):
            failures.skip(direction.name, name)
            continue
        label = _nth("system", number, len(shares), name)
        with run.progress.part(shares[name], sum(shares.values()), label):
            uses = f"model {_model_of(plan)}, strategy {plan.settings.strategy}"
            run.log(f"Evaluating {label} on {direction.label}, with {uses}.")
            with failures.isolating(direction.name, name):
                with run.progress.part(1 - _SCORING_SHARE, 1):
                    output = _translate(name, plan, strategy, direction.corpus)
                output.record.options = request.options
                with run.progress.part(_SCORING_SHARE, 1):
                    scored.append(score_system(run, direction.metrics, output))
    outputs = [one.system for one in scored]
    with failures.isolating(direction.name):
        warn_of_overlap(run, direction.name, direction.corpus)
        record_overlaps(outputs)
        request.board.add(direction.metrics, scored)
    return outputs


def _detail_lines(output: SystemOutput) -> Iterator[bytes]:
    whose = {"system": output.record.system, "direction": output.record.direction}
    for segment, reference in zip(output.segments, output.references, strict=True):
        yield json.dumps(whose | {"reference": reference} | segment.to_json()).encode() + b"\n"


def _translate(name: str, plan: Plan, strategy: Strategy, corpus: Corpus) -> SystemOutput:
    run, sources, references = plan.run, corpus.sources, corpus.references
    run.flush()  # Rows that another system used just before count for this one too.
    seconds, tokens = dict(run.cache.seconds_used), dict(run.cache.tokens_used)
    segments = list(
        translate_stream(plan, strategy, sources, len(sources), system=name, references=references)
    )
    record = SystemRecord(
        name,
        plan.direction,
        corpus.name,
        recorded_settings(plan),
        recorded_models(plan),
        seconds=sum(
            run.cache.seconds_used[s] - seconds[s] for s in (GENERATE, ENSEMBLE, RANK, MERGE)
        ),
        tokens=sum(run.cache.tokens_used[s] - tokens[s] for s in (GENERATE, ENSEMBLE)),
        llm_tokens=run.cache.tokens_used[MERGE] - tokens[MERGE],
    )
    return SystemOutput(record, _model_of(plan), segments, references)


def _model_of(plan: Plan) -> str | None:
    return plan.settings.model if plan.uses_model else plan.settings.llm_model
