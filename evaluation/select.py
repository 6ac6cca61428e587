"""PivotE's selection: rank the direct path and the pivots of a direction on a parallel corpus."""

from dataclasses import dataclass
from typing import Any

from ..core.evaluation import Selection
from ..core.languages import arrow, resolve_direction
from ..core.records import Json
from ..core.settings.load import load_settings
from ..formats.corpora import load_corpus
from ..pipeline.results import PathLike, as_path, check_outputs, finish
from ..pipeline.run import NewRun
from ..pipeline.selection.choosing import DEFAULT_CORPUS, record_selection, sentence_hashes
from ..pipeline.selection.ranking import PathRanking
from ..storage.selections import StoredSelection
from ..storage.upkeep.readings import files_read
from .reports import check_format, publish_report


@dataclass(frozen=True)
class SelectionResult:
    """The result of `select`."""

    summary: Json
    """What `--summary` writes."""
    selection: Selection | None
    """None in a dry run, unless it was cached."""


def select(
    new_run: NewRun,
    *,
    source: str,
    target: str,
    out: PathLike | None = None,
    summary: PathLike | None = None,
    **given: Any,
) -> SelectionResult:
    """Rank the paths from `source` to `target`, and store the ranking for `pivots="selected"`.

    The corpus is `select_corpus`, or else `corpus`, or else FLORES-200: its dev split, unless it
    names another. `out` and the other keywords are as for `evaluate`.
    """
    settings = load_settings(given, "select")
    source, target = resolve_direction(source, target)
    report, summary = check_format(as_path(out)), as_path(summary)
    # A corpus given to this command beats the one that a preset or a config has for selecting.
    spec = given.get("select_corpus") or given.get("corpus")
    spec = str(spec or settings.select_corpus or settings.corpus or DEFAULT_CORPUS)
    corpus = load_corpus(spec, source, target, settings, "dev").head(settings.limit)
    check_outputs(settings, corpus.files, out=report, summary=summary)
    ranking = PathRanking(run := new_run("select", settings), settings, source, target)
    parameters = {"source": source, "target": target, "corpus": corpus.name}

    with run.recorded(f"select {arrow(source, target)}", parameters | files_read(corpus.files)):
        if selection := ranking.on(corpus):
            stored = StoredSelection(selection, sentence_hashes(corpus))
            record_selection(ranking, stored, reusable=ranking.whole)
            if not settings.dry_run:
                publish_report(run, report, f"Selected: {', '.join(selection.paths)}.")
        finish(run, summary)
    return SelectionResult(run.summary(), selection)
