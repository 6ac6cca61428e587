"""Training examples: each pair cleaned as `translate` would, with its cached candidates."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from ..core.cards import TranslatorFacts
from ..core.errors import RunFailed
from ..core.families import family_named
from ..core.records import Sentence
from ..core.training import Example
from ..formats.corpora import Corpus
from ..pipeline.plan import Plan
from ..pipeline.prepared import Prepared
from ..pipeline.stages.candidates import Gather, Pools, merge_input
from ..text.punctuation import ZERO_WIDTH_SPACE, normalise


@dataclass
class Examples:
    examples: list[Example] = field(default_factory=list)
    by_path: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    """Each path's candidates, with their references."""


def cleaner(plan: Plan, facts: TranslatorFacts | None) -> Callable[[str], str]:
    """What `translate` does to a plain sentence before a model with these facts reads it."""
    moses = facts is not None and family_named(facts.family).moses_punctuation
    unknown = facts.unknown_marks if facts else ZERO_WIDTH_SPACE
    return lambda text: normalise(text, moses, unknown) if plan.settings.preprocess else text


def build_examples(
    plan: Plan, corpus: Corpus, ranked: Prepared[Gather] | None, facts: TranslatorFacts | None
) -> Examples:
    """`facts` describe the model to train. `ranked` gives the candidates, if it reads any."""
    clean, reader = cleaner(plan, facts), ranked and ranked.needs.reader
    sources = map(cleaner(plan, reader.facts) if reader else clean, corpus.sources)
    sentences = map(Sentence, sources, map(clean, corpus.references))
    if ranked is None:
        return Examples([Example(merge_input(plan, s.text), s.reference or "") for s in sentences])
    built, count, label = Examples(), len(corpus.sources), f"candidates {plan.direction}"
    for window in plan.workspace.windows(sentences, count, "best", lambda one: one.text, label):
        _add_with_candidates(plan, built, window, ranked.ready.function(window))
    return built


def _add_with_candidates(
    plan: Plan, built: Examples, sentences: list[Sentence], pools: Pools
) -> None:
    # Training on what happened to succeed would make a resumed run differ from the first.
    if failure := plan.workspace.cache.first_failure:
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
