"""Syntax inside a string: what reaches a model, and what comes back."""

import base64
import csv
import io
import json
import random
import re

import polib
import pytest
from catalogs import Translated, seeded
from hypothesis import given
from hypothesis import strategies as st
from page_checks import MARKDOWN, html_outline, page, written
from segmenting import translate_segments

from pivotmt.core.records import SentenceResult
from pivotmt.formats import Reviewed
from pivotmt.text.alignment import Link
from pivotmt.text.spans import hide, typed_text
from pivotmt.text.strings import mark_string, split_string, written_string

WORD = re.compile(r"\w+")


def shout(sentence):
    """Like a real model, it changes every word and loses the signs of any syntax."""
    return re.sub(r"[][*_`$\\<>|{}#@]", "", sentence).upper()


def same_words(pairs):
    return [
        [
            Link(*word.span(), *original.span(), 1.0)
            for original, word in zip(WORD.finditer(source), WORD.finditer(target), strict=False)
        ]
        for source, target in pairs
    ]


def through(text, string_format="auto", model=shout, align=same_words):
    """A segment's way through the pipeline."""
    marked = mark_string(text, string_format)
    [segment] = translate_segments(
        [str(marked)],
        "eng_Latn",
        "deu_Latn",
        lambda batch: [SentenceResult(one.text, model(one.text), "direct") for one in batch],
        split=True,
        preprocess=True,
        moses_punctuation=False,
        align=align,
    )
    if marked is text:
        return segment.translation
    return written_string(text, marked, segment.translation)


def in_json(text, change=through, **settings):
    content = json.dumps({"a": text})
    return json.loads(Translated("a.json", content, "de", change, **settings).text)["a"]


def in_po(text, change=through):
    catalog = polib.POFile()
    catalog.append(polib.POEntry(msgid=text))
    return polib.pofile(Translated("a.pot", str(catalog), "de", change).text)[0].msgstr


def in_csv(text, change=through):
    csv.writer(table := io.StringIO()).writerows([["id", "text"], [1, text]])
    output = Translated("a.csv", table.getvalue(), "de", change).text
    return list(csv.reader(io.StringIO(output, newline="")))[1][1]


PLACES = [in_json, in_po, in_csv]
DATA = base64.b64encode(random.Random(0).randbytes(900)).decode()
# What stands between ‹ and › must stay as typed. The rest is prose.
KEPT = [
    "Count them.\n\n‹```python\nimport os\n\nfor a in b:\n    print(a | b)\n```›\n\nThen stop.",
    "Try this: ‹```sh\nls the folder\n```›",
    "It was cut off.\n‹```python\nimport os›",
    "Run it.\n\n‹    import os\n    print(os.name)›\n\nThen stop.",
    "Try:\n\n‹    sudo apt-get install vim›\n\nThen stop.",
    "Try.\n\n‹import os\n\ndef add(a, b):\n    # sum\n    return a\n\nprint(add(1))›\nDone.",
    "Use\n‹function add(a, b) {\n  return a;\n}›\nand stop.",
    "Ask so:\n\n‹    SELECT name\n    FROM users›\n\nThen stop.",
    "See ‹<code>first line\nsecond line</code>› and ‹<?php echo the($a); ?>› now.",
    "She sold 48/2 = ‹<<48/2=24>>›24 clips.\n#### 24",
    "One line‹\\›\nAnother line",
    "See the note‹[^a]›.\n\n‹[^a]: ›A note.",
    "Call ‹``a `b` c``› or ‹`$x and $y`› now.",
    r"Add ‹$x + y$› to ‹$\frac{a}{b}$›, ‹\(x^2\)› and ‹$n$› now.",
    "It is\n‹$$\n\\sum_{i=1}^n i \\text{ for all the cases}\n$$›\nand ‹\\[ a = b \\]› too.",
    "See\n‹\\begin{align}\na &= b \\\\ c &= d\n\\end{align}›\nnow.",
    "Read ‹\\emph{›this‹}› in ‹\\cite{knuth}›.",
    'Walk ‹[›the dog‹](https://example.org/a_b "dog")› and ‹![›a ball‹](img/ball.png)› now.',
    "A ‹**›very ‹*›big‹*› dog‹**› and ‹_›a cat‹_› call ‹__init__›.",
    "‹# ›Pets\n\n‹- [x] ›a dog\n‹  1. ›a cat\n\n‹> ›So it ‹[›is‹][ref]›.\n\n‹[ref]: /some/where›",
    "‹| ›Name‹ | ›Kind‹ |\n|---|:-:|\n| ›a dog‹ | `a` |›",
    "Read ‹:ref:`first-steps`›, ‹:doc:`›the dog‹ <animals/dog>`› and ‹:py:func:`draw`› now.",
    "Sit on ‹`›a bench‹ <https://example.org/bench>`_› with ‹``red ball``› and ‹|name|› now.",
    "Walk ‹B<›a black dog‹>› with ‹I<›ball‹>›, ‹B<--slow>› and ‹B<walk>(1)› now.",
    "Write to ‹help{'@'}example.org› or ‹{'@'}{name}› now.",
    "Play with ‹@:{'toys.ball'}›, ‹@:(toys.ball)› and ‹@.lower:toys.ball› now.",
    "He sits ‹<›very tired and sad‹>› by ‹<details open>›it‹</details>›.",
    'So ‹<!-- a\nremark -->›it ‹<a\n  href="b">›is‹</a>› now.',
    "‹# ›A heading that is long enough to pass for a line that was wrapped\nand its text",
    "‹<›a dog is barking‹>›",
    f"‹data:image/png;base64,{DATA}›",
    f"The key is ‹{DATA}› or ‹SGVsbG8gd29ybGQ=› now.",
    f"The key:\n‹{base64.encodebytes(bytes(range(130))).decode().strip()}›",
]
PROSE = [
    "She pays $5 for a hat and $7 for a shirt.",
    "It costs $5-$7, or US$9 and 10$ at most.",
    "It is $$ cheap and $$ good.",
    "Use `this' and `that' here.",
    "Don`t say it isn`t.",
    "So 2*3*4 is f*cking sh*t, and ~5 or~ so.",
    "# of files",
    "import keys\nfrom a file",
    "let x = 5 and find y\nthen stop",
    "    show them all;\n    for each file, print its size",
    "Usage:\n\n    show the file(s) in a list",
    "Donaudampfschifffahrtselektrizitätenhauptbetriebswerk and/or more",
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("case", KEPT, ids=range(len(KEPT)))
def test_syntax_stays_and_prose_is_translated(place, case):
    parts = re.split("[‹›]", case)
    expected = "".join(part if index % 2 else part.upper() for index, part in enumerate(parts))
    assert place("".join(parts)) == expected


@pytest.mark.parametrize("case", KEPT, ids=range(len(KEPT)))
def test_syntax_stays_without_a_model_that_aligns(case):
    parts = re.split("[‹›]", case)
    output = through("".join(parts), align=None)
    assert all(kept in output for kept in parts[1::2])


@pytest.mark.parametrize("text", PROSE)
def test_what_only_looks_like_syntax_is_prose(text):
    assert through(text, model=str.upper) == text.upper()


@pytest.mark.parametrize(
    ("text", "string_format", "expected"),
    [
        ("Take $a or b$ now", "auto", "TAKE $A OR B$ NOW"),
        ("Take $a or b$ now", "latex", "TAKE $a or b$ NOW"),
        ("Do\n\n    this thing", "markdown", "DO\n\n    this thing"),
        ("Take $x + y$ now", "plain", "TAKE $X + Y$ NOW"),
        ("Take $x + y$ now", "po4a", "TAKE $X + Y$ NOW"),
        ("Take <b>$x + y$</b> <pre>a b</pre>", "html", "TAKE <b>$X + Y$</b> <pre>a b</pre>"),
        ("Type <code>ls now</code> here", "html", "TYPE <code>ls now</code> HERE"),
    ],
)
def test_a_named_format_settles_a_doubt(text, string_format, expected):
    def change(segment):
        return through(segment, string_format, str.upper)

    assert change(text) == in_json(text, change, string_format=string_format) == expected


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("A. A dog runs.", ["A dog runs."]),
        ("Which?\nB. a cat\nC", ["Which?", "a cat"]),
        ("B", []),
        ("B. F. Skinner met E. coli.", ["B. F. Skinner met E. coli."]),
    ],
)
def test_a_choices_label_reaches_no_model(text, sent):
    seen = []
    assert through(text, model=lambda sentence: seen.append(sentence) or sentence) == text
    assert seen == sent


def test_a_letter_that_is_written_as_an_entity_reaches_the_model_in_its_word():
    seen = []
    output = through(
        "Don&#39;t gr&uuml;&szlig; &amp; co", model=lambda one: seen.append(one) or one + "."
    )
    assert (seen, output) == (["Don't grüß X1 co"], "Don't grüß &amp; co.")


def test_a_chat_turns_role_stays():
    turns = json.dumps({"messages": [{"role": "user", "content": "A dog."}], "role": "Your role"})
    assert Translated("a.json", turns, "de").segments == ["A dog.", "Your role"]


def test_a_cell_that_holds_json_stays_json():
    def turns(first, second):
        code = '\n```py\nprint("a")\n```'
        return [{"role": "user", "content": first + code}, {"content": second, "n": 1}]

    output = in_csv(json.dumps(turns("A *dog*.", 'Say "é".')))
    assert json.loads(output) == turns("A *DOG*.", 'SAY "É".')


def test_a_link_in_an_icu_message_may_hold_a_variable():
    message = "{n, plural, one {See [a dog]({url})} other {See **# dogs**}}"
    assert in_json(message) == "{n, plural, one {SEE [A DOG]({url})} other {SEE **# DOGS**}}"


def test_a_link_whose_text_is_its_label_keeps_its_definition():
    assert through("See [the dog].\n\n[the dog]: /a") == "SEE [THE DOG][the dog].\n\n[the dog]: /a"


@pytest.mark.parametrize(
    ("text", "translation", "expected"),
    [
        ("a B<big dog> b", "a<g1>Hund</g1>b", "a B<Hund> b"),
        ("a _dog_ b", "一<g1>狗</g1>二", "一 _狗_ 二"),
        ("a **dog** b", "一<g1>狗</g1>二", "一**狗**二"),
        ("a **dog** b", "ein<g1> Hund </g1>da", "ein **Hund** da"),
        ("a **dog** b", "ein Hund", "ein Hund"),
        ("a [dog](b)", "ein Hund", "ein Hund[](b)"),
        ("|a|\n|-|\n|b|", "<s1/>c|d<s2/>\n<s3/>e<s4/>", "|c\\|d|\n|-|\n|e|"),
    ],
)
def test_syntax_works_wherever_it_lands(text, translation, expected):
    assert written_string(text, mark_string(text, "auto"), translation) == expected


def test_an_edited_link_is_read_back():
    result = Translated("a.json", '{"a": "See [the dog](a.md) now"}', "de", through)
    [edit] = result.edits('{"a": "Sieh [den Hund](a.md)"}').values()
    assert edit.show(edit) == "Sieh [den Hund](a.md)"
    [edit] = result.edits('{"a": "Sieh [den Hund](b.md)"}').values()
    again = in_json("See [the dog](a.md) now", lambda _: Reviewed(edit))
    assert again == "Sieh [den Hund](b.md)"


def test_users_see_a_message_as_it_was_typed():
    text = r"A *big* dog [1] sees 2 * 3 \* [cats](a)."
    [segment] = Translated("a.json", json.dumps({"a": text}), "de").segments
    assert segment.show(segment) == text
    assert typed_text(segment.place(segment.with_tokens(text))) == text


def test_fenced_code_in_a_text_file_stays():
    text = "Run it.\n```py\nimport os\n```\nThen stop.\n```\nNever closed.\n"
    expected = "RUN IT.\n```py\nimport os\n```\nTHEN STOP.\n```\nNEVER CLOSED.\n"
    assert Translated("a.txt", text, "de", str.upper).text == expected


SIGNS = [*"*_`$[]()<>\\|#~{}:!\n", "**", "```", "\n\n", "](a)", "B<", ":a:`", "    ", "- ", "%s"]


@seeded
@given(st.lists(st.sampled_from([*SIGNS, *[" ", "dog", "é"] * 4]), max_size=30).map("".join))
def test_any_string_is_its_parts(text):
    marked = hide(split_string([text], "auto"))
    assert typed_text(marked.place(marked)) == text


def structure(markdown):
    """Elements and addresses, and the text of code, by an independent parser."""
    html = MARKDOWN.render(markdown)
    tags = [one for one in html_outline(html) if isinstance(one, tuple) or one == "end"]
    addresses = [
        one if one == "end" else (one[0], one[1].get("href"), one[1].get("src")) for one in tags
    ]
    return addresses, re.findall(r"<code[^>]*>(.*?)</code>", html, re.DOTALL)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("name", ["changelog.md", "example-content.md", "pages.md"])
def test_markdown_in_a_string_comes_back_as_its_file_does(shared, name, place):
    whole = (shared / "documents" / "markdown" / name).read_text("utf-8")
    body = re.sub(r"(?s)\A---.*?---\s*", "", whole)
    sections, choose = re.split(r"(?m)^(?=## )", body), random.Random(name)
    for text in [body, *("".join(choose.choices(sections, k=2)) for _ in range(3))]:
        as_file = written(page("markdown", text), through).decode()
        output = place(text)
        assert structure(output) == structure(as_file)
        assert output != text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "fenced_code.en.jsonl",
            r"CAR.\n\n```sql\nselect name from cars\nwhere color = 'red'\n```",
        ),
        ("fenced_code.en.jsonl", r"not None:\n        print(dog)\n```\n\nTHE CHILDREN"),
        ("maths.en.csv", r"BALL $\frac{a}{b} + c$ METERS"),
        ("maths.en.csv", r"WRITES \(x^2 + y^2 = r^2\) ON"),
        ("maths.en.csv", r"AT $$\sum_{i=1}^{n} i \cdot \sin t$$ IN"),
        ("maths.en.csv", "5 FOR A HAT AND "),
        ("links.en.json", "[TWO CHILDREN](/people/children) ARE PLAYING ON [THE BEACH](places/"),
        ("links.en.json", "HOLDING ![A RED BALL](img/ball.png) IN"),
        ("sphinx_roles.pot", "WITH :doc:`THE LITTLE DOG <animals/dog>` ON"),
        ("sphinx_roles.pot", "AT :py:func:`draw` AND ``red ball`` ON"),
        ("sphinx_roles.pot", "ON `A WOODEN BENCH <https://example.org/bench>`_ IN"),
        ("man_page.pot", "WITH I<BALL> AND B<--slow> ON"),
        ("man_page.pot", "READING B<walk>(1) ON"),
        ("vue_literals.en.json", "TO help{'@'}example.org IN"),
        ("linked_messages.en.json", "WITH @:{'toys.ball'} ON"),
        ("angle_brackets.en.txt", "<VERY TIRED AND SAD> AND LOOKS AT THE WATER.\n<A DOG IS"),
        ("angle_brackets.en.txt", "A <b>RED</b> BALL"),
    ],
)
def test_the_awkward_files(shared, name, expected):
    content = (shared / "awkward" / "round3" / name).read_text("utf-8")
    assert expected in Translated(name, content, "de", through).text.replace('"\n"', "")
