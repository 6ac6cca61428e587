"""An output in another language than the one asked for."""

from .checked_text import CheckedText, tokenize, without_kept_quotes
from .copy import is_copy
from .language_id import is_off_target


def is_wrong_language(source: CheckedText, output: CheckedText) -> bool:
    """Names and quotations kept from the source do not count against the output."""
    if not is_off_target(output.prose, output.language):
        return False
    if output.words == source.words:
        return is_copy(source, output)
    rest = without_kept_quotes(source, output)
    names = {token for token in source.tokens if token != token.lower()}
    if rest == output.prose and names.isdisjoint(output.tokens):
        return True
    return is_off_target(" ".join(t for t in tokenize(rest) if t not in names), output.language)
