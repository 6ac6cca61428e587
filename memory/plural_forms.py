"""A plural's forms, as people see them and as a model does.

A model inflects only for a real number, so it gets `2 cats` for one form of `%d cats`, and
`%d cats` as a spare. A memory holds the former. People see and correct the real form, with a
*count* that says how the two are related: `%d = 2`.
"""

import re

from ..formats.catalogs.messages import SPARE
from ..formats.catalogs.plurals import CATEGORIES, cldr_forms, gettext_forms, gettext_rule

_NAMES = "|".join(CATEGORIES)
_FORM = re.compile(rf"(?:\[(=?\d|{_NAMES})\]|[_.-]({_NAMES})|(?<=[a-z\d])({_NAMES.title()}))$")
# The digits of `{0}`, `<1>` and `%1$s` belong to their placeholder.
_NUMBER = re.compile(r"(?<!\d)(?!(?<=\{)\d+\})\d++(?:[.,:/]\d+)*+(?!/?>|\$[\w@])")
_COUNT = re.compile(r"(.+?) = (\d+)(?:; |$)")


def form_of(key: str) -> str:
    """The form that a key such as `cats_few` or `app.py:3[1]` ends in, or else nothing."""
    found = _FORM.search(key.removesuffix(SPARE))
    return found[found.lastindex or 0].lower() if found else ""


def is_same_plural(key: str, other: str) -> bool:
    return bool(form_of(key) and form_of(other)) and _FORM.sub("", key) == _FORM.sub("", other)


def is_for_one_number(form: str, language: str) -> bool:
    """Then it can do without the count. Russian's form for 1 also serves 21, and cannot."""
    if form.startswith("=") or form == "zero":
        return True
    forms = (*cldr_forms(language), *(gettext_forms(gettext_rule(language)) or ()))
    numbers = next((set(one.numbers) for one in forms if one.name == form), {1})
    return bool(numbers) and len(numbers - {0}) <= 1


def count_of(sampled: str, real: str) -> str:
    """`%d = 2` for `2 cats` and `%d cats`. It is empty if the texts differ in any other way."""
    numbers = [one for one in _NUMBER.findall(sampled) if one not in _NUMBER.findall(real)]
    pattern = _NUMBER.sub(lambda one: "\0" if one[0] in numbers else one[0], sampled)
    found = re.fullmatch("(.+?)".join(map(re.escape, pattern.split("\0"))), real, re.DOTALL)
    pairs = dict(zip(found.groups(), numbers, strict=True)) if found else {}
    return "; ".join(f"{variable} = {number}" for variable, number in pairs.items())


def with_numbers(text: str, count: str) -> str:
    for variable, number in _COUNT.findall(count):
        text = text.replace(variable, number)
    return text


def with_variables(text: str, count: str) -> str:
    variables = {int(number): variable for variable, number in _COUNT.findall(count)}
    return _NUMBER.sub(
        lambda one: variables.get(int(one[0]), one[0]) if one[0].isdecimal() else one[0], text
    )


def shows_count(text: str, real: str, count: str) -> bool:
    """Whether a translation holds each variable of the count as often as its source does."""
    return all(text.count(one) == real.count(one) for one, _ in _COUNT.findall(count))
