"""The source, or a good part of it, handed back untranslated."""

from itertools import pairwise

from ..core.languages import script_of, uses_spaces
from .checked_text import CheckedText, size_of, tokenize, without_kept_quotes
from .language_id import are_varieties, is_off_target, probability

# Lower-case words inside names and titles: Ludwig van Beethoven, The Lord of the Rings.
_PARTICLES = frozenset(
    """a al am an and at bin da de del della den der des di do dos du e el en et for im in l la le
    les of on s the to und van von y""".split()  # noqa: SIM905
)
_SENTENCE_ENDS = tuple(".!?。！？")
_SENTENCE_SIZE = 10
_CLAUSE_SIZE = 20
_CLAUSE_WORDS = 4


def is_copy(source: CheckedText, output: CheckedText) -> bool:
    """Names, titles and words that both languages share do not count as copied."""
    shared = set(source.words).intersection(output.words)
    if not shared or len(shared) < min(_CLAUSE_WORDS, len(set(output.words)) / 2):
        return False
    if are_varieties(source.language, output.language):
        return False
    if output.words == source.words:
        return _needed_translating(source, output.language)
    tokens = tokenize(without_kept_quotes(source, output))
    return _is_near_copy(source, output, tokens) or _keeps_a_clause(source, output, tokens)


def _needed_translating(source: CheckedText, language: str) -> bool:
    off_target = is_off_target(source.prose, language)
    if not off_target and probability(source.prose, language) > 0.5:
        return False  # The line was in the target language already.
    shouted = source.prose.isupper() and len(source.tokens) > 3
    ordinary = [word for word in (source.words if shouted else source.tokens) if _is_ordinary(word)]
    if len(ordinary) > 1 and size_of("".join(ordinary)) >= _SENTENCE_SIZE:
        return True
    if off_target and (ordinary or script_of(source.language) != "Latn"):
        return True
    # Too short to tell from a name, unless it is shaped like a phrase of the source language.
    is_phrase = bool(ordinary) or source.prose.rstrip().endswith(_SENTENCE_ENDS)
    if not is_phrase or len(source.words) < 2:
        return False
    # With a stop attached, the identifier would not know the last word.
    return probability(" ".join(source.words), source.language) > (0.5 if ordinary else 0.65)


def _is_near_copy(source: CheckedText, output: CheckedText, tokens: list[str]) -> bool:
    """Whether nearly all pairs of neighbouring words are the source's."""
    known = set(pairwise(source.words))
    pairs = [pair for pair in pairwise(tokens) if _is_ordinary(pair[0]) or _is_ordinary(pair[1])]
    kept = sum((first.lower(), second.lower()) in known for first, second in pairs)
    if kept < 3 or kept < 0.75 * len(pairs):
        return False
    # Close languages share many words, so the text must also be identified as the source language.
    if kept < 0.9 * len(pairs) and not is_off_target(output.prose, output.language):
        return False
    return probability(output.prose, source.language) > probability(output.prose, output.language)


def _keeps_a_clause(source: CheckedText, output: CheckedText, tokens: list[str]) -> bool:
    """Whether a quarter of the output is one stretch of the source, in the source's language."""
    known = set(pairwise(source.words))
    runs: list[list[str]] = [[]]
    for previous, token in pairwise(["", *tokens]):
        if (previous.lower(), token.lower()) not in known:
            runs.append([])
        runs[-1].append(token)
    run = max(runs, key=lambda words: sum(map(_is_ordinary, words)))
    ordinary = sum(map(_is_ordinary, run))
    if len(run) < _CLAUSE_WORDS or ordinary < max(3, len(run) / 2):
        return False
    clause = (" " if uses_spaces(source.language) else "").join(run)
    return (
        size_of("".join(run)) >= max(_CLAUSE_SIZE, output.size / 4)
        and is_off_target(clause, output.language)
        and probability(clause, source.language) > 0.5
    )


def _is_ordinary(token: str) -> bool:
    """Whether a token is a word to translate, and not a number or a part of a name."""
    return token == token.lower() and not token.isdigit() and token not in _PARTICLES
