import pytest

from pivotmt.core.languages import CODES, resolve_language
from pivotmt.formats.catalogs.plurals import cldr_forms, gettext_forms, gettext_rule, match_forms


def plan(target, source="en", shows_count=None, **options):
    forms = cldr_forms(resolve_language(target))
    shows_count = shows_count or {"one": True, "other": True}
    recipes = match_forms(forms, resolve_language(source), shows_count, **options)
    return {recipe.name: (recipe.source, *recipe.samples[:1]) for recipe in recipes}


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("de", {"one": ("one",), "other": ("other",)}),
        ("ja", {"other": ("other",)}),
        ("fr", {"one": ("one",), "many": ("other",), "other": ("other",)}),
        ("cs", {"one": ("one", 1), "few": ("other", 2), "many": ("other",), "other": ("other", 5)}),
        ("ru", {"one": ("one", 1), "few": ("other", 2), "many": ("other", 5), "other": ("other",)}),
    ],
)
def test_each_form_has_a_source_and_a_sample_where_it_shares_that(target, expected):
    assert plan(target) == expected


def test_a_singular_without_its_number_does_not_serve_21():
    assert plan("ru", shows_count={"one": False, "other": True})["one"] == ("other", 21)
    assert plan("cs", shows_count={"one": False, "other": True})["one"][0] == "one"


def test_a_form_whose_numbers_all_have_their_own_wording_is_not_added():
    assert list(plan("de", shows_count={"other": True}, exact={1})) == ["other"]
    assert plan("ru", shows_count={"other": True}, exact={1})["one"] == ("other", 21)


def test_from_other_languages():
    russian = dict.fromkeys(["one", "few", "many", "other"], True)
    assert plan("en", "ru", russian) == {"one": ("one",), "other": ("many",)}
    assert plan("en", "zh", {"other": True}) == {"one": ("other", 1), "other": ("other", 2)}


def test_dialects_have_their_languages_forms():
    assert len(cldr_forms("arz_Arab")) == 6


def test_every_language_has_a_gettext_rule_whose_forms_are_all_reached():
    assert gettext_rule("fra_Latn") == "nplurals=2; plural=(n > 1);"
    for code in CODES:
        assert all(form.numbers for form in gettext_forms(gettext_rule(code))), code


@pytest.mark.parametrize(
    "rule", ["nplurals=INTEGER; plural=EXPRESSION;", "nplurals=2; plural=n%0;", "nplurals=2;", ""]
)
def test_what_is_no_rule(rule):
    assert gettext_forms(rule) is None
