"""A statement in the place of a question, as when an LLM answers what it should translate.

An answer repeats most of its question's words, so no measure of meaning tells the two apart.
"""

import regex

from .checked_text import CheckedText

_CLOSERS = r"""[\s"'\p{Pi}\p{Pf}\p{Pe}\p{Cf}]*\Z"""
_ENDS_IN_QUESTION = regex.compile(rf"(?r)[?？؟]{_CLOSERS}")
_ENDS_IN_STOP = regex.compile(rf"(?r)(?<!\.)[.!。！।۔։።]{_CLOSERS}")
# Also Armenian's and Ethiopic's marks, and the particles that Japanese and Chinese ask with.
_ASKS = regex.compile(r"[?？؟¿⁇⁈⁉՞፧]|[かの吗嗎呢][。」]")
# A question that is quoted or introduced may rightly become reported speech.
_INTRODUCED = regex.compile(r""":|\s[-–—]\s|\s["“„«][^"“”„«»?]*\?""")
_GREEK_QUESTION_MARKS = (";", "\N{GREEK QUESTION MARK}")
_WITHOUT_QUESTION_MARK = ("tha", "lao", "khm", "mya", "shn", "bod", "dzo")


def is_answer(source: CheckedText, output: CheckedText) -> bool:
    language = output.language[:3]
    if not _ENDS_IN_QUESTION.match(source.prose) or language in _WITHOUT_QUESTION_MARK:
        return False
    if _INTRODUCED.search(source.prose):
        return False
    if language == "ell" and any(mark in output.prose for mark in _GREEK_QUESTION_MARKS):
        return False
    return bool(_ENDS_IN_STOP.match(output.prose)) and not _ASKS.search(output.prose)
