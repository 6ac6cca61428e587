"""Training examples: each pair as the model will meet it, with its candidates from the cache."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from ..core.errors import RunFailed
from ..core.families import family_named
from ..core.records import Sentence
from ..core.training import Example
from ..formats.corpora import Corpus
from ..pipeline.plan import Plan
from ..pipeline.stages.candidates import Gather, merge_input
from ..pipeline.translator import windows
from ..text.punctuation import normalise


@dataclass
class Examples:
    examples: list[Example] = field(default_factory=list)
    by_path: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    """Each path's candidates, with their references."""


def cleaner(plan: Plan, family: str | None, unknown_marks: str | None) -> Callable[[str], str]:
    """What `translate` does to a plain sentence before such a model reads it."""
    moses = family is not None and family_named(family).moses_punctuation
    return lambda text: normalise(text, moses, unknown_marks) if plan.settings.preprocess else text


def build_examples(
    plan: Plan,
    corpus: Corpus,
    ranked: Gather | None,
    family: str | None,
    unknown_marks: str | None = None,
) -> Examples:
    """`family` and `unknown_marks` describe the model to train. `ranked` gives any candidates."""
    clean = clean_source = cleaner(plan, family, unknown_marks)
    if plan.decoder:
        clean_source = cleaner(plan, plan.decoder.facts.family, plan.decoder.facts.unknown_marks)
    references = map(clean, corpus.references)
    built, done = Examples(), 0
    for window in windows(corpus.sources):
        sentences = [Sentence(clean_source(text), next(references)) for text in window]
        if ranked is None:
            built.examples += [
                Example(merge_input(plan, each.text), each.reference or "") for each in sentences
            ]
            continue
        plan.run.watchers.overall(f"candidates {plan.direction}", done, len(corpus.sources))
        _add_with_candidates(plan, built, sentences, ranked)
        done += len(window)
        plan.run.watchers.overall(f"candidates {plan.direction}", done, len(corpus.sources))
    return built


def _add_with_candidates(
    plan: Plan, built: Examples, sentences: list[Sentence], ranked: Gather
) -> None:
    pools = ranked(sentences)
    plan.run.flush()
    # Training on what happened to succeed would make a resumed run differ from the first.
    if failure := plan.run.cache.first_failure:
        raise RunFailed(
            f"Some candidates failed: {failure.reason}. Run again; the others are cached."
        )
    for sentence, pool in zip(sentences, pools, strict=True):
        reference = sentence.reference or ""
        if pool:
            item = merge_input(plan, sentence.text, pool[: plan.settings.top_k])
            built.examples.append(Example(item, reference))
        for candidate in pool:
            built.by_path[candidate.path].append((candidate.text, reference))
