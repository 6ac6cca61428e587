"""The marks that tokenizers and decoders leave for a character that they lack."""

from .checked_text import CheckedText

_MARKS = ("<unk>", "\u2047", "\ufffd")


def has_unknown_characters(source: CheckedText, output: CheckedText) -> bool:
    for mark in _MARKS:
        if mark in output.text and output.text.count(mark) > source.text.count(mark):
            return True
    return False
