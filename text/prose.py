"""Telling text for people from the other values that documents hold."""

import regex

from .placeholders import match_placeholders

_LETTER = regex.compile(r"\p{L}")
_CODE = regex.compile(
    r"""
    \#?(?=[a-f-]*\d)[\da-f-]{6,} | \#[\da-f]{3,8}                   # a hash or a colour
    | (?:\.{0,2}|~)/\S* | [\w.-]+(?:/[\w.-]+)*\.(?-i:[a-z][a-z\d]{1,4})  # a path or a file
    | (?:application|audio|font|image|text|video)/(?-i:[a-z\d.+-]+)
    | (?:data|tel|urn):\S+ | --[a-z][a-z-]* | (?-i:ltr|rtl|translator-credits)
    | \w*[a-z\d]_\w+ | (?-i:[a-z]{2,}(?:\.[a-z]\w+)+ | [a-z]{2,}(?:[A-Z][a-z\d]+)+)  # a name
    | (?-i:[a-z]{2,3}(?:-[A-Z][a-z]{3})?-[A-Z]{2} | [a-z]{2}-(?:Han[st]|Latn|Cyrl|Arab))
    | v?[\d.]+(?:px|r?em|pt|vh|vw)? | [\d-]{10}T[\d:.+-]+Z?
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.ASCII,
)
_DATE_PATTERN = regex.compile(
    r"""
    # Unicode's and Moment's, as in `dd/MM/yyyy` and `MMM d 'at' h:mm a`
    (?=.*(\p{L})\1)
    (?: (?:([yYMLdDEHhmsS])\2{0,4} | [aAzZT] | Do) (?!\p{L}) (?:'[^']+' | \[[^]]+\] | \W)*+ ){2,}
    | ([yYMLdE])\3{2,3}
    # PHP's and Django's, as in `F j, Y, g:i a`
    | (?=.*[jY]|.*:i) (?: (?:jS|[dDjlNFmMnYyaAgGhHisPT]) (?!\p{L}) \W*+ ){2,}
    """,
    regex.VERBOSE,
)


def is_prose(value: str) -> bool:
    """Whether a whole value has words to translate, as a URL, a path or a date pattern has not."""
    words, position = [], 0
    for found in match_placeholders(value):
        words.append(value[position : found.start()])
        position = found.end()
    if not _LETTER.search("".join(words) + value[position:]):
        return False
    value = value.strip()
    return len(value) > 200 or not (_CODE.fullmatch(value) or _DATE_PATTERN.fullmatch(value))
