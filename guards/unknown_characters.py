"""The marks that tokenizers and decoders leave for a character that they lack."""

from .passage import Passage

_MARKS = ("<unk>", "\u2047", "\ufffd")


def has_unknown_characters(source: Passage, output: Passage) -> bool:
    for mark in _MARKS:
        if mark in output.text and output.text.count(mark) > source.text.count(mark):
            return True
    return False
