"""Plurals whose forms are parted by bars, as in Symfony, Laravel and vue-i18n."""

import re
from typing import NamedTuple

from ...core.languages import language_name
from .plurals import Form, cldr_forms, match_forms, symfony_forms
from .variables import RANGE, counted_text

_BAR = re.compile(rf"(\s*+(?<!\|)\|(?!\|)\s*+(?:{RANGE} *+)?|\A{RANGE} *+)")
_COUNT = re.compile(r"(?P<symfony>%count%)|(?P<laravel>:count\b)|(?<![{%$])\{(?:n|count)\}")
_FROM_TWO_UP = re.compile(r"(?:\]1|\[2), ?\+?Inf[][] *")


class BarForm(NamedTuple):
    before: str
    """The bar and the range of numbers that the form is for, as typed."""
    text: str
    samples: tuple[int, ...] = ()

    @property
    def has_range(self) -> bool:
        return re.search(RANGE, self.before) is not None


def split_forms(text: str) -> list[BarForm]:
    """The forms of a plural. Any other text has none."""
    if "|" not in text or "\n" in text or not _COUNT.search(text.rpartition("|")[2]):
        return []
    pieces = ["", *_BAR.split(text)]
    forms = [BarForm(*pair) for pair in zip(pieces[::2], pieces[1::2], strict=True) if any(pair)]
    return forms if len(forms) > 1 and all(form.text for form in forms) else []


def for_target(forms: list[BarForm], source: str | None, target: str) -> tuple[list[BarForm], str]:
    """The forms that the target needs, and what the user must know about them, if anything."""
    library = next(_COUNT.finditer(forms[-1].text)).lastgroup
    if library is None:
        return _for_vue(forms, target)
    needed = symfony_forms(target)
    ranged = [form for form in forms if form.has_range]
    counted = [form for form in forms if not form.has_range]
    bar = re.sub(f"{RANGE} *", "", forms[-1].before)
    if not counted and len(needed) <= 2:
        return forms, ""
    # Only Symfony leaves forms with a range out when it counts its way to a form.
    if library == "symfony" and not counted and _FROM_TWO_UP.search(forms[-1].before):
        counted = [ranged.pop()]
    if not counted or (ranged and library == "laravel") or forms[: len(ranged)] != ranged:
        return forms, (
            "plural forms that name their numbers, such as [2,*], are translated one for one. "
            f"Check that they suit {language_name(target)}."
        )
    own = symfony_forms(source) if source else ()
    singular = next((int(form.name) for form in own if 1 in form.numbers), 0)
    made = _made_from(counted[min(singular, len(counted) - 1)], counted[-1], needed)
    return _joined_by(bar, ranged, made), ""


def _for_vue(forms: list[BarForm], target: str) -> tuple[list[BarForm], str]:
    """vue-i18n knows no language's rules: it takes three forms for 0, 1 and the rest.

    With the form for 0 first, further forms do no harm in an app that has no rule for them.
    """
    needed = tuple(form for form in cldr_forms(target) if form.is_common and form.name != "zero")
    if len(needed) <= 2 or len(forms) > 3 or not _are_one_wording(*forms[-2:]):
        return forms, ""
    *zero, singular, plural = forms
    made = _made_from(singular, plural, needed, exact=(0,))
    names = " | ".join(form.name for form in needed)
    return _joined_by(plural.before, zero or [BarForm("", plural.text, (0,))], made), (
        f"its plural forms are now 0 | {names}, as {language_name(target)} needs. vue-i18n uses "
        "those after the third only if the app's `pluralRules` choose them."
    )


def _are_one_wording(singular: BarForm, plural: BarForm) -> bool:
    """Whether they are not the parts of a title, such as `Shop | {n} results`."""
    counted = counted_text(singular.text, plural.text) or singular.text
    stems = [set(re.findall(r"\b\w{3}", form.text.lower())) for form in (singular, plural)]
    return bool(_COUNT.search(counted) or stems[0] & stems[1])


def _made_from(
    singular: BarForm, plural: BarForm, needed: tuple[Form, ...], exact: tuple[int, ...] = ()
) -> list[BarForm]:
    texts = {"one": singular.text, "other": plural.text}
    shows_count = {name: bool(_COUNT.search(text)) for name, text in texts.items()}
    return [
        BarForm("", wanted.text_from(texts), wanted.samples)
        for wanted in match_forms(needed, None, shows_count, exact)
    ]


def _joined_by(bar: str, kept: list[BarForm], made: list[BarForm]) -> list[BarForm]:
    first, *rest = made
    return [*kept, first._replace(before=bar if kept else "")] + [
        form._replace(before=bar) for form in rest
    ]
