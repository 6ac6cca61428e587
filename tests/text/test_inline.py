import random

import pytest

from pivotmt.text.inline import Inline, Markup
from pivotmt.text.prose import is_prose


def built():
    inline = Inline()
    inline.text("Type <g")
    inline.text("1> in ")
    inline.open("[")
    inline.open("(")
    inline.text("this")
    inline.close(")")
    inline.atom("^", "mark")
    inline.close("]")
    inline.atom("|", "break")
    inline.open("{")
    inline.atom("$")
    inline.close("}")
    return inline


def written(parts):
    return "".join(part.payload if isinstance(part, Markup) else part for part in parts)


def test_the_source_reads_back_as_it_was_built():
    inline = built()
    assert inline.source == "Type <x1/> in <g2><g3>this</g3><m4/></g2><n5/><g6><x7/></g6>"
    assert inline.read(inline.source)[0] == "Type <g1> in "
    assert written(inline.read(inline.source)) == "Type <g1> in [(this)^]|{$}"


def test_a_damaged_translation_loses_no_markup():
    damaged = "<G2>a <x7 /><x7/> <g6>b</g2> <g9>c"
    assert written(built().read(damaged)) == "[a $ ]{b c}<g1>^|()"


def test_an_edited_output_takes_the_numbers_of_its_source():
    def links(*targets):
        inline = Inline()
        for target in targets:
            inline.open("[")
            inline.text(target.upper())
            inline.close(f"]({target})")
        return inline

    assert (
        links("a", "b", "c").adopt(links("b", "z", "a", "y")) == "<g2>B</g2><g3>Z</g3><g1>A</g1>Y"
    )


def test_any_order_of_tokens_gives_each_once_and_well_nested():
    chance = random.Random(0)
    tokens = "<x1/> <g2> </g2> <g3> </g3> <m4/> <n5/> <g6> </g6> <x7/> <g8> a".split()  # noqa: SIM905
    for _ in range(500):
        text = written(built().read("".join(chance.choices(tokens, k=12))))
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
