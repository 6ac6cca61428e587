"""Training and validation pairs: loaded, checked, and kept apart."""

from collections.abc import Callable
from dataclasses import replace

from ..core.errors import InputError
from ..core.settings.training import TrainingSettings
from ..core.training import CorpusRecord, sentence_hash
from ..formats.corpora import Corpus, load_corpus
from ..formats.corpora.corpus import Role
from ..pipeline.plan import Plan
from ..storage.model_versions import Pairs

_MOST_HELD_OUT = 1000


def load_data(plan: Plan, training: TrainingSettings) -> tuple[Corpus, Corpus]:
    """The training corpus and the validation corpus, which share no source sentence."""
    assert training.train
    train = load_pairs(plan, training.train, "train", plan.settings.limit)
    if training.valid is None:
        train, valid = _hold_out(train)
    else:
        valid = load_pairs(plan, training.valid, "dev")
    valid = valid.head(training.valid_limit)
    return _without_overlap(plan, train, valid, training.drop_overlap), valid


def load_pairs(plan: Plan, name: str, role: Role, limit: int | None = None) -> Corpus:
    corpus = load_corpus(name, plan.source, plan.target, plan.settings, role)
    return _without_blanks(plan, corpus.head(limit))


def record_of(corpus: Corpus) -> CorpusRecord:
    return CorpusRecord(name=corpus.name, pairs=len(corpus.sources), fingerprint=corpus.fingerprint)


def pairs_of(corpus: Corpus) -> Pairs:
    return list(zip(corpus.sources, corpus.references, strict=True))


def corpus_of(name: str, pairs: Pairs) -> Corpus:
    return Corpus(name, [source for source, _ in pairs], [target for _, target in pairs])


def _select(corpus: Corpus, keep: Callable[[str, str], object], name: str = "") -> Corpus:
    kept = corpus_of(name or corpus.name, [pair for pair in pairs_of(corpus) if keep(*pair)])
    return replace(kept, files=corpus.files)


def _without_blanks(plan: Plan, corpus: Corpus) -> Corpus:
    kept = _select(corpus, lambda source, reference: source.strip() and reference.strip())
    if not kept.sources:
        raise InputError(f"No line of {corpus.name} has text in both languages.")
    if blank := len(corpus.sources) - len(kept.sources):
        plan.workspace.note(f"Left out {blank:,} pairs of {corpus.name} that have an empty side.")
    return kept


def _hold_out(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """Split off validation pairs by hash, so that a sentence's copies stay on one side."""
    hashes = sorted(set(map(sentence_hash, corpus.sources)))
    held = set(hashes[: min(len(hashes) // 10, _MOST_HELD_OUT)])
    if not held:
        raise InputError(
            f"{corpus.name} has only {len(hashes)} different sentences, too few to hold some out "
            "for validation. Give more, or name a validation corpus with --valid."
        )
    train = _select(corpus, lambda source, _: sentence_hash(source) not in held)
    name = f"{corpus.name} (held out)"
    return train, _select(corpus, lambda source, _: sentence_hash(source) in held, name)


def _without_overlap(plan: Plan, train: Corpus, valid: Corpus, drop: bool) -> Corpus:
    held = set(map(sentence_hash, valid.sources))
    shared = [source for source in train.sources if sentence_hash(source) in held]
    if not shared:
        return train
    is_all = len(shared) == len(train.sources)
    if is_all or not drop:
        way_out = "" if is_all else ", or add --drop-overlap to leave them out of the training"
        raise InputError(
            f"The training and validation data overlap: {len(shared):,} source sentences of "
            f"{train.name} are also in {valid.name}, such as {shared[0][:80]!r}. "
            f"Give a separate --valid{way_out}."
        )
    plan.workspace.note(f"Left out {len(shared):,} training pairs that are also validated on.")
    return _select(train, lambda source, _: sentence_hash(source) not in held)
