"""The paths of `--pivots selected`, from a stored ranking or else from a new one."""

from ...core.errors import InputError, PivotmtError
from ...core.recipes import digest
from ...core.settings import Settings
from ...formats.corpora import Corpus, load_corpus, without_split
from ...storage.selections import (
    StoredSelection,
    reusable_selections,
    sentences_selected_on,
    store_selection,
)
from ..plan import Plan
from ..workspace import Workspace
from .ranking import PathRanking

DEFAULT_CORPUS = "flores200"
FEWEST_SENTENCES = 100
"""A ranking on fewer sentences than this is taken for a trial."""


def selected_paths(plan: Plan) -> tuple[str, ...]:
    """The paths of `--pivots selected`, best first. Without a stored ranking, this makes one."""
    workspace, settings, source, target = plan.workspace, plan.settings, plan.source, plan.target
    ranking = PathRanking(workspace, settings, source, target)
    stored = None if settings.select_corpus else _newest_that_fits(ranking)
    if stored:
        record_selection(ranking, stored, reusable=False)
        if _is_trial(stored):
            workspace.note(
                f"The pivots for {ranking.plan.direction} come from a stored ranking of only "
                f"{len(stored.sentences)} sentences. Run `pivotmt select` on more, without "
                "--limit, or give --select-corpus."
            )
    else:
        corpus = _corpus_for_selecting(settings, source, target).head(settings.limit)
        selection = ranking.on(corpus)
        if selection is None:
            return tuple(ranking.paths[: settings.select_top])
        stored = StoredSelection(selection, sentence_hashes(corpus))
        # A quick trial with --limit must not decide the pivots of later, full runs.
        record_selection(ranking, stored, reusable=ranking.whole and settings.limit is None)
    return tuple(standing.path for standing in stored.selection.ranking[: settings.select_top])


def warn_of_overlap(workspace: Workspace, direction: str, corpus: Corpus) -> None:
    selected_on = sentences_selected_on(workspace.database, workspace.id, direction)
    if shared := sum(sentence in selected_on for sentence in sentence_hashes(corpus)):
        workspace.note(
            f"The pivots for {direction} were selected on {shared} of the {len(corpus.sources)} "
            "sentences being evaluated, which flatters the scores. Select on other sentences "
            "with --select-corpus."
        )


def _is_trial(stored: StoredSelection) -> bool:
    return len(stored.sentences) < FEWEST_SENTENCES


def _newest_that_fits(ranking: PathRanking) -> StoredSelection | None:
    """Any stored ranking for the model and direction will do, but for what the user asked.

    A trial is taken only if there is no other.
    """
    settings, plan = ranking.plan.settings, ranking.plan
    asked = settings.model_fields_set
    found = reusable_selections(plan.workspace.database, ranking.fingerprint, plan.direction)
    for stored in sorted(found, key=_is_trial):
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


def record_selection(ranking: PathRanking, stored: StoredSelection, *, reusable: bool) -> None:
    workspace, selection = ranking.plan.workspace, stored.selection
    if workspace.settings.dry_run:
        return
    store_selection(
        workspace.database, workspace.id, ranking.fingerprint, stored, reusable=reusable
    )
    workspace.extras.setdefault("selected", {})[selection.direction] = selection.paths
    workspace.watchers.selected(selection)


def sentence_hashes(corpus: Corpus) -> list[str]:
    return [digest(source.strip()).hex()[:12] for source in corpus.sources]
