"""Numbers written in digits, and every value that each may stand for."""

import re
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal

_DIGIT = re.compile(r"[^\D0-9]")
_ANY_DIGIT = re.compile(r"\d")
# Burmese is often typed with 0 and 4 for two letters that look the same, and its widespread Zawgyi
# encoding puts letters where Unicode has the Shan digits.
_BURMESE_LETTER = re.compile(r"(?<![၀-၉.,])၀+(?![၀-၉.,])|၄(?=င[်္]း)|[႐-႙]")
_SEPARATORS = str.maketrans("٫٬،，．：’\u00a0\u202f\u2009", ".,,,.:'   ")
# The 2 of km2 is a part of the unit, which others write as km² or in words.
_NUMERAL = re.compile(r"(?!(?<=m)[23]\b)\d+(?:[.,:']\d+|(?<!\d{4})[.,]? \d{3}(?!\d))*")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,' ]+\d{2,3})*[.,' ]+\d{3}")
_CLOCK = re.compile(r"[012]?\d[:.][0-5]\d(?::\d\d)?|0\d[0-5]\d")
_HOUR_AFTER = re.compile(
    r" ?(?:[ap]\.? ?m\b|h\b|h\d|uhr|uur|heure|hora|or[ae]\b|hod|sat|час|год|[時时点點시])", re.I
)
_DATE = re.compile(r"\d\d?\.(?:0?\d|1[012])(?:\.\d{2,4})?")
_MONTH = re.compile(r"# ?[月월]|tháng #|\d(?:[-/]|\. )#(?:[-/]|\. )\d|(?<![\d/])#/\d\d?/\d")
_CHINESE_DECADE = re.compile(r"(\d\d) ?世[纪紀] ?(\d0) ?年代")
_FRACTION = re.compile("[¼-¾⅐-⅞]")
_AND_A_HALF = re.compile(r"(?<![\d/])(?:(\d{1,3}) +)?1[/⁄]2(?![\d/])")
_MAX_DIGITS = 24

# Scale words, by the powers of ten that they may mean. A billion differs between languages.
_SCALES = {
    (9,): "mil (?:millon|milh|milion|millón)|mill?[ij]?[aá]rd|mill?jar|mil[iy]ar|mrd|ml[dr]|mia\\b"
    "|bn\\b|tỷ|мил+иа?рд|милијард|мільярд|млрд|مليار|م[یيى]?ل[یي]ارد|ارب|अरब",
    (9, 12): "bill?i?[jh]?[oóõãu]|бил+ион|більйон|بليون|بلین",
    (12, 18): "trill?i?[jh]?[oóõãu]|трил|تريليون",
    (6,): "mill?i?[jhy]?[oóõãu]|mi[oó]\\b|mln|milj|juta|triệu|мил+ион|мільйон|млн"
    "|م[یيى]?ل[یي]ون|ملايين|ملین|मिलियन|ล้าน",
    (7,): "crore|करोड़|कोटी|কোটি|کروڑ",
    (5,): "lakh|लाख|লাখ|লক্ষ|لاکھ|لک|แสน",
    (4,): "หมื่น",
    (3,): "thousand|tausend|duizend|duisend|tusen|tis[ií]c|tisuć|tysi|mila\\b|mille\\b|mii\\b|k\\b"
    "|ribu|nghìn|тыс|тис|хиляд|ألف|الف|آلاف|ہزار|هزار|زره|हज़?ार|พัน",
    (3, 6): "mil\\b",
}
_SCALE = re.compile(
    r"[\s-]*(?:de )?(?:" + "|".join(f"({words})" for words in _SCALES.values()) + ")", re.I
)
_POWERS = list(_SCALES)
_MYRIAD_POWERS = {
    "十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8, "兆": 12,
    "십": 1, "백": 2, "천": 3, "만": 4, "억": 8, "조": 12,
}  # fmt: skip
_MYRIAD_PART = re.compile(rf"(\d+(?:,\d{{3}})*(?:\.\d+)?)|([{''.join(_MYRIAD_POWERS)}])")
_MYRIAD = re.compile(
    rf"(?:\d[\d,.]{{0,24}} ?多?[{''.join(_MYRIAD_POWERS)}]+ ?)+(?:\d+(?:,\d{{3}})*)?"
)


@dataclass(frozen=True, slots=True)
class Numeral:
    """A number in a text, with what stands `before` and `after` it.

    `values` are its readings as one number: 1,250 is 1250 or 1.25. `scaled` are those with a
    following "million" or 万 applied.
    """

    digits: str
    values: frozenset[Decimal]
    scaled: frozenset[Decimal]
    before: str
    after: str

    @property
    def whole(self) -> int | None:
        """The value, if this is a plain run of digits."""
        plain = self.digits.isdigit() and len(self.digits) <= _MAX_DIGITS and not self.scaled
        return int(self.digits) if plain else None

    @property
    def parts(self) -> tuple[int, ...]:
        """The runs of digits of a date, a time or a list. An amount such as 2,350.75 has none."""
        runs = re.findall(r"\d+", self.digits)
        if _CLOCK.fullmatch(self.digits):
            return tuple(map(int, runs)) if len(runs) > 1 else divmod(int(runs[0]), 100)
        is_list = re.search(" [1-9]", self.digits)
        is_amount = len(runs) > 1 and self.values and not is_list and not self.is_date
        if is_amount or self.scaled or len(self.digits) > _MAX_DIGITS:
            return ()
        return tuple(map(int, runs))

    @property
    def is_label(self) -> bool:
        """A4, X1: digits joined to a single capital, which nobody spells out. R5 is in rand."""
        return self.digits.isdigit() and bool(re.search(r"(?<![A-Za-z])[A-QS-Z]$", self.before))

    @property
    def is_time(self) -> bool:
        is_clock = _CLOCK.fullmatch(self.digits) or _HOUR_AFTER.match(self.after)
        return bool(is_clock) and not self.is_date and self.parts[:1] <= (24,)

    @property
    def is_date(self) -> bool:
        """12.3.2020, or 12.3. in the middle of a sentence."""
        has_two_stops = self.digits.count(".") == 2 or bool(re.match(r"\.\s*[^\sA-Z]", self.after))
        return has_two_stops and bool(_DATE.fullmatch(self.digits))

    @property
    def is_month(self) -> bool:
        """3月, tháng 3, or the middle of 2020-03-12, which others write as a name."""
        if self.whole is None or not 1 <= self.whole <= 12:
            return False
        around = f"{self.before}#{self.after[:12]}"
        return bool(_MONTH.search(around))


def find_numerals(text: str, language: str) -> list[Numeral]:
    if not _ANY_DIGIT.search(text) and not _FRACTION.search(text):
        return []
    if language == "mya_Mymr":
        text = _BURMESE_LETTER.sub("ဝ", text)
    text = _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text).translate(_SEPARATORS)
    text = _CHINESE_DECADE.sub(lambda match: f"{int(match[1]) - 1}{match[2]}年代", text)
    text = _FRACTION.sub(lambda match: " " + unicodedata.normalize("NFKD", match[0]), text)
    text = _AND_A_HALF.sub(lambda match: f"{match[1] or 0}.5", text)
    numerals: list[Numeral] = []
    position = 0
    while match := _NUMERAL.search(text, position):
        values = _values(match[0])
        scaled, end = _apply_scale(values, match)
        before = text[max(0, match.start() - 12) : match.start()]
        numeral = Numeral(match[0], values, scaled, before, text[end : end + 32])
        gap = text[position : match.start()]
        if numerals and _continues(numerals[-1], gap, numeral):
            millions, rest = numerals.pop(), Decimal(numeral.digits) * 1000
            sums = frozenset(value + rest for value in millions.scaled)
            numeral = replace(millions, scaled=sums, after=numeral.after)
        elif numerals and len(gap) <= 6:
            numerals[-1] = _share_scale(numerals[-1], numeral)
        numerals.append(numeral)
        position = end
    return numerals


def after_scale(numeral: Numeral) -> str:
    """What follows the number and its scale word: "euros" in "5 million euros"."""
    scale = _SCALE.match(numeral.after)
    return re.sub(r"\A[\w.]*", "", numeral.after[scale.end() :]) if scale else numeral.after


def has_scale_word(text: str) -> bool:
    return bool(_SCALE.search(text))


def _apply_scale(
    values: frozenset[Decimal], match: re.Match[str]
) -> tuple[frozenset[Decimal], int]:
    """The values times a scale word that follows, if one does, and where the number ends."""
    myriad = _MYRIAD.match(match.string, match.start())
    if myriad and myriad.end() > match.end():
        return frozenset([_myriad_value(myriad[0])]), myriad.end()
    scale = _SCALE.match(match.string, match.end())
    powers = _POWERS[scale.lastindex - 1] if scale and scale.lastindex else ()
    return frozenset(value.scaleb(power) for value in values for power in powers), match.end()


def _continues(first: Numeral, gap: str, second: Numeral) -> bool:
    """Whether they are one number, as in "2 million 400 thousand"."""
    is_millions = first.digits.isdigit() and first.scaled == {v.scaleb(6) for v in first.values}
    is_thousands = len(second.digits) == 3 and second.digits.isdigit()
    return is_millions and is_thousands and gap.strip().isalpha()


def _share_scale(first: Numeral, second: Numeral) -> Numeral:
    """In "3 to 5 million", the 3 may be millions too."""
    if first.scaled or not second.scaled or not all(second.values):
        return first
    factors = {scaled / value for scaled in second.scaled for value in second.values}
    return replace(first, values=first.values | {v * f for v in first.values for f in factors})


def _values(digits: str) -> frozenset[Decimal]:
    """Models carry the source's separators into any language, so both conventions are read."""
    values = set()
    if digits.isdigit() or _GROUPED.fullmatch(digits):
        values.add(Decimal(re.sub(r"\D", "", digits)))
    whole, mark, fraction = digits.replace(",", ".").rpartition(".")
    if values and fraction.endswith("0"):  # 10,000 is never ten.
        return frozenset(values)
    if mark and fraction.isdigit() and (whole.isdigit() or _GROUPED.fullmatch(whole)):
        values.add(Decimal(re.sub(r"\D", "", whole) + "." + fraction))
    return frozenset(values)


def _myriad_value(text: str) -> Decimal:
    """The value of 3億5000万 or 2만 5천: 十, 百 and 千 build groups, which 万 and 億 multiply."""
    total = group = pending = Decimal(0)
    for digits, unit in _MYRIAD_PART.findall(text):
        if digits:
            pending = Decimal(digits.replace(",", ""))
        elif (power := _MYRIAD_POWERS[unit]) < 4:
            group, pending = group + (pending or Decimal(1)).scaleb(power), Decimal(0)
        elif group + pending:
            total += (group + pending).scaleb(power)
            group = pending = Decimal(0)
        else:  # 万亿
            total = total.scaleb(power)
    return total + group + pending
