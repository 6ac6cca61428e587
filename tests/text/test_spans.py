import random

import pytest

from pivotmt.text.prose import is_prose
from pivotmt.text.spans import Span, hide, split_at_spans, typed_text


def pair(opening, content, closing):
    return [Span(opening, "open"), *content, Span(closing, "close")]


BUILT = hide(
    [
        *("Type <g", "1> in "),
        *pair("[", [*pair("(", ["this"], ")"), Span("^", "mark")], "]"),
        Span("|", "break"),
        *pair("{", [Span("$")], "}"),
    ]
)


def links(*targets):
    return hide([part for one in targets for part in pair("[", [one.upper()], f"]({one})")])


def test_the_source_reads_back_as_it_was_built():
    assert BUILT == "Type <x1/> in <g2><g3>this</g3><m4/></g2><n5/><g6><x7/></g6>"
    assert BUILT.place(BUILT)[0] == "Type <g1> in "
    assert typed_text(BUILT.place(BUILT)) == BUILT.show(BUILT) == "Type <g1> in [(this)^]|{$}"
    assert BUILT.with_tokens(BUILT.show(BUILT)) == BUILT


def test_a_damaged_translation_loses_no_markup():
    damaged = "<G2>a <x7 /><x7/> <g6>b</g2> <g9>c"
    assert typed_text(BUILT.place(damaged)) == "[a $ ]{b c}<g1>^|()"


def test_an_edited_output_takes_the_numbers_of_its_source():
    assert links(*"abc").adopt(links(*"bzay")) == "<g2>B</g2><g3>Z</g3><g1>A</g1>Y"


@pytest.mark.parametrize(
    ("typed", "hidden"),
    [
        ("[B](b) [A](a) ***x***", "<g2>B</g2> <g1>A</g1> <g3><g4>x</g4></g3>"),
        (r"2 \* 3 \[*x **y***", "2 * 3 [<g3>x <g4>y</g4></g3>"),
    ],
)
def test_a_persons_syntax_is_found_wherever_it_moved(typed, hidden):
    both = pair("*", pair("**", ["x"], "**"), "*")
    marked = hide([*links(*"ab").place(links(*"ab")), *both])
    assert marked.with_tokens(typed) == hidden
    assert marked.show(hidden) == typed


def test_of_two_pairs_that_look_alike_each_keeps_its_nesting():
    marked = hide([*pair("**", ["y"], "**"), *pair("[", pair("**", ["B"], "**"), "](b)")])
    assert marked.with_tokens("[**B**](b) **y**") == "<g2><g3>B</g3></g2> <g1>y</g1>"


def test_any_order_of_tokens_gives_each_once_and_well_nested():
    chance = random.Random(0)
    tokens = "<x1/> <g2> </g2> <g3> </g3> <m4/> <n5/> <g6> </g6> <x7/> <g8> a".split()  # noqa: SIM905
    for _ in range(500):
        text = typed_text(BUILT.place("".join(chance.choices(tokens, k=12))))
        assert all(text.count(mark) == 1 for mark in [*"[](){}^|$", "<g1>"])
        brackets = "".join(mark for mark in text if mark in "[](){}")
        assert not brackets.replace("[()]", "").replace("()", "").replace("[]", "").strip("{}")
        assert "{}" in brackets


@pytest.mark.parametrize(
    "value",
    [
        *("Save", "OK", "and/or", "E-mail", "Loading...", "iPhone", "%d files", "保存", "Add a"),
        *("z.B.", "N/A", "a.m.", "A-Z", "Y a-t-il"),
    ],
)
def test_prose(value):
    assert is_prose(value)


@pytest.mark.parametrize(
    "value",
    [
        *("", "42", "https://example.org", "{name}", "<x1/> <x2/>", "#ff00aa", "v1.2.3", "12px"),
        *("/usr/bin", "img/logo.png", "text/html", "user_name", "firstName", "app.menu.title"),
        *("pt-BR", "dd/MM/yyyy", "MMM d, y h:mm a", "2024-05-01T10:00:00Z", "--help"),
        *("YYYY", "dddd", "EEEE, MMMM d 'at' h:mm a", "MMM D [at] HH", "F j, Y, g:i a", "rtl"),
    ],
)
def test_no_prose(value):
    assert not is_prose(value)


def test_a_finder_needs_only_to_say_where_its_spans_are():
    text = "Add $x + y$ now"
    marked = hide(split_at_spans(text, {(4, 11): Span("$x + y$"), (7, 8): Span("+")}))
    assert marked == "Add <x1/> now"
    assert marked.show("Jetzt <x1/> addieren") == "Jetzt $x + y$ addieren"
