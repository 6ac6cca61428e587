"""PivotE's selection: rank the direct path and the pivots of a direction on a parallel corpus."""

from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError, PivotmtError
from ..core.evaluation import Selection
from ..core.languages import arrow
from ..core.recipes import digest
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.load import load_settings
from ..report.exports import to_markdown
from ..report.tables import selection_table
from ..runtime.results import PathLike, as_path, check_outputs, finish
from ..runtime.run import Run
from ..storage.corpora import Corpus, load_corpus, without_split
from ..storage.selections import (
    StoredSelection,
    reusable_selections,
    sentences_selected_on,
    store_selection,
)
from .report import check_format, export_run
from .stages.job import resolve_direction
from .stages.select import PathRanking

DEFAULT_CORPUS = "flores200"


@dataclass(frozen=True)
class SelectionResult:
    """The result of `select`."""

    summary: Json
    """What `--summary` writes."""
    selection: Selection | None
    """None in a dry run, unless it was cached."""


def select(
    *,
    source: str,
    target: str,
    out: PathLike | None = None,
    summary: PathLike | None = None,
    **settings: Any,
) -> SelectionResult:
    """Rank the paths from `source` to `target`, and store the ranking for `pivots="selected"`.

    The corpus is `select_corpus`, or else `corpus`, or else FLORES-200: its dev split, unless it
    names another. `out` and `settings` are as for `evaluate`.
    """
    resolved = load_settings(settings)
    source, target = resolve_direction(source, target)
    out, summary = check_format(as_path(out)), as_path(summary)
    # A corpus given to this command beats the one that a preset or a config has for selecting.
    spec = settings.get("select_corpus") or settings.get("corpus")
    spec = str(spec or resolved.select_corpus or resolved.corpus or DEFAULT_CORPUS)
    corpus = load_corpus(spec, source, target, resolved, "dev").head(resolved.limit)
    check_outputs(resolved, corpus.files, out=out, summary=summary)
    run = Run("select", resolved)
    ranking = PathRanking(run, resolved, source, target)

    def body() -> SelectionResult:
        selection = ranking.on(corpus)
        if selection:
            _record(ranking, StoredSelection(selection, _hashes(corpus)), reusable=ranking.whole)
            if out and not resolved.dry_run:
                export_run(run.database, run.id, out, summary=run.summary())
        finish(run, summary)
        return SelectionResult(run.summary(), selection)

    parameters = {"source": source, "target": target, "corpus": corpus.name}
    return run.execute(f"select {arrow(source, target)}", body, parameters)


def selected_paths(run: Run, settings: Settings, source: str, target: str) -> list[str]:
    """The paths of `--pivots selected`, best first. Without a stored ranking, this makes one."""
    ranking = PathRanking(run, settings, source, target)
    stored = None if settings.select_corpus else _newest_that_fits(ranking)
    if stored:
        _record(ranking, stored, reusable=False)
    else:
        corpus = _corpus_for_selecting(settings, source, target).head(settings.limit)
        selection = ranking.on(corpus)
        if selection is None:
            return ranking.paths[: settings.select_top]
        stored = StoredSelection(selection, _hashes(corpus))
        # A quick trial with --limit must not decide the pivots of later, full runs.
        _record(ranking, stored, reusable=ranking.whole and settings.limit is None)
    return [standing.path for standing in stored.selection.ranking[: settings.select_top]]


def warn_of_overlap(run: Run, direction: str, corpus: Corpus) -> None:
    selected_on = sentences_selected_on(run.database, run.id, direction)
    if shared := sum(sentence in selected_on for sentence in _hashes(corpus)):
        run.note(
            f"The pivots for {direction} were selected on {shared} of the {len(corpus.sources)} "
            "sentences being evaluated, which flatters the scores. Select on other sentences "
            "with --select-corpus."
        )


def _newest_that_fits(ranking: PathRanking) -> StoredSelection | None:
    """Any stored ranking for the model and direction will do, but for what the user asked."""
    settings, job = ranking.job.settings, ranking.job
    asked = settings.model_fields_set
    for stored in reusable_selections(job.run.database, ranking.fingerprint, job.direction):
        selection = stored.selection
        if (
            (
                selection.exhaustive
                or (selection.top >= settings.select_top and not settings.exhaustive)
            )
            and ("select_metric" not in asked or selection.metric == settings.select_metric)
            and (settings.pool is None or {s.path for s in selection.ranking} == set(ranking.paths))
        ):
            return stored
    return None


def _corpus_for_selecting(settings: Settings, source: str, target: str) -> Corpus:
    spec = settings.select_corpus or without_split(settings.corpus or DEFAULT_CORPUS)
    try:
        return load_corpus(spec, source, target, settings, "dev")
    except PivotmtError as error:
        raise InputError(
            f"--pivots selected needs a corpus to rank the paths on. {error} "
            "Or name another with --select-corpus, or run `pivotmt select` first."
        ) from error


def _record(ranking: PathRanking, stored: StoredSelection, *, reusable: bool) -> None:
    run, selection = ranking.job.run, stored.selection
    if run.settings.dry_run:
        return
    store_selection(run.database, run.id, ranking.fingerprint, stored, reusable=reusable)
    run.extras.setdefault("selected", {})[selection.direction] = selection.paths
    key = f"selection-{selection.direction}".lower().replace("_", "-").replace(":", "-")
    run.artifact(key, to_markdown([selection_table(selection)]))


def _hashes(corpus: Corpus) -> list[str]:
    return [digest(source.strip()).hex()[:12] for source in corpus.sources]
