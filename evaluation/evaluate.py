"""Translate a corpus with several systems, and score them side by side."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from ..core.arguments import LANG
from ..core.errors import InputError
from ..core.evaluation import SystemRecord
from ..core.languages import resolve_direction, resolve_language
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.load import load_settings
from ..core.settings.unused import Use
from ..core.stages import ENSEMBLE, GENERATE, MERGE, RANK
from ..core.strategy import Strategy
from ..formats.corpora import Corpus, load_corpus
from ..pipeline.plan import Plan
from ..pipeline.prepared import Prepared
from ..pipeline.progress import cost_of
from ..pipeline.results import PathLike, as_path, check_outputs, optional_file, write_details
from ..pipeline.run import NewRun, Run
from ..pipeline.selection.choosing import warn_of_overlap
from ..pipeline.stages.judges import Judges
from ..pipeline.stages.score import Metrics, build_metrics, check_metrics
from ..pipeline.translator import Translator
from ..pipeline.unread import uses_by_strategy
from ..pipeline.window import Item
from ..storage.upkeep.readings import files_read
from .failures import Failures
from .judging import with_judge
from .overlap import record_overlaps
from .plain_outputs import PlainOutputs
from .report.labels import direction_label
from .reports import check_format
from .scoreboard import Evaluation, Scoreboard
from .scoring import SystemOutput, score_system
from .systems import (
    distinguishing_options,
    note_overridden,
    recorded_models,
    recorded_settings,
    systems_to_evaluate,
)

_SCORING_SHARE = 0.05


@dataclass
class _Direction:
    """A direction that is ready to run."""

    pair: tuple[str, str]
    corpus: Corpus
    metrics: Metrics
    systems: dict[str, Translator] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return ":".join(self.pair)

    @property
    def label(self) -> str:
        return direction_label(self.name)

    @property
    def shares(self) -> dict[str, float]:
        """Each system's estimated work."""
        lines = len(self.corpus.sources)
        return {name: lines * cost_of(one.settings.strategy) for name, one in self.systems.items()}

    @property
    def models(self) -> list[Plan]:
        """A plan for each translation model that a system uses, the first system's first."""
        prepared = (translator.prepare(*self.pair) for translator in self.systems.values())
        return [own for one in prepared for own in one.needs.in_use(one.plan)]

    @property
    def uses(self) -> list[Use]:
        prepared = (translator.prepare(*self.pair) for translator in self.systems.values())
        return [use for one in prepared for use in uses_by_strategy(one)]


def evaluate(
    new_run: NewRun,
    *,
    out: PathLike | None = None,
    details: PathLike | None = None,
    summary: PathLike | None = None,
    outputs: PathLike | None = None,
    **given: Any,
) -> Evaluation:
    """Evaluate `strategies`, or a config's `[[systems]]`, on `directions` of a `corpus`.

    Other keywords are the command line's options in snake case. `out` is a report to write: a name
    ending in .html, .md, .csv or .tex. `details` gets a JSON line for each system and segment,
    and the folder `outputs` a text file for each system and direction.

    Raises `InputError` for bad input or settings, and `RunFailed` if any part failed or, with
    `fail_on_regression`, a score dropped. The other parts are scored and stored all the same.
    """
    shared = load_settings(given, "evaluate")
    if (corpus := shared.corpus) is None:
        raise InputError("Give a corpus, such as --corpus flores200 or --corpus 'val.{lang}'.")
    pairs = _parse_directions(shared.directions)
    check_metrics(shared.metrics)
    systems = systems_to_evaluate(given, shared)
    files = {
        "out": check_format(as_path(out)),
        "details": as_path(details),
        "summary": as_path(summary),
    }
    run, failures = new_run("evaluate", shared), Failures()
    options = distinguishing_options(given, shared)
    experiment = shared.experiment or _default_experiment(shared, corpus)
    board = Scoreboard(run, experiment)
    directions = _prepare(run, corpus, pairs, systems, failures)
    note_overridden(run, given, systems)
    run.note_unused(use for one in directions for use in one.uses)
    inputs = [file for one in directions for file in one.corpus.files]
    plain = PlainOutputs(folder, systems) if (folder := as_path(outputs)) else None
    texts = plain and [path for one in directions for path in plain.files(one.name)]
    check_outputs(shared, [shared.published, *inputs], **files, outputs=texts)
    name = f"evaluate {shared.experiment or Path(experiment).name}"
    shown = {"corpus": corpus, "directions": list(shared.directions), "systems": list(systems)}

    with run.recorded(name, shown | files_read(inputs)):
        with optional_file(run, files["details"]) as details_file:
            sizes = [sum(direction.shares.values()) for direction in directions]
            for number, direction in enumerate(directions, 1):
                for message in failures.messages:  # A long run should not keep these to its end.
                    run.note(f"Going on without {message}")
                label = _nth("direction", number, len(directions), direction.label)
                with run.progress.part(sizes[number - 1], sum(sizes), label):
                    made = _evaluate_direction(direction, board, failures, options)
                if plain and not shared.dry_run:
                    plain.write(run.database, made)
                for output in made:
                    _write_details(details_file, output)
            if failures.first and not board.scores and not shared.dry_run:
                raise failures.first
        return board.conclude(files["out"], files["summary"], failures.messages)


def _parse_directions(names: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = [name.split(":") for name in names]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise InputError("Give the directions as SOURCE:TARGET, such as --directions de:cs,cs:de.")
    return list(dict.fromkeys(resolve_direction(*pair) for pair in pairs))


def _default_experiment(settings: Settings, corpus: str) -> str:
    if settings.config:
        return str(settings.config.resolve())
    is_local = LANG in corpus or Path(corpus.partition(":")[0]).is_dir()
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
            directions.append(_Direction((source, target), corpus, metrics))
    if failures.first and not directions:
        raise failures.first
    for name, system in systems.items():
        own, translator = Failures(), Translator.within(run, system)
        for direction in directions:
            if len(directions) > 1 and _pivots_through(system, direction.pair):
                run.note(f"{name} is left out of {direction.name}, which has that language.")
                continue
            with own.isolating(direction.name, name):
                translator.prepare(*direction.pair)
                direction.systems[name] = translator
        if not any(name in direction.systems for direction in directions):
            raise own.first or InputError(f"{name} fits none of the directions.")
        failures.messages += own.messages
    return directions


def _pivots_through(settings: Settings, languages: tuple[str, str]) -> bool:
    kind, _, language = settings.strategy.partition(":")
    return kind == "pivot" and resolve_language(language) in languages


def _nth(what: str, number: int, count: int, name: str) -> str:
    return f"{what} {number} of {count}: {name}" if count > 1 else name


def _evaluate_direction(
    direction: _Direction, board: Scoreboard, failures: Failures, options: Json
) -> list[SystemOutput]:
    run, shares, scored = board.run, direction.shares, []
    judges = Judges(Plan(run, run.settings, *direction.pair), direction.models)
    for number, (name, translator) in enumerate(direction.systems.items(), 1):
        if failures.is_hopeless(name):
            failures.skip(direction.name, name)
            continue
        label = _nth("system", number, len(shares), name)
        with run.progress.part(shares[name], sum(shares.values()), label):
            model = _model_of(translator.prepare(*direction.pair))
            uses = f"model {model}, strategy {translator.settings.strategy}"
            run.log(f"Evaluating {label} on {direction.label}, with {uses}.")
            with failures.isolating(direction.name, name):
                with run.progress.part(1 - _SCORING_SHARE, 1):
                    output = _translate(name, translator, direction)
                output.record.options = options
                with run.progress.part(_SCORING_SHARE, 1):
                    direction.metrics = with_judge(direction.metrics, judges)
                    scored.append(score_system(run, direction.metrics, output))
    outputs = [one.system for one in scored]
    with failures.isolating(direction.name):
        warn_of_overlap(run, direction.name, direction.corpus)
        record_overlaps(outputs)
        board.add(direction.metrics, scored)
    return outputs


def _write_details(details: BinaryIO | None, output: SystemOutput) -> None:
    whose = {"system": output.record.system, "direction": output.record.direction}
    for segment, reference in zip(output.segments, output.references, strict=True):
        write_details(details, segment, whose | {"reference": reference})


def _translate(name: str, translator: Translator, direction: _Direction) -> SystemOutput:
    corpus, cache = direction.corpus, translator.workspace.cache
    translator.workspace.end_window()  # Rows that the last system used count for this one too.
    seconds, tokens = dict(cache.seconds_used), dict(cache.tokens_used)
    lines = enumerate(zip(corpus.sources, corpus.references, strict=True))
    items = (Item(text, name, place, reference=reference) for place, (text, reference) in lines)
    segments = list(translator.stream(items, len(corpus.sources), *direction.pair))
    prepared = translator.prepare(*direction.pair).ready
    record = SystemRecord(
        name,
        direction.name,
        corpus.name,
        recorded_settings(prepared),
        recorded_models(prepared),
        seconds=sum(cache.seconds_used[s] - seconds[s] for s in (GENERATE, ENSEMBLE, RANK, MERGE)),
        tokens=sum(cache.tokens_used[s] - tokens[s] for s in (GENERATE, ENSEMBLE)),
        llm_tokens=cache.tokens_used[MERGE] - tokens[MERGE],
    )
    return SystemOutput(record, _model_of(prepared), segments, corpus.references)


def _model_of(prepared: Prepared[Strategy]) -> str | None:
    settings = prepared.plan.settings
    return settings.model if prepared.uses_model else settings.llm_model
