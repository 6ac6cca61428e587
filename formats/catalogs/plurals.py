"""The plural forms that a language needs, and which of a source's forms each is made from."""

import gettext
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ...core.languages import ENGLISH
from ..language_tags import language_tag
from .variables import counted_text

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
# French and Spanish have a form for whole millions, which no small number takes.
_MILLION = 1_000_000
_PROBES = (*range(1, 131), 0, _MILLION)
_GETTEXT_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")

# Symfony and Laravel share rules of their own, and use the first form in any other language.
_SYMFONY_RULES = {
    "n != 1": "af bg bn ca da de el en eo es et eu fa fi fo fur fy gl gu ha he hu is it ku lb ml "
    "mn mr nb ne nl nn oc om or pa pap ps so sq sv sw ta te tk ur zu",
    # Their Portuguese has this rule in Brazil only, but what is written for it suits both.
    "n > 1": "am fil fr hi hy ln mg nso pt ti",
    "n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2": (
        "be bs hr ru sr uk"
    ),
    "n==1 ? 0 : n>=2 && n<=4 ? 1 : 2": "cs sk",
    "n==1 ? 0 : n==2 ? 1 : 2": "ga",
    "n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2": "lt",
    "n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3": "sl",
    "n%10 != 1": "mk",
    "n==1 ? 0 : n==0 || (n%100>1 && n%100<11) ? 1 : n%100>10 && n%100<20 ? 2 : 3": "mt",
    "n==0 ? 0 : n%10==1 && n%100!=11 ? 1 : 2": "lv",
    "n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2": "pl",
    "n==1 ? 0 : n==2 ? 1 : n==8 || n==11 ? 2 : 3": "cy",
    "n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2": "ro",
    "n<3 ? n : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5": "ar",
}


class Form(NamedTuple):
    name: str
    numbers: tuple[int, ...]
    """Whole numbers that take this form. It has none if it is for fractions only."""

    @property
    def is_common(self) -> bool:
        return any(number < _MILLION for number in self.numbers)


class TargetForm(NamedTuple):
    """How to write one form of the translation."""

    name: str
    source: str
    """The source's form that is translated for it."""
    samples: tuple[int, ...] = ()
    """Numbers that can stand in for the count, so that a model inflects for this form."""
    is_counted_singular: bool = False
    """Whether the source's singular would be the better wording, if only it showed the count."""

    def text_from(self, texts: Mapping[str, str]) -> str:
        """What is translated for it, given the source's forms by name."""
        counted = self.is_counted_singular and counted_text(texts["one"], texts[self.source])
        return counted or texts[self.source]


def has_rules(language: str) -> bool:
    return _locale(language) is not None


@cache
def cldr_forms(language: str, ordinal: bool = False) -> tuple[Form, ...]:
    """The forms under CLDR's names. A language that CLDR lacks gets those of English."""
    from babel import Locale

    locale = Locale.parse(_locale(language) or "en")
    rule = locale.ordinal_form if ordinal else locale.plural_form
    names = (name for name in CATEGORIES if name in rule.tags or name == "other")
    return tuple(Form(name, tuple(n for n in _PROBES if rule(n) == name)) for name in names)


@cache
def gettext_rule(language: str) -> str:
    """The value of a PO file's `Plural-Forms`."""
    from babel.messages.plurals import get_plural

    rule = get_plural(_locale(language) or "en").plural_forms
    forms = gettext_forms(rule) or ()
    # gettext's own tools leave out the form for millions, and existing catalogs follow them.
    if len(forms) == 3 and not forms[1].is_common:
        return f"nplurals=2; plural=(n {'>' if 0 in forms[0].numbers else '!='} 1);"
    return rule


@lru_cache(maxsize=32)
def gettext_forms(rule: str) -> tuple[Form, ...] | None:
    """The forms of a `Plural-Forms` rule, named `0`, `1` and so on. None if it is no rule."""
    if not (found := _GETTEXT_RULE.search(rule)):
        return None
    try:
        index_of = gettext.c2py(found[2].strip())
        indices = {number: index_of(number) for number in _PROBES}
    except (ValueError, SyntaxError, ZeroDivisionError):
        return None
    return tuple(
        Form(str(index), tuple(number for number in _PROBES if indices[number] == index))
        for index in range(int(found[1]))
    )


@cache
def symfony_forms(language: str) -> tuple[Form, ...]:
    """The forms between which Symfony and Laravel choose, named `0`, `1` and so on."""
    tag = language_tag(language).partition("-")[0]
    rule = next((rule for rule, tags in _SYMFONY_RULES.items() if tag in tags.split()), "0")
    forms = gettext_forms(f"nplurals=6; plural={rule}") or ()
    return tuple(form for form in forms if form.numbers)


def exact_zero(names: Collection[str], needed: Sequence[Form]) -> tuple[int, ...]:
    """i18next, Rails, Flutter and Xcode take a form named `zero` for 0 in any language."""
    return (0,) if "zero" in names and all(form.name != "zero" for form in needed) else ()


def match_forms(
    forms: Sequence[Form],
    source_language: str | None,
    shows_count: Mapping[str, bool],
    exact: Collection[int] = (),
    ordinal: bool = False,
) -> list[TargetForm]:
    """How to write each of the target's `forms` that some number can reach.

    `shows_count` has the source's forms, `other` among them, and says whether each holds the
    count. The numbers in `exact` have a wording of their own, such as ICU's `=0`.
    """
    source_form_of = {
        number: form.name if form.name in shows_count else "other"
        for form in cldr_forms(source_language or ENGLISH, ordinal)
        for number in form.numbers
    }
    target_forms = []
    for form in forms:
        numbers = [number for number in form.numbers if number not in exact]
        # Beside an `=1`, French's `one` is left with 0, which the source's singular is not for.
        is_own = len(numbers) <= 1 and (form.name, numbers) != ("one", [0])
        if form.name in shows_count and form.numbers and is_own:
            target_forms.append(TargetForm(form.name, form.name, tuple(numbers)))
        elif numbers and form.is_common:
            target_forms.append(_recipe(form.name, numbers, source_form_of, shows_count))
        elif numbers or not form.numbers or form.name == "other":
            target_forms.append(TargetForm(form.name, "other"))
    # Where each form has a source form of its own, that one's wording already inflects.
    sources = [wanted.source for wanted in target_forms if wanted.samples]
    if len(set(sources)) == len(sources) and not ordinal:
        return [wanted._replace(samples=()) for wanted in target_forms]
    return target_forms


def _recipe(
    name: str, numbers: list[int], source_form_of: dict[int, str], shows_count: Mapping[str, bool]
) -> TargetForm:
    votes = Counter(source_form_of[number] for number in numbers if number)
    source = votes.most_common(1)[0][0] if votes else source_form_of[0]
    is_only_form = {1, 2, 4, 5} <= set(numbers)
    # Russian's form for 1 also serves 21, so "one hour" will not do for it, but "%d hour" will.
    if numbers[0] == 1 and name != "other" and not is_only_form:
        singular = source_form_of[1]
        if shows_count[singular] or not shows_count["other"]:
            source = singular
        elif source == singular == "one" and len(numbers) > 1:
            # French's serves 0, and "0 hours" would teach a model the wrong form.
            return TargetForm(name, "other", (1,), is_counted_singular=True)
    return TargetForm(name, source, tuple(n for n in numbers if source_form_of[n] == source)[:4])


@cache
def _locale(language: str) -> str | None:
    """The name under which Babel has the language's rules. Dialects have their language's."""
    from babel import localedata
    from babel.messages.plurals import PLURALS
    from langcodes.data_dicts import MACROLANGUAGES

    names = (language_tag(language).partition("-")[0], MACROLANGUAGES.get(language[:3]))
    return next((name for name in names if name in PLURALS and localedata.exists(name)), None)
