"""Markdown is judged by markdown-it, a parser that shares nothing with the one that reads it."""

import json
import random
import tomllib
from collections import Counter

import pytest
import yaml
from page_checks import (
    MARKDOWN,
    SYNTAX,
    TOKEN,
    change_every_word,
    html_outline,
    html_tree,
    page,
    scramble,
    unchanged_words,
    written,
)

# Their unchanged words are addresses, or look like names in a program, wiki links or HTML.
NO_PROSE = {
    261,
    347,
    360,
    374,
    376,
    386,
    400,
    402,
    590,
    598,
    601,
    609,
    610,
    619,
    620,
    622,
    624,
    632,
}
CODE_BLOCKS = {180, 182}  # PHP and CDATA, whose ends a browser would take for text.


def translated(text, change=change_every_word, target="deu_Latn"):
    return written(page("markdown", text, target), change).decode()


def segments(text):
    return list(page("markdown", text).segments())


def examples(shared):
    lines = (shared / "documents/commonmark/examples.jsonl").read_text("utf-8").splitlines()
    return {row["example"]: row["markdown"] for row in map(json.loads, lines)}


def check_round_trips(text):
    """Returns the words that were left as they were."""
    document = page("markdown", text)
    assert written(document).decode() == text
    html = MARKDOWN.render(written(document, change_every_word).decode())
    assert html_outline(html.replace("Ж", "")) == html_outline(MARKDOWN.render(text)), text
    return unchanged_words(html)


def test_every_commonmark_example_keeps_its_structure_and_changes_its_prose(shared):
    left = {number for number, text in examples(shared).items() if check_round_trips(text)}
    assert len(examples(shared)) == 652
    assert left <= NO_PROSE | CODE_BLOCKS


@pytest.mark.parametrize(
    ("name", "kept", "changed"),
    [
        ("changelog", "## [ЖUnreleased][Unreleased]\n\n## [2.0.0] - 2026-06-07", "ЖSemantic"),
        ("example-content", "{% highlight text %}\nClicking this number[", "title: ЖExample"),
        ("pages", '{{< tabs >}}\n{{% tab "YAML" %}}\n```yaml\n---\ntitle: My', "| ЖParameter |"),
    ],
)
def test_real_files(shared, name, kept, changed):
    text = (shared / f"documents/markdown/{name}.md").read_text("utf-8")
    check_round_trips(text)
    assert kept in translated(text)
    assert changed in translated(text)


def test_the_guide_changes_only_in_its_prose(shared):
    text = (shared / "awkward/round2/guide.de.md").read_text("utf-8")
    assert segments(text) == [
        "Ein Hund im Park",
        "Ein <g1>kleiner Hund</g1> läuft über <g2>die Wiese</g2>.",
        *["Bild", "Text", "Ein Kind spielt im Sand."],
    ]
    assert translated(text).replace("Ж", "") == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> A dog\n> runs. It\nbarks.", ["A dog runs. It barks."]),
        ("- A dog\r\n  runs.\r\n- [x] Done", ["A dog runs.", "Done"]),
        ("犬が\n走る。", ["犬が走る。"]),
        ("Run `ls`[^1] now.\n\n[^1]: A note.", ["Run <x1/><m2/> now.", "A note."]),
        ("**All of it**", ["All of it"]),
        ("One  \ntwo", ["One<n1/>two"]),
        ('See ![a dog](d.png "Rex").', ["Rex", "a dog", "See <x1/>."]),
        ("See https://a.org/_b_?c=1&d=2, :tada:", ["See <x1/>, <x2/>"]),
        ('Read [this]({{< ref "a b" >}}), {{ user | upcase }}.', ["Read <g1>this</g1>, <x2/>."]),
        ("{{< note >}}\nTake care.\n{{< /note >}}\nNext", ["Take care.", "Next"]),
        ("A {{< b >}}big{{< /b >}} dog", ["A <g1>big</g1> dog"]),
        ("{% if a %}Yes{% else %}No{% endif %}", ["Yes", "No"]),
        ("{{< highlight go >}}\nfunc main\n\nreturn\n{{< /highlight >}}\nText", ["Text"]),
        ("Use `{{` and `}}` here", ["Use <x1/> and <x2/> here"]),
        ("{% include a %}\n[b]: /url\n\nSee [b]!", ["See <g1>b</g1>!"]),
        ("## Title {#id}\n\nText\n{: .note}", ["Title", "Text"]),
        ("> [!NOTE]\n> Take care.\n\n:::tip\nRest.\n:::", ["Take care.", "Rest."]),
        ('!!! tip "A"\n\n    Take\n    care.\n\n        code\n\nEnd', ["A", "Take care.", "End"]),
        (
            '---\na: b\n---\n???+ note\r\n    One\r\n\r\n    === "Tab"\n\n        Two',
            ["One", "Tab", "Two"],
        ),
        ("```\n\n!!! note\n\n    Code\n```\n\n<p>\n!!! note\n</p>", []),
        ("Term\n: Its meaning", ["Term", "Its meaning"]),
        ("If $a_b$ costs $5 or $6\n\n$$\nx = y\n$$", ["If <x1/> costs $5 or $6"]),
        ("[Home](a) | [About us](b)", ["Home", "About us"]),
        ('<div translate="no">\n\nKeep *me*\n\n</div>\n\nNot me', ["Not me"]),
        ("Press <kbd>Esc</kbd> or <name>", ["Press <x1/> or <x2/>"]),
        ("The <code> element\n\nNext", ["The", "Next"]),
        ("> <p>A dog\n> runs.</p>", ["A dog runs."]),
    ],
)
def test_what_reaches_the_model(text, expected):
    assert segments(text) == expected
    assert translated(text, str) == text


@pytest.mark.parametrize(
    ("text", "translation", "expected"),
    [
        ("[Docs]\n\n[docs]: /d", "Doku", "[Doku][Docs]\n\n[docs]: /d"),
        ("A _big_ dog", "Ein <g1>Riesen</g1>hund", "Ein *Riesen*hund"),
        ("A **big** dog", "大<g1>「犬」</g1>だ", "大<strong>「犬」</strong>だ"),
        ("A **big** dog", "Ein<g1> großer </g1>Hund", "Ein **großer** Hund"),
        ("A **big** dog", "Ein Hund", "Ein Hund"),
        ("First", "1. Platz [sic] a_b 5 * 3 & mehr", "1\\. Platz [sic] a_b 5 * 3 & mehr"),
        ("# First", "1. Platz", "# 1. Platz"),
        ("Text", "{{ secret }}", "&#123;{ secret }}"),
        ("A&nbsp;dog", "Ein\xa0Hund", "Ein&nbsp;Hund"),
        ("Text", " ", "Text"),
    ],
)
def test_how_translations_are_written(text, translation, expected):
    assert translated(text, lambda _: translation) == expected


INLINES = [
    "one *two* three **four** five",
    "one _two **three** four_ ~~five~~ `7` seven",
    'one [two *three*](/u) [ref] four ![](/i) <b class="c">five</b> <!-- 6 --> seven',
    "one `7` three `7` five <https://7.7> [7][ref]",
]
BLOCKS = ["{}", "# {} #", "> - {}", "{}\n===", "| a |\n|---|\n| {} |", "1. x  \n   {}\\\n   y"]


def visible(markdown):
    tree = html_tree(MARKDOWN.render(markdown))
    tags = Counter(str(one.tag).replace("del", "s") for one in tree.iter())
    comments = [one for one in tree.iter() if not isinstance(one.tag, str)]
    for comment in comments:
        comment.text = ""
    return tags, "".join("".join(tree.itertext()).replace("\u200b", "").split())


@pytest.mark.parametrize("block", BLOCKS)
def test_syntax_in_a_translation_stays_text(block):
    chance = random.Random(block)
    texts = [block.format(inline) + "\n\n[ref]: /r\n" for inline in INLINES]
    for document, (old_tags, _) in [(page("markdown", text), visible(text)) for text in texts] * 40:
        translations = [scramble(segment, chance) for segment in document.segments()]
        remaining = iter(translations)
        output = written(document, lambda _, remaining=remaining: next(remaining)).decode()
        tags, seen = visible(output)
        assert not tags - old_tags, output
        assert set(old_tags - tags) <= {"em", "strong", "s"}, output  # If emptied.
        expected = "".join(TOKEN.sub("", "".join(translations)).split())
        assert seen.replace("https://7.7", "").replace("7", "") == expected, (translations, output)


def test_no_translation_changes_the_blocks_of_a_commonmark_example(shared):
    chance, blocks = random.Random(0), lambda text: [one.type for one in MARKDOWN.parse(text)]
    for text in examples(shared).values():
        output = translated(text, lambda segment: scramble(segment, chance))
        assert blocks(output) == blocks(text), (text, output)


@pytest.mark.parametrize(
    ("fence", "typed"),
    [
        ("---", "title: A dog # why\ndescription: 'It''s here'\nslug: a dog\nlang: en"),
        ("---", 'title: &t "A dog"\ndescription: >-\n  It\'s\n  here\n\nslug: a dog\nlang: en'),
        ("---", "title: A\n  dog\ndescription: |-\n    It's here\nslug: a dog\nlang: 'en'"),
        ("+++", "title = 'A dog'\ndescription = \"\"\"\nIt's here\"\"\"\nslug = 'a dog'"
         "\nlang = 'en'\n[menu]\ntitle = 'Kept'"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_front_matter(fence, typed, line_end):
    text = f"{fence}\n{typed}\n{fence}\n\nText\n".replace("\n", line_end)
    load = yaml.safe_load if fence == "---" else tomllib.loads
    assert segments(text) == ["A dog", "It's here", "Text"]
    assert translated(text, str, "eng_Latn") == text
    chance, document = random.Random(0), page("markdown", text)
    for _ in range(30):
        new = "Ж".join(chance.choices(SYNTAX, k=6)).replace("\n", "").strip()
        output = written(document, lambda _, new=new: new).decode()
        matter = output.split(f"{line_end}{fence}{line_end}")[0]
        assert load(matter[3:]) == load(typed) | {"title": new, "description": new, "lang": "de"}


def test_broken_front_matter_is_kept_and_reported():
    document = page("markdown", "---\ntitle: a: b\n---\nText")
    assert list(document.segments()) == ["Text"]
    assert "front matter is not valid" in document.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_encoding_and_line_ends_stay(encoding, line_end):
    text = "---\ntitle: Café\n---\n# Menü\n\n> A 🐕 *dog*  \n> runs\n\n```\ncode\n```\n"
    data = text.replace("\n", line_end).encode(encoding)
    document = page("markdown", data)
    assert list(document.segments()) == ["Café", "Menü", "A 🐕 <g1>dog</g1><n2/>runs"]
    assert written(document) == data
    changed = written(document, change_every_word).decode(encoding)
    assert changed.replace("Ж", "").encode(encoding) == data


def test_an_edited_output_is_read_back_with_the_sources_numbers(tmp_path):
    document = page("markdown", "A [dog](d) and a [cat](c).\n\n```\ncode\n```\n")
    out, text = tmp_path / "a.md", "Eine [Katze](c), ein [Hund](d).\n\n```\ncode\n```\n"
    out.write_text(text)
    found = document.read_back(out)
    assert list(document.keys()) == ["1"]
    adopted = found.adopt(found.translations[0], 0, next(document.segments()))
    assert adopted == "Eine <g2>Katze</g2>, ein <g1>Hund</g1>."
    for old, new, is_same in [
        ("Katze", "Mieze", True),
        ("(c)", "(e)", False),
        ("code", "x", False),
    ]:
        out.write_text(text.replace(old, new))
        assert (document.read_back(out).frame == found.frame) == is_same
