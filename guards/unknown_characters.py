"""The marks that tokenizers and decoders leave for a character that they lack."""

from .checked_text import CheckedText

_MARKS = ("<unk>", "\u2047", "\ufffd")


def has_unknown_characters(source: CheckedText, output: CheckedText) -> bool:
    return any(output.text.count(mark) > source.text.count(mark) for mark in _MARKS)
