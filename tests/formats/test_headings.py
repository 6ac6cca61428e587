"""Links to a page's translated headings, and the titles of admonitions."""

import re

import pytest
from catalogs import Translated
from page_checks import MARKDOWN, change_every_word, html_tree, page, written


def translated(text, change=change_every_word):
    return written(page("markdown", text), change).decode()


def headings_by_anchor(markdown):
    headings = (
        one for one in html_tree(MARKDOWN.render(markdown)).iter() if re.match(r"h\d", one.tag)
    )
    return {
        a.get("id"): "".join(one.itertext()) for one in headings for a in one.iterfind("a[@id]")
    }


def test_each_link_of_the_awkward_page_leads_to_its_heading(shared):
    output = translated((shared / "awkward" / "round3" / "anchors.en.md").read_text("utf-8"))
    expected = {"the-black-dog": "ЖThe Жblack Жdog", "two-children": "ЖTwo Жchildren"}
    assert headings_by_anchor(output) == expected
    assert set(re.findall(r"\]\(#(.*?)\)", output)) == expected.keys()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Q & *A*: `ls -l`? ##\n\n[a](#q--a-ls--l)", {"q--a-ls--l": "ЖQ & ЖA: ls -l?"}),
        ("Café\n===\n\n[a](#caf%C3%A9) [b][c]\n\n[c]: #cafe", {"café": "ЖCafé", "cafe": "ЖCafé"}),
        ("# Use\n# *Use*!\n\n<a href='#use-1'>a</a>", {"use-1": "ЖUse!"}),
        ("# Dog {#dog}\n\n[a](#dog)", {}),
        ("# Dog\n\n[a](https://example.org/#dog) [b](other.md#dog)", {}),
    ],
)
def test_only_a_heading_that_is_linked_to_keeps_its_anchor(text, expected):
    assert headings_by_anchor(translated(text)) == expected
    assert translated(text, lambda segment: segment) == text


def test_an_edited_heading_is_read_back_without_its_anchor():
    result = Translated("a.md", "# The dog\n\nSee [it](#the-dog).\n", "de")
    assert result.edits(result.text.replace("tHE DOG", "Der Hund")) == {"The dog": "Der Hund"}


@pytest.mark.parametrize(
    "frame",
    [
        '!!! note "{}"\n\n    1\n',
        '???+ warning inline end "{}"\r\n',
        '=== "{}"\n\n    1\n',
        ":::tip[{}]\n1\n:::\n",
        "::: details {}\n1\n:::\n",
        '::: {{.callout-note title="{}" icon=false}}\n1\n:::\n',
        "> [!NOTE] {}\n",
    ],
)
def test_an_admonitions_title_is_translated(frame):
    assert translated(frame.format("Take care")) == frame.format("ЖTake Жcare")


def test_a_title_cannot_end_its_quotes_and_code_has_no_title():
    assert translated('!!! note "Care"', lambda _: 'A "b"\n<c>') == (
        '!!! note "A &quot;b&quot; &lt;c&gt;"'
    )
    code = '```\n\n!!! note "Take care"\n```\n'
    assert translated(code) == code
