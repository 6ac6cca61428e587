"""A number that was kept while its currency or unit was swapped, as in 450 € → $450."""

from collections import defaultdict
from decimal import Decimal
from functools import cache

import regex

from .checked_text import CheckedText
from .numerals import Numeral, after_scale

Unit = tuple[str, str]
"""What it measures, and its name."""

# Symbols, and the names in widely used languages. A spelling may fit several units, as pound does.
_POUND = r"pounds?|pfund|livres?|libr[ae]s?|libbr[ae]|sterlin\w+|lib(?:er|ry)|pond|фунт\w*"
_METRE = r"m[eèé]t(?:er|r)\w{0,3}"
_GRAM = r"gram\w{0,3}"
_LITRE = r"lit(?:er|r)\w{0,3}"
_SPELLINGS = {
    "money": {
        "euro": r"€|eur(?:o|os|em|ech|a|y)?|евро|євро|欧元|歐元|ユーロ|유로|يورو",
        "dollar": r"(?:us ?)?\$|usd|d[oó]l+ar\w{0,3}|дол+ар\w*|美元|ドル|달러|دولار\w*",
        "pound": rf"£|gbp|{_POUND}|英镑|英鎊",
        "yen": r"[¥￥円]|jpy|yens?|日元",
        "yuan": r"[¥￥]|cny|yuans?|юан\w+",
        "franc": r"chf|francs?|franken|франк\w*",
        "crown": r"kč|czk|sek|nok|dkk|kron(?:en|er|or)|korun\w?|crowns?|couronnes?",
        "rupee": r"₹|inr|rupees?|rupien|roupies?",
        "rouble": r"₽|ro?ubles?|rubel|руб\w*",
    },
    "mass": {
        "kilogram": rf"kgs?|kilos?|kilo{_GRAM}|кг|килограмм\w*|公斤|千克",
        "gram": rf"g|{_GRAM}|грамм\w*",
        "milligram": rf"mg|mil+i{_GRAM}|мг|毫克",
        "pound": rf"lbs?|{_POUND}|磅",
        "ounce": r"oz|ounces?|unzen?|onzas?",
        "tonne": r"tons?|tonnes?|tonnen|toneladas?|тонн\w*",
    },
    "length": {
        "kilometre": rf"km|kph|kmh|(?:k|qu|ch)il[oóô]{_METRE}|км|кілометр\w*|километр\w*|公里|千米",
        "metre": rf"m|{_METRE}|м|метр\w*|米",
        "centimetre": rf"cm|[cz]ent[ií]{_METRE}|см|厘米",
        "millimetre": rf"mm|mil+[ií]{_METRE}|мм|毫米",
        "mile": r"mph|miles|meilen?|milles|millas?|milhas?|migli[ao]|mijl|мил[ьия]|英里",
        "foot": r"ft|feet|foot|fuß|pieds?|pies|фут\w*|英尺",
        "inch": r"inch(?:es)?|zoll|pouces?|pulgadas?|дюйм\w*|英寸",
    },
    "volume": {
        "litre": rf"l|{_LITRE}|литр\w*",
        "millilitre": rf"ml|mil+i{_LITRE}|мл|毫升",
        "gallon": r"gallon\w{0,2}|gal[oó]n(?:es)?",
    },
    "temperature": {
        "celsius": r"[°º] ?[cс]|℃|(?:\w+ )?celsius",
        "fahrenheit": r"[°º] ?f|℉|(?:\w+ )?fahrenheit",
    },
}
_UNITS = {
    (measure, name): spellings
    for measure, units in _SPELLINGS.items()
    for name, spellings in units.items()
}
# A sign that touches the next number is that number's: the 2 of "2 $5 notes" has no unit.
_AFTER = r"(?i)[ -]?(?:de |d['’])?(?:{})(?![\p{{Latin}}\p{{Cyrillic}}'’]|(?<=\p{{Sc}})\d)"
_SIGN_IN_FRONT = regex.compile(r"(?r)(?<!\d ?)(\p{Sc}|\b[A-Z]{3}) ?")


def has_changed_unit(source: CheckedText, output: CheckedText) -> bool:
    """Whether a number has different units of one kind, such as money, in the two texts."""
    if not (source.numerals and output.numerals) or not (wanted := _units_by_value(source)):
        return False
    found = _units_by_value(output)
    return any(_are_rivals(wanted[value], found[value]) for value in wanted.keys() & found.keys())


def _are_rivals(first: set[Unit], second: set[Unit]) -> bool:
    measures = {measure for measure, _ in first}
    return first.isdisjoint(second) and any(measure in measures for measure, _ in second)


def _units_by_value(checked: CheckedText) -> dict[frozenset[Decimal], set[Unit]]:
    found = defaultdict(set)
    for numeral in checked.numerals:
        if numeral.values and (units := _units(numeral)):
            found[numeral.values] |= units
    return found


def _units(numeral: Numeral) -> set[Unit]:
    """The units that the number may have. A sign in front decides: $5m is not in metres."""
    sign = _SIGN_IN_FRONT.match(numeral.before)
    return (sign and _units_at_start(sign[1])) or _units_at_start(after_scale(numeral))


def _units_at_start(text: str) -> set[Unit]:
    if not _pattern("|".join(_UNITS.values())).match(text):
        return set()
    return {unit for unit, spellings in _UNITS.items() if _pattern(spellings).match(text)}


@cache
def _pattern(spellings: str) -> regex.Pattern[str]:
    return regex.compile(_AFTER.format(spellings))
