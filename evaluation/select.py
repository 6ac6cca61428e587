"""PivotE's selection: rank the direct path and the pivots of a direction on a parallel corpus."""

from dataclasses import dataclass
from typing import Any

from ..core.evaluation import Selection
from ..core.languages import arrow
from ..core.records import Json
from ..core.settings.load import load_settings
from ..flows.tracking.outcome import Request, flow, running
from ..formats.corpora import load_corpus
from ..pipeline.plan import resolve_direction
from ..pipeline.results import PathLike, as_path, check_outputs, finish
from ..pipeline.run import Run
from ..pipeline.selection.choosing import DEFAULT_CORPUS, record_selection, sentence_hashes
from ..pipeline.selection.ranking import PathRanking
from ..storage.selections import StoredSelection
from .reports import check_format, publish_report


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
    return select_flow.start(SelectRequest(source, target, out, summary, **settings))


@flow(name="pivotmt-select", run_name="select {source}→{target}")
def select_flow(
    source: str,
    target: str,
    config: str | None = None,
    corpus: str | None = None,
    pool: list[str] | None = None,
    model: str | None = None,
    out: str | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> SelectionResult:
    """Rank a direction's pivots again, for runs that use the selected ones.

    Args:
        source: The source language: de, deu_Latn or German.
        target: The target language.
        config: A TOML file of settings.
        corpus: The parallel corpus to rank on.
        pool: The pivot languages to rank.
        model: A Hugging Face id or a folder.
        out: A report to write: .html, .md, .csv or .tex.
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"select_top": 3}.
    """
    with running(SelectRequest, locals()) as request:
        run, ranking = request.run, request.ranking
        selection = ranking.on(request.corpus)
        if selection:
            stored = StoredSelection(selection, sentence_hashes(request.corpus))
            record_selection(ranking, stored, reusable=ranking.whole)
            if not run.settings.dry_run:
                publish_report(run, request.out, f"Selected: {', '.join(selection.paths)}.")
        finish(run, request.summary)
    return SelectionResult(run.summary(), selection)


class SelectRequest(Request):
    def __init__(
        self,
        source: str = "",
        target: str = "",
        out: PathLike | None = None,
        summary: PathLike | None = None,
        **given: Any,
    ) -> None:
        settings = load_settings(given, "select")
        source, target = resolve_direction(source, target)
        self.out, self.summary = check_format(as_path(out)), as_path(summary)
        # A corpus given to this command beats the one that a preset or a config has for selecting.
        spec = given.get("select_corpus") or given.get("corpus")
        spec = str(spec or settings.select_corpus or settings.corpus or DEFAULT_CORPUS)
        self.corpus = load_corpus(spec, source, target, settings, "dev").head(settings.limit)
        check_outputs(settings, self.corpus.files, out=self.out, summary=self.summary)
        self.run = Run("select", settings)
        self.ranking = PathRanking(self.run, settings, source, target)
        self.name = f"select {arrow(source, target)}"
        self.parameters = {"source": source, "target": target, "corpus": self.corpus.name}
