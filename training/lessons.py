"""What a student learns from, and what it is tested on."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.languages import uses_spaces
from ..core.meaning import NO_JUDGE
from ..core.records import Flag, Sentence
from ..core.settings.load import revise
from ..core.settings.training import TrainingSettings
from ..core.settings.unused import Use
from ..core.training import sentence_hash
from ..memory.lookup import has_markup
from ..pipeline.plan import Plan
from ..pipeline.translator import Translator
from ..pipeline.window import Item
from ..storage.model_versions import Pairs
from .data import load_pairs, pairs_of

MOST_HELD_OUT = 500
FEWEST_SENTENCES = 10
PEOPLES_REPEATS = 2
"""How many times the student sees each human translation in an epoch."""
_JOINED_SHARE = 0.7
_LONGEST_TO_JOIN = 100
"""In characters."""
_ADDED_TOKENS = 8
"""Room for the comma, and for the markers of the language and the end."""


class Taught(NamedTuple):
    """All that is kept of a teacher's result, so that a long text needs little memory."""

    source: str
    translation: str
    flags: list[Flag]
    confidence: float | None


def translated(
    translator: Translator, direction: tuple[str, str], sentences: list[Sentence], label: str
) -> list[Taught]:
    items = (Item(sentence.text, sentence=sentence) for sentence in sentences)
    segments = translator.stream(items, len(sentences), *direction, label)
    return [Taught(one.source, one.translation, one.flags, one.confidence) for one in segments]


def one_hop(plan: Plan, model: str, family: str | None, **changes: Any) -> Translator:
    """A translator in the same run that takes the direct path, with this model alone."""
    alone = {"strategy": "direct", "routes": (), "direct_model": None, "pivots": None}
    # A model is tested on its own best text, which no judge may replace with a runner-up.
    alone["meaning_model"] = NO_JUDGE
    settings = revise(plan.settings, model=model, family=family, **alone, **changes)
    return Translator.within(plan.workspace, settings)


def peoples_pairs(plan: Plan, training: TrainingSettings) -> Pairs:
    """People's translations, from `--train` and the memory, without segments that have markup."""
    pairs: Pairs = []
    if training.train:
        pairs += pairs_of(load_pairs(plan, training.train, "train"))
    settings = plan.settings
    for entry in plan.workspace.library.memory(settings).entries if settings.memory else []:
        if entry.key[:2] == (plan.source, plan.target) and not has_markup(entry.source):
            pairs.append((entry.source, entry.translation))
    return list(dict.fromkeys(pairs))


def to_hold_out(sentences: list[Sentence], held: Pairs, seen: Collection[str]) -> set[str]:
    """The hashes of more sentences to hold out. No model in use may have been trained on them."""
    hashes = {sentence_hash(sentence.text) for sentence in sentences}
    fresh = sorted(hashes.difference(seen, (sentence_hash(source) for source, _ in held)))
    more = fresh[: max(min(len(hashes) // 10, MOST_HELD_OUT) - len(held), 0)]
    if not held and not more:
        raise InputError(
            f"--text has only {len(fresh)} different new sentences, too few to hold some out for "
            f"validation. Give at least {FEWEST_SENTENCES}, or name a corpus with --valid."
        )
    return set(more)


def worth_learning(plan: Plan, taught: list[Taught], training: TrainingSettings) -> Pairs:
    """The teacher's pairs, without those that are flagged or that it is least sure of."""
    clean = [one for one in taught if not one.flags]
    kept = clean
    if all(one.confidence is not None for one in clean):
        kept = sorted(clean, key=lambda one: (-(one.confidence or 0), one.source))
        kept = kept[: math.ceil(len(kept) * training.keep_share)]
    elif "keep_share" in training.model_fields_set:
        plan.workspace.note_unused(
            [Use("--keep-share", False, "Nothing gave the teacher's sentences a confidence.")]
        )
    plan.workspace.extras["lessons"] = {
        "kept": len(kept),
        "flagged": len(taught) - len(clean),
        "unsure": len(clean) - len(kept),
    }
    return sorted((one.source, one.translation) for one in kept)


def with_short_ones_joined(plan: Plan, pairs: Pairs, most_tokens: int) -> Pairs:
    """Join most of the short statements in twos, with a comma between. Keep the other pairs.

    The teacher is surest of short sentences, and from those alone a student learns to stop early.
    """
    if not (uses_spaces(plan.source) and uses_spaces(plan.target)):
        return pairs
    # No token is shorter than a character, so a joined pair stays within --max-pair-tokens.
    longest = min(_LONGEST_TO_JOIN, (most_tokens - _ADDED_TOKENS) // 2)
    short = [pair for pair in pairs if all(_can_be_joined(text, longest) for text in pair)]
    short.sort(key=lambda pair: sentence_hash(pair[0]))
    chosen = short[: int(len(short) * _JOINED_SHARE) // 2 * 2]
    joined = [
        (f"{first[0].removesuffix('.')}, {second[0]}", f"{first[1].removesuffix('.')}, {second[1]}")
        for first, second in zip(chosen[::2], chosen[1::2], strict=True)
    ]
    return sorted({*pairs}.difference(chosen).union(joined))


def _can_be_joined(text: str, longest: int) -> bool:
    return len(text) <= longest and text.removesuffix(".")[-1:].isalpha()
