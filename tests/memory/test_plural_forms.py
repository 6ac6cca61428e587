"""Telling a plural's count from the other digits in its text."""

import pytest

from pivotmt.memory.plural_forms import count_of, with_variables


@pytest.mark.parametrize(
    ("sampled", "real", "count"),
    [
        ("There is <1>1</1> item.", "There is <1>#</1> item.", "# = 1"),
        ("{1} has 1 cat.", "{1} has {0} cat.", "{0} = 1"),
        ("%2$s has 2 cats.", "%2$s has %1$d cats.", "%1$d = 2"),
        ("2 cats by 12:30, <2 kg.", "%d cats by 12:30, <%d kg.", "%d = 2"),
    ],
)
def test_a_placeholders_digits_are_not_the_count(sampled, real, count):
    assert count_of(sampled, real) == count
    assert with_variables(sampled, count) == real
