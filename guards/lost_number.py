"""A number in the source's digits that the output lost or changed."""

import re
from collections import Counter
from decimal import Decimal
from itertools import pairwise

from ..core.languages import script_of
from .checked_text import CheckedText
from .number_words import has_number_words, has_scale_words, is_spelled
from .numerals import Numeral, has_scale_word

_HALF = re.compile(r"hal[fbv]|demi|medi[ao]|mei[ao]|mezz|mitja|p[ůo]l|пол|пів|半|반|نصف")
_RANGE_START = re.compile(r"\d{4} ?[-–/] ?$|'$")
_SCRIPTS_WITH_DUAL = ("Arab", "Hebr")
# These put digits where others have an article or a word such as "both": 1つ, 2명.
_SCRIPTS_WITH_COUNTERS = ("Jpan", "Hang", "Hans", "Hant")
# Comparing all numbers with each other takes quadratic time, and the first few are enough.
_MOST_COMPARED = 16


def has_lost_number(source: CheckedText, output: CheckedText) -> bool:
    """A number may change its digits, separators, scale or clock, or be written in words."""
    if not source.numerals or source.prose == output.prose:
        return False
    wanted, found = _unpaired(source.numerals, output.numerals, source, output)
    if not wanted:
        return False
    new = [n for n in found if not n.is_month and not _is_reworded(n, wanted, source)]
    return any(
        _is_changed(numeral, found, output) if new else _is_dropped(numeral, found, source, output)
        for numeral in wanted
        if not numeral.is_month
    )


def _is_changed(numeral: Numeral, found: list[Numeral], output: CheckedText) -> bool:
    """If the output has a new number, an article such as "un" does not count as the lost 1."""
    return (numeral.whole == 1 and not numeral.is_time) or not _is_reworded(numeral, found, output)


def _is_dropped(
    numeral: Numeral, found: list[Numeral], source: CheckedText, output: CheckedText
) -> bool:
    return not _is_reworded(numeral, found, output) and not _may_go_unseen(numeral, source, output)


def _unpaired(
    wanted: list[Numeral], found: list[Numeral], source: CheckedText, output: CheckedText
) -> tuple[list[Numeral], list[Numeral]]:
    """What remains of each side once equal numbers are paired off, one to one."""
    left, spare = [], _without(found, wanted)[: 4 * _MOST_COMPARED]
    for numeral in _without(wanted, found)[:_MOST_COMPARED]:
        twins = (other for other in spare if _are_equal(numeral, other, source, output))
        if twin := next(twins, None):
            spare.remove(twin)
        else:
            left.append(numeral)
    return left, spare


def _without(numerals: list[Numeral], others: list[Numeral]) -> list[Numeral]:
    """The numerals that have no partner among `others` with exactly the same values."""
    twins, rest = Counter((n.values or n.digits, n.scaled) for n in others), []
    for numeral in numerals:
        key = numeral.values or numeral.digits, numeral.scaled
        twins[key] -= 1
        if twins[key] < 0:
            rest.append(numeral)
    return rest


def _are_equal(wanted: Numeral, found: Numeral, source: CheckedText, output: CheckedText) -> bool:
    if wanted.is_label and wanted.digits == found.digits:
        return True
    if wanted.scaled and found.scaled:
        return not wanted.scaled.isdisjoint(found.scaled)
    if wanted.values & found.scaled or wanted.scaled & found.values:
        return True
    if wanted.digits == found.digits or wanted.values & found.values:
        return not _has_lost_millions(wanted, found, output)
    if wanted.digits.replace(",", ":") == found.digits.replace(",", ":"):  # 17,30 is a Czech time.
        return True
    if _may_be_scaled(wanted, source, found) or _may_be_scaled(found, output, wanted):
        return True
    # A scale word that stands apart: "milioni 2.5" for 2,500,000.
    amounts = wanted.scaled or wanted.values
    return any(
        value.scaleb(power) in amounts
        and (has_scale_word(found.before) or _may_hold(10**power, output))
        for value in found.values
        for power in (3, 6, 9)
    )


def _may_be_scaled(numeral: Numeral, checked: CheckedText, other: Numeral) -> bool:
    """Whether a scale word that is unknown here may make it the other: 35 (lakh) is 3.5 million."""
    return any(
        value.scaleb(power) in other.scaled for value in numeral.values for power in range(3, 13)
    ) and not has_scale_words(checked.language)  # Last, as it loads the language's rules.


def _has_lost_millions(wanted: Numeral, found: Numeral, output: CheckedText) -> bool:
    """Whether "5 million" became a bare 5."""
    if not wanted.scaled or min(wanted.scaled) < 10**6 * min(wanted.values, default=Decimal(0)):
        return False
    if re.match(r" ?[mbMB][a-zA-Z]{0,2}\b", found.after):
        return False
    if not has_scale_words(output.language) or has_scale_word(output.prose):
        return False
    return not any(_may_hold(10**power, output) for power in (6, 9, 12))


def _may_hold(number: int, checked: CheckedText) -> bool:
    return not has_number_words(checked.language) or is_spelled(number, checked)


def _is_reworded(numeral: Numeral, others: list[Numeral], checked: CheckedText) -> bool:
    """Whether the text, whose unpaired numerals are `others`, has the number in another form."""
    return not numeral.is_label and (
        any(_is_in_words(value, checked) for value in numeral.values | numeral.scaled)
        or any(_is_abridged(numeral, other) or _is_abridged(other, numeral) for other in others)
        or _is_price_in_parts(numeral, others)
        or _has_parts(numeral, others, checked)
    )


def _is_in_words(value: Decimal, checked: CheckedText) -> bool:
    if value >= 10**15:
        return False
    if value % 1 == Decimal("0.5") and value < 3:
        return bool(_HALF.search(checked.prose))
    return value % 1 == 0 and is_spelled(int(value), checked)


def _short_forms(numeral: Numeral) -> list[int]:
    """The 1800s are the 19th century, and the 1960s the sixties."""
    year = numeral.whole
    if year is None or not 1000 <= year <= 2100 or year % 10:
        return []
    return [year % 100 or year // 100 + 1]


def _is_abridged(short: Numeral, full: Numeral) -> bool:
    """Whether `short` is a usual way to write the year `full`, as in the 60s or 1995-96."""
    if len(short.digits) != 2 or len(full.digits) != 4:
        return False
    ends_range = full.digits[2:] == short.digits and bool(_RANGE_START.search(short.before))
    return ends_range or short.whole in _short_forms(full)


def _is_price_in_parts(numeral: Numeral, others: list[Numeral]) -> bool:
    """12,50 as "12 euros 50"."""
    prices = (f"{first.digits}.{second.digits}" for first, second in pairwise(others))
    return numeral.digits.replace(",", ".") in prices


def _has_parts(numeral: Numeral, others: list[Numeral], checked: CheckedText) -> bool:
    """Dates and times come apart and change their order: 20:30 is 8.30 pm, 20 h 30 or 8時半."""
    if not numeral.parts:
        return False
    present = {part for other in others for part in other.parts}
    present |= {(other.parts[0] + 12) % 24 for other in others if other.is_time and other.parts}
    if numeral.is_date:  # 12.1.21 for 2021.
        present |= {part % 100 for part in present if 1900 <= part < 2100}
    lost = [part for part in numeral.parts if part not in present]
    if numeral.is_time:
        return all(_has_clock_part(part, numeral, present, checked) for part in lost)
    if numeral.is_date and len(lost) == 1:  # The month may have its name.
        return lost[0] <= 12 and not any(other.is_date or other.is_month for other in others)
    return all(is_spelled(part, checked) for part in lost)


def _has_clock_part(part: int, time: Numeral, present: set[int], checked: CheckedText) -> bool:
    half_past = time.parts[1:2] == (30,) and bool(_HALF.search(checked.prose))
    if part != time.parts[0]:
        return part == 0 or half_past or is_spelled(part, checked)
    hours = {part, (part + 12) % 24}
    if half_past:  # German's "halb neun" is 8:30.
        hours.add(part % 12 + 1)
    return any(hour in present or is_spelled(hour, checked) for hour in hours)


def _may_go_unseen(numeral: Numeral, source: CheckedText, output: CheckedText) -> bool:
    """Whether a faithful translation may hold the number in a form that cannot be checked."""
    if numeral.is_label:
        return False
    if not has_number_words(output.language):  # It may be spelled out, and nothing here can tell.
        return True
    if any(is_spelled(number, output) for number in _short_forms(numeral)):
        return True
    return numeral.whole in (1, 2) and (
        script_of(source.language) in _SCRIPTS_WITH_COUNTERS
        or script_of(output.language) in _SCRIPTS_WITH_DUAL
    )
