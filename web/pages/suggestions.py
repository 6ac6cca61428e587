"""Giving a sentence's other candidates the markup that its translation has.

Models translate plain sentences, and only the winner gets its bold words, links and tags back. A
reviewer who picks another candidate should not have to type them again. The places are a guess
from the words that both share, and the reviewer sees the result before saving it.
"""

import math
import re
from difflib import SequenceMatcher

from ...core.records import Json

_OPENING = r"<[^<>/][^<>]*>|[\[*_~`]"
_CLOSING = r"</[^<>]+>|\]\([^()]*\)|\]\[[^][]*\]|[\]*_~`]"
_MARKUP = re.compile(f"{_CLOSING}|{_OPENING}")
_WORD = re.compile(r"\w+|\S")


def with_markup(sentence: Json, translation: str) -> Json:
    """Give an explained sentence and its candidates `marked`: their text with that markup."""
    plain = sentence["translation"]
    words = _WORD.findall(plain)
    found = None if plain in translation or not words else _find(words, translation)
    for one in sentence["candidates"]:
        one["marked"] = _transfer(words, found.groups(), one["text"]) if found else one["text"]
    return sentence | {"marked": found[0] if found else plain}


def _find(words: list[str], translation: str) -> re.Match[str] | None:
    """The words, with a group for the spaces and markup before each and after the last."""
    first, *others = map(re.escape, words)
    # No gap gives back what it took, or a row of stars would be tried in every possible division.
    rest = "".join(rf"((?:(?!{word})(?:\s|{_MARKUP.pattern}))*+){word}" for word in others)
    return re.search(f"((?:{_OPENING})*){first}{rest}((?:{_CLOSING})*)", translation)


def _transfer(words: list[str], gaps: tuple[str, ...], candidate: str) -> str:
    """Markup that opened before a word, or closed after one, goes to that word's counterpart."""
    others = list(_WORD.finditer(candidate))
    if not others:
        return candidate
    matcher = SequenceMatcher(None, words, [one[0] for one in others], autojunk=False)
    # For each word, the range of the candidate's words that stand in its place.
    ranges = [
        (
            first + (last - first) * n / (end - start),
            first + (last - first) * (n + 1) / (end - start),
        )
        for _, start, end, first, last in matcher.get_opcodes()
        for n in range(end - start)
    ]
    text, done = "", 0
    for number, gap in enumerate(gaps):
        for mark in _MARKUP.finditer(gap):
            has_space_before = any(map(str.isspace, gap[: mark.start()]))
            if number == 0 or (number < len(words) and has_space_before):
                place = others[min(math.floor(ranges[number][0]), len(others) - 1)].start()
            else:
                place = others[max(math.ceil(ranges[number - 1][1]) - 1, 0)].end()
            text += candidate[done:place] + mark[0]
            done = max(done, place)
    return text + candidate[done:]
