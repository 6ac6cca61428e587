"""Cutting text into sentences, and overlong sentences into pieces.

Joining the parts always gives the text back: each keeps the white space that follows it.
"""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise

import regex

from .abbreviations import ORDINAL_STOPS, habits_of
from .placeholders import match_placeholders
from .punctuation import DIRECTION_MARKS

# These scripts' stops end a sentence even where no space follows.
_FIRM_STOPS = "。！？｡۔؟।॥።፧။។։།᱾"
_STOPS = f".!?…．{_FIRM_STOPS}"
# What people type for their script's own stop, and the Greek question mark.
_TYPED_STOP = (
    r"(?<=\p{Ethiopic} ?)(?:፡ ?፡|::)|(?<=\p{Armenian}[»)]?):(?!\S)|၊၊"
    r"|(?<=\p{Greek}[»)]?)[;\u037e](?!\w)"
    r"|(?<=[\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Oriya}] ?)\|{1,2}+(?!\S)"
)
_CLOSING = rf"[\"'”’“‘»«›‹)\]）」』》】{DIRECTION_MARKS}]|</\w{{1,20}}>"
_BREAK = regex.compile(r"[\n\t\u2029]\s*+")
_BOUNDARY = regex.compile(
    rf"(?P<stop>[{_STOPS}]++|(?=[፡:၊;\u037e|])(?:{_TYPED_STOP}))(?P<closing>(?:{_CLOSING}|\p{{Zs}}[»”](?!\w)|\p{{Zs}}\"(?!\S))*+)(?P<space>\s*+)"
    rf"|{_BREAK.pattern}"
)
_POSSIBLE_BOUNDARY = regex.compile(rf"[{_STOPS}፡:၊;\u037e|\n\t\u2029].", regex.DOTALL)
_LAST_WORD = regex.compile(r"(?r)[\w.\-\u200c/°'’]*")
_NEXT_WORD = regex.compile(r"(?:<[^<>]{1,80}>|[^\w,;:،，、<]){0,12}+(\w*)(\.?)")
_OPENING_QUOTES = regex.compile(r"[“‘«‹]+$")
# Afrikaans and Dutch sentences can begin `'n Man` or `'s Avonds`.
_ELIDED = regex.compile(r"['‘’][nst] \p{Lu}")
_DOTTED = regex.compile(r"(?:\p{L}{1,2}\.)+\p{L}{1,2}")
_ORDINAL = regex.compile(r"(?:\d{1,3}\.?-)?\d{1,3}|\d\d?\.\d\d?|[IVX]{1,5}")
# Japanese, Korean, Amharic and Burmese put these after a quotation inside a sentence.
_QUOTATIVE = regex.compile(
    r"と|って|ဟု|လို့|(?:이?라고|라며|하고|하며|고|며|ብ[ሎላዬ]|ብለ[ውን]|ሲ[ልሉ]|ስትል|በማለት|አ[ለሉ]|አለች)(?!\w)"
)
# A quotation that opens after a word, with no colon to announce it, is part of a sentence.
_QUOTED_WITHIN = regex.compile(r"(?r)[\p{L}\p{M}] [\"“«„][^\"“”«»„]*")
# Thai parts sentences with a space, but also clauses, which these words join.
_SENTENCE_SPACE = regex.compile(
    r"(?<=[\u0e01-\u0e2e\u0e30-\u0e45\u0e47-\u0e4e])(?<!ว่า) ++(?=[\u0e01-\u0e44])"
    r"(?!และ|หรือ|แต่|แล้ว|ซึ่ง|ที่|ของ|เพื่อ|โดย|ว่า|กับ|จึง|ก็|ได้|จะ|เป็น)"
)
# In characters. Few sentences are longer than the first, and the second keeps parts meaningful.
_LONGEST_UNSTOPPED = 200
_SHORTEST_UNSTOPPED = 50
_CUTS = [
    regex.compile(pattern)
    for pattern in (
        rf"(?r)[.!?]\s+|[{_FIRM_STOPS}]\s*",
        r"(?r)[;:؛]\s+|[；：]\s*|\s[-–—]\s+",
        r"(?r)[,،]\s+|[，、]\s*",
        r"(?r)[\s\u200b]+",
        r"(?r)(?<![\u200c\u200d])(?![\p{M}\u200c\u200d])(?=.)",
    )
]


def split_sentences(text: str, language: str) -> list[str]:
    """The sentences of a text in the language with this FLORES-200 code. Any break ends one."""
    sentences = _split_at_stops(text, language)
    if language.endswith("Thai"):
        return [part for sentence in sentences for part in _split_at_spaces(sentence)]
    return sentences


def _split_at_spaces(text: str) -> list[str]:
    cuts = [0]
    for found in _SENTENCE_SPACE.finditer(text) if len(text) > _LONGEST_UNSTOPPED else ():
        if cuts[-1] + _SHORTEST_UNSTOPPED <= found.end() <= len(text) - _SHORTEST_UNSTOPPED // 2:
            cuts.append(found.end())
    return _cut(text, cuts)


def _split_at_stops(text: str, language: str) -> list[str]:
    if not _POSSIBLE_BOUNDARY.search(text):
        return [text] if text else []
    protected = _inside_placeholder(text)
    cuts = [0]
    for found in _BOUNDARY.finditer(text):
        end = found.end()
        if _BREAK.search(found[0]):
            cuts.append(end)
        elif not protected(found.start()):
            # A full stop after a link is never part of an abbreviation.
            last = _LAST_WORD.match(text, max(cuts[-1], found.start() - 40), found.start())
            word = last[0] if last and not protected(found.start() - 1) else "placeholder"
            if not _ends_sentence(text, cuts[-1], word, found, language):
                continue
            # Without a space, a quote that opens the next sentence looks like a closing one.
            opening = None if found["space"] else _OPENING_QUOTES.search(found["closing"])
            cuts.append(end - len(opening[0]) if opening and end < len(text) else end)
    return _cut(text, cuts)


def split_at_breaks(text: str) -> list[str]:
    """Cut only after line feeds, tabs and paragraph separators, which no model gives back."""
    return _cut(text, [0, *(found.end() for found in _BREAK.finditer(text))])


def cut_into_pieces(text: str, size: int) -> list[str]:
    """Pieces of about `size` characters at most, cut at the strongest pauses within reach."""
    protected = _inside_placeholder(text)
    cuts = [0]
    while len(text) - cuts[-1] > size:
        start = cuts[-1]
        earliest, latest = start + max(1, size // 3), min(start + size, len(text) - size // 4)
        ends = (
            found.end()
            for pattern in _CUTS
            for found in pattern.finditer(text, earliest, latest)
            if not protected(found.end())
        )
        end = next(ends, latest)
        while protected(end):
            end += 1
        cuts.append(end)
    return _cut(text, cuts)


def _cut(text: str, starts: list[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([*starts, len(text)]) if start < end]


def _inside_placeholder(text: str) -> Callable[[int], bool]:
    edges = [
        edge for found in match_placeholders(text) for edge in (found.start() + 1, found.end())
    ]
    return lambda position: bisect_right(edges, position) % 2 == 1


def _ends_sentence(
    text: str, start: int, word: str, found: regex.Match[str], language: str
) -> bool:
    stop, end = found["stop"], found.end()
    following = _NEXT_WORD.match(text, end, end + 200)
    assert following  # The pattern matches the empty string.
    before, after = word.lstrip("'’-"), following[1]
    if not after or (found["closing"] and _QUOTATIVE.match(text, end)):
        return False
    # Where no capital shows that a sentence starts, the quotation's own start has to tell.
    is_quoted_question = found["closing"] and stop[-1] in "?!؟፧" and after.lower() == after.upper()
    if is_quoted_question and _QUOTED_WITHIN.match(text, start, found.start()):
        return False
    if stop in ";\u037e":
        return language.endswith("Grek") and after[0].isupper()
    if stop[-1] in _FIRM_STOPS or stop[-1] not in _STOPS:
        return True
    if not found["space"]:
        return _is_east_asian(before[-1:]) and _is_east_asian(after[0]) and stop[-1] != "…"
    if after.islower() and not language.endswith("Geor") and not _ELIDED.match(text, end):
        # In text written without capitals, a sentence may start in lower case.
        is_plain = stop in ("!", "?") or (stop == "." and len(before) > 4 and before.isalpha())
        return is_plain and text[start : start + 2].islower() and not found["closing"]
    if stop != ".":
        return stop[-1] in "!?" or after[0].isupper()
    if found["closing"]:
        return True
    opens_segment = found.start() - start < 20 and text[start : found.start()].lstrip() == word
    return _full_stop_ends(before, after, bool(following[2]), opens_segment, language)


def _full_stop_ends(before: str, after: str, dotted: bool, first: bool, language: str) -> bool:
    """Whether the stop between two words ends a sentence. `dotted`: one follows `after` too."""
    habits, word = habits_of(language), before.lower()
    starts = after.lower() in habits.starters and not (dotted and len(after) == 1)
    if word in habits.abbreviations:
        return before.isupper() and len(word) > 1 and starts
    if _is_east_asian(word[-1:]):
        return True
    if word.isdecimal() and (first or (after.isdecimal() and dotted)):
        return False
    if word in habits.closers or (language[:3] == "deu" and word.endswith("str")):
        return starts
    # Pashto's "was" is one letter, and ends many a sentence.
    if (len(word) == 1 and word.isalpha() and word != "و") or _DOTTED.fullmatch(word):
        return starts and not first
    if language[:3] in ORDINAL_STOPS and _ORDINAL.fullmatch(before):
        # Only German gives capitals to the nouns that follow an ordinal.
        return starts or (language[:3] not in ("deu", "ltz") and after.istitle())
    return not (after[0].isdigit() and len(word) <= 3 and before.istitle())


def _is_east_asian(character: str) -> bool:
    return "\u3040" <= character <= "\u9fff" or "\uac00" <= character <= "\ud7a3"
