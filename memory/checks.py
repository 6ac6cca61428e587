"""Whether a person's translation can stand in its source's place without breaking anything.

People rightly change an address, a date's format or an emoji, so only what a program or a
renderer depends on is compared: variables, tags, links, code and the forms of a plural.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import repeat

from ..formats.catalogs import icu
from ..formats.catalogs.plurals import cldr_forms, has_rules
from ..formats.catalogs.variables import PLAIN, find_count
from ..text.placeholders import match_placeholders
from ..text.spans import Span, spans_in
from ..text.strings import split_string
from .plural_forms import form_of, is_for_one_number

_PRINTF = re.compile(
    r"(?<!\d)%(?:(\d)\$)?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?([hlLqjzt]{0,2}[a-zA-Z@])"
)
_ANY_SYNTAX = re.compile(r"[%{}$<@:`\]]|www\.")
_DATE = re.compile(r"%[-_OE]?[YymHMSBbAaIp]")
_VARIABLE = re.compile(r"[%#$]?\{|[%$]|<%|@[:.]|:[a-z]\w+$|`|<\w")
_QUOTED_VARIABLE = re.compile(r"`(%[^`]*|\{[^`\s]*\})`")
# Formulas, and Sphinx's references.
_KEPT_SYNTAX = re.compile(r"\$.+\$\Z|\\[(\[]|:[\w:]+:`[^`]+`\Z", re.DOTALL)
_TAG = re.compile(r"<(/?)([\w:.-]+)([^<>]*)>")
# A heading's anchor changes with its translation.
_LINK = re.compile(r"\]\((?:#|[^()\s#]*)|\]\[[^][]+\]")
_ADDRESS = re.compile(r"\w+://|www\.|mailto:")
# Styles that a translator may add.
_STYLES = frozenset({"b", "i", "u", "em", "strong", "sup", "sub", "small"})
_WORDED_ATTRIBUTE = re.compile(r"""\b(title|alt|aria-label|placeholder)=(?:"[^"]*"|'[^']*')""")


def check_correction(source: str, correction: str, target: str = "", key: str = "") -> list[str]:
    """What is wrong with it, in phrases such as `lacks {name}`. Both texts are as users see them.

    `target` is a FLORES code and `key` the segment's key, which may name a plural's form.
    """
    if source == correction and not icu.has_choice(source):
        return []
    if not _ANY_SYNTAX.search(source + correction):
        return []
    if icu.has_choice(source) or icu.has_choice(correction):
        problems = _choice_problems(source, correction, target)
    elif "|" in source:  # Bars part a plural's forms, and languages differ in how many they have.
        wanted, found = (dict.fromkeys(_variables(text)).keys() for text in (source, correction))
        problems = _differences(wanted, (one for one in found if one in wanted or _is_field(one)))
    else:
        problems = _variable_problems(source, correction, target, form_of(key))
    markup = *_tag_problems(source, correction), *_link_problems(source, correction)
    return list(dict.fromkeys([*problems, *markup]))


def _differences(wanted: Iterable[str], found: Iterable[str]) -> Iterator[str]:
    wanted, found = Counter(wanted), Counter(found)
    yield from (f"lacks {one}" for one in wanted - found)
    for one in found - wanted:
        yield f"has {one} too often" if one in wanted else f"has {one}, which the source lacks"


def _variable_problems(source: str, correction: str, target: str, form: str) -> Iterator[str]:
    wanted, found = _variables(source), _variables(correction)
    # A suffix that touches a variable can hide it from the search.
    found += [one for one in wanted if one not in found and _holds(correction, one)]
    found = [one for one in found if one in wanted or _is_field(one)]
    if any(map(_PRINTF.fullmatch, [*wanted, *found])):
        wanted, found = _with_printf(wanted, source), _with_printf(found, correction)
    if form:
        count, own = (find_count(PLAIN.split([text])) for text in (source, correction))
        if count and not own and target and is_for_one_number(form, target):
            wanted = [one for one in wanted if one in found or not _is_same(one, count)]
        elif own and not count:  # Czech may need `%d soubor` for `One file`.
            found = [one for one in found if one in wanted or not _is_same(one, own)]
    differences = list(_differences(wanted, found))
    yield from differences
    if not differences and _open_braces(source) != _open_braces(correction):
        yield "has a brace without its partner"


def _variables(text: str) -> list[str]:
    """A named one counts once, since it may be repeated. `{}` counts each time."""
    # Backticks around a variable are quotation marks, which each language sets in its own way.
    parts = split_string([_QUOTED_VARIABLE.sub(r" \1 ", text)], "auto")
    # Syntax that wraps prose is left out, or the `{dog}` of `\textbf{dog}` would be a variable.
    kept = [one.typed for one in spans_in(parts) if _KEPT_SYNTAX.match(one.typed)]
    rest = (
        one if isinstance(one, str) else one.typed if one.role == "word" else " "
        for one in parts
        if isinstance(one, str) or one.typed not in kept
    )
    words = (one[0] for one in match_placeholders("".join(rest)) if one.lastgroup is None)
    found = [
        _tight(word)
        for word in words
        if _VARIABLE.match(word) and word != "%%" and not _is_date(word)
    ]
    found += kept
    return [one for at, one in enumerate(found) if one == "{}" or one not in found[:at]]


def _is_field(variable: str) -> bool:
    """Whether a program fills it in. What a translator sets as code breaks nothing."""
    return variable[0] in "%{$#"


def _is_date(word: str) -> bool:
    return bool(_DATE.search(word) and _PRINTF.match(word) and not re.search(r"[^\WOE]\w", word))


def _tight(variable: str) -> str:
    return re.sub(r"(?<=\{)\s+|\s+(?=\})", "", variable)


def _holds(text: str, variable: str) -> bool:
    return variable in text and variable[0] != ":"


def _is_same(variable: str, count: Span) -> bool:
    return re.sub(r"^%\d\$", "%", variable) == re.sub(r"^%\d\$", "%", _tight(count.typed))


def _with_printf(variables: list[str], text: str) -> list[str]:
    """Each of printf's fields by its argument's number, so that `%2$s %1$d` passes for `%d %s`."""
    others = [one for one in variables if not _PRINTF.fullmatch(one)]
    fields = _PRINTF.findall(text.replace("%%", ""))
    numbered = [(number or str(place), kind) for place, (number, kind) in enumerate(fields, 1)]
    # The first needs no number, which keeps the usual message short.
    return others + [
        f"%{kind}" if n == "1" else f"%{n}${kind}" for n, kind in dict.fromkeys(numbered)
    ]


def _open_braces(text: str) -> int:
    return text.count("{") - text.count("}")


def _choice_problems(source: str, correction: str, target: str) -> Iterator[str]:
    if (wanted := icu.parse([source])) is None:
        return
    if (found := icu.parse([correction])) is None:
        yield "has a brace without its partner"
        return
    yield from _differences(_names(wanted), _names(found))
    cases = {one.variable: one.branches for one in _parts(wanted) if isinstance(one, icu.Choice)}
    for choice in (one for one in _parts(found) if isinstance(one, icu.Choice)):
        needed = ["other"] if choice.is_plural else ["other", *cases.get(choice.variable, ())]
        if choice.is_plural and target and has_rules(target):
            exact = {int(key[1:]) for key in choice.branches if re.fullmatch(r"=\d+", key)}
            forms = cldr_forms(target, choice.kind == "selectordinal")
            needed += [
                one.name for one in forms if one.is_common and set(one.numbers) - {0} - exact
            ]
        missing = (name for name in needed if name not in choice.branches)
        yield from (f"lacks the form `{name}` of {{{choice.variable}}}" for name in missing)
    if icu.HASH in _parts(wanted) and not any(map(_is_count, _parts(found), repeat(cases))):
        yield "lacks #"


def _is_count(part: object, choices: Collection[str]) -> bool:
    return isinstance(part, Span) and (part == icu.HASH or _name(part) in choices)


def _parts(body: icu.Body) -> Iterator[str | Span | icu.Choice]:
    for part in body:
        yield part
        for branch in part.branches.values() if isinstance(part, icu.Choice) else ():
            yield from _parts(branch.body)


def _names(body: icu.Body) -> list[str]:
    return sorted({f"{{{name}}}" for name in map(_name, _parts(body)) if name})


def _name(part: str | Span | icu.Choice) -> str:
    if isinstance(part, icu.Choice):
        return part.variable
    found = isinstance(part, Span) and re.match(r"[$%]?\{+\s*([^\s,{}]+)", part.typed)
    return found[1] if found else ""


def _tag_problems(source: str, correction: str) -> Iterator[str]:
    wanted, found = _tags(source), _tags(correction)
    kept = [tag for tag in found if tag in wanted or tag.strip("</>") not in _STYLES]
    if "|" in source or icu.has_choice(source + correction):  # Each form repeats its tags.
        differences = list(_differences(dict.fromkeys(wanted).keys(), dict.fromkeys(kept).keys()))
    else:
        differences = list(_differences(wanted, kept))
    yield from differences
    if not differences and _unpaired(found) > _unpaired(wanted):
        yield "has tags that do not pair up"


def _tags(text: str) -> list[str]:
    found = (one[0] for one in match_placeholders(text) if one.lastgroup == "tag")
    tags = (" ".join(_WORDED_ATTRIBUTE.sub(r'\1="…"', one).split()) for one in found)
    return [
        tag.replace("'", '"').replace(" />", "/>")
        for tag in tags
        if (named := _TAG.fullmatch(tag)) and _is_structure(named, text)
    ]


def _is_structure(tag: re.Match[str], text: str) -> bool:
    """A line break is none, and nor are words in brackets, as in `cp <file>` or `<very sad>`."""
    is_lone = not tag[1] and f"</{tag[2]}" not in text and not set("=/") & set(tag[3])
    return tag[2].lower() not in ("br", "wbr") and (tag[2] in _STYLES or not is_lone)


def _unpaired(tags: list[str]) -> int:
    left: list[str] = []
    parsed = [one for one in map(_TAG.fullmatch, tags) if one]
    paired = {one[2] for one in parsed if one[1]} | _STYLES
    for one in (one for one in parsed if one[2] in paired):
        if one[1] and left[-1:] == [one[2]]:
            left.pop()
        else:
            left.append(one[1] + one[2])
    return len(left)


def _link_problems(source: str, correction: str) -> Iterator[str]:
    lost = Counter(_LINK.findall(source)) - Counter(_LINK.findall(correction))
    yield from (f"lacks the link to {link[2:].rstrip(']')}" for link in lost)
    if not lost and _LINK.search(source) and _open_brackets(source) != _open_brackets(correction):
        yield "has a link with a missing bracket"
    wanted, found = _addresses(source), _addresses(correction)
    if len(found) < len(wanted):
        yield from (f"lacks the link to {one}" for one in wanted if one not in found)


def _open_brackets(text: str) -> tuple[int, int]:
    return text.count("[") - text.count("]"), len(re.findall(r"\]\([^)]*$", text))


def _addresses(text: str) -> list[str]:
    return list(dict.fromkeys(one[0] for one in match_placeholders(text) if _ADDRESS.match(one[0])))
