"""What a person types into a form, and how messages speak to that person."""

from types import SimpleNamespace

import pytest
from prefect.utilities.names import generate_slug

from pivotmt.flows.forms import in_words_of_form, keywords_of_filled, overridden_fields
from pivotmt.flows.tracking.names import is_typed


def test_stray_line_breaks_and_empty_boxes_are_dropped():
    form = {"out": "a b.txt\n", "model": " \n", "pivots": ["en\n", ""], "overwrite": False}
    keywords = keywords_of_filled(form | {"settings": {"delimiter": "\t"}})
    expected = {"out": "a b.txt", "pivots": ["en"], "overwrite": False, "delimiter": "\t"}
    assert keywords == expected | {"tracking": True}


def test_settings_beat_a_field_which_may_be_the_deployments_default():
    form = {"limit": 200, "model": "m", "settings": {"limit": 5, "model": "m"}}
    assert keywords_of_filled(form)["limit"] == 5 and overridden_fields(form) == ["limit"]


@pytest.mark.parametrize(
    ("message", "worded"),
    [
        ("Name another with --out.", "Name another with `out`."),
        ("Bad value for --top-k: no.", "Bad value for `settings.top_k`: no."),
        ("Give --from, or --no-split.", "Give `source`, or `settings.split = false`."),
        ("Run `pivotmt report --out x` on a--out.txt with --nonsense.", None),
    ],
)
def test_options_are_named_as_the_form_has_them(message, worded):
    assert in_words_of_form(["source", "out"], message) == (worded or message)


def test_a_name_is_typed_unless_prefect_made_it_up():
    def typed(name):
        return is_typed(SimpleNamespace(name=name, deployment_id=1, auto_scheduled=False))

    assert not any(typed(generate_slug(2)) for _ in range(500))
    assert all(map(typed, ["monday-batch", "Release 2", "otter"]))
