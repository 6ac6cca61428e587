"""Warning when a merger's training candidates are better than any that it will meet later."""

from collections.abc import Callable

from ..core.settings.merging import split_server
from ..core.training import read_seen, sentence_hash
from ..formats.corpora import Corpus
from ..pipeline.cards import folder_of
from ..pipeline.prepared import Prepared
from ..pipeline.run import Run
from ..pipeline.stages.candidates import Gather
from .examples import Examples

_CONSEQUENCE = (
    "Its candidates for them are better than any that the merger will meet later, so the merger "
    "will trust candidates too much. If you can, train it on other sentences."
)
_FEWEST_SENTENCES = 200
_MOST_SENTENCES = 2000
# Two samples of 200 sentences of one corpus differ by up to about 3 BLEU.
_SUSPICIOUS_GAP = 4.0


def candidate_models(ranked: Prepared[Gather] | None) -> list[str]:
    """Those that give the candidates, unless they are on a server."""
    if not (ranked and ranked.uses_model):
        return []
    settings = ranked.plan.settings
    names = filter(None, [settings.model, settings.direct_model])
    return [name for name in names if not split_server(name)[1]]


def note_recorded_leakage(run: Run, ranked: Prepared[Gather] | None, train: Corpus) -> None:
    """Warn of a model from `pivotmt train` that lists some of these sentences as seen."""
    for name in candidate_models(ranked):
        seen = read_seen(folder_of(run.models.weights(name)))
        if count := seen and sum(sentence_hash(source) in seen for source in train.sources):
            run.note(
                f"{name} was trained on {count:,} of these {len(train.sources):,} sentences. "
                + _CONSEQUENCE
            )


def note_apparent_leakage(
    run: Run, train: Examples, valid: Examples, bleu: Callable[[list[str], list[str]], float]
) -> None:
    """Warn if a path scores much higher on the training data than on the validation data."""

    def score(pairs: list[tuple[str, str]]) -> float:
        sample = pairs[:: len(pairs) // _MOST_SENTENCES + 1]
        return bleu([pair[0] for pair in sample], [pair[1] for pair in sample])

    scores = [
        (path, score(pairs), score(valid.by_path[path]))
        for path, pairs in train.by_path.items()
        if min(len(pairs), len(valid.by_path[path])) >= _FEWEST_SENTENCES
    ]
    path, seen, unseen = max(scores, key=lambda row: row[1] - row[2], default=("", 0.0, 0.0))
    if seen - unseen >= _SUSPICIOUS_GAP:
        run.note(
            f"The path {path} scores {seen:.1f} BLEU on the training data but {unseen:.1f} on the "
            f"validation data: the model may have been trained on these sentences. {_CONSEQUENCE}"
        )
