"""HTML is judged by html5lib, which parses as browsers do."""

import random

import pytest
from page_checks import (
    TOKEN,
    change_every_word,
    html_outline,
    html_tree,
    page,
    scramble,
    unchanged_words,
    written,
)


def translated(text, change=change_every_word, target="deu_Latn", **options):
    return written(page("html", text, target, **options), change).decode()


@pytest.mark.parametrize("name", ["404", "contact", "test-page"])
def test_real_pages(shared, name):
    data = (shared / f"documents/html/{name}.html").read_bytes()
    in_german = data.decode().replace('lang="en"', 'lang="de"')
    assert translated(data, str) == in_german
    output = translated(data)
    assert html_outline(output.replace("Ж", "")) == html_outline(in_german)
    # Buttons labelled with their own HTML, and a user's handle.
    assert set(unchanged_words(output)) <= {
        "button",
        "type",
        "submit",
        "reset",
        "disabled",
        "cbracco",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p>A <b>big</b>\n   dog &amp; a cat<p>Next", ["A <g1>big</g1> dog & a cat", "Next"]),
        ("<li><a href=a><i class=icon></i> Home </a></li>", ["Home"]),
        ("<a href=a>Home</a> | <a href=b>About</a>", ["Home", "About"]),
        ("Run <code>ls <b>-l</b></code> at 5 m<sup>2</sup>.", ["Run <x1/> at 5 m<m2/>."]),
        ('Buy <span translate="no">Big <b>Dog</b></span> food', ["Buy <x1/> food"]),
        ('<div translate=no title=No>No <p translate="yes">Yes</p></div>', ["Yes"]),
        ('<p><a class="mention hashtag" href="/t/dog">#<span>dog</span></a><p>Yes', ["Yes"]),
        ('<ul><li class="a notranslate">No<li>Yes</ul><p translate=NO>No<p>Too', ["Yes", "Too"]),
        ('Say <i lang="fr">bon appétit</i> now', ["Say <x1/> now"]),
        ('See <img alt="a dog" src="dog"> here', ["a dog", "See <x1/> here"]),
        ("<input placeholder=Name aria-label='Your name' value=Anna>", ["Name", "Your name"]),
        ('<input type=submit value="Send"><input type=submit name=a value="Kept">', ["Send"]),
        ('<meta name="description" content="On dogs"><meta name=author content=Al>', ["On dogs"]),
        ("<title>A <b> tag</title><script>a = '<p>No</p>'</script><pre>No</pre>", ["A <b> tag"]),
        ("A <svg><title>No</title><path/></svg> dog", ["A <x1/> dog"]),
        ("<![if !IE]>Old<![endif]><![odd]><p>New</>", ["Old", "New"]),
        ('<a href="{{ a | b: ">" }}">Hi {{ name }}</a><?php if (a > b) ?>Yes', ["Hi <x1/>", "Yes"]),
        ("---\ntitle: Dogs\nlayout: page\n---\n<p>Text", ["Dogs", "Text"]),
        ("<span>Low price</span><span>In stock</span>", ["Low price", "In stock"]),
        ("<b>Foot</b><i>ball</i>", ["<g1>Foot</g1><g2>ball</g2>"]),
        ('<p>Go <i class="material-icons-round">home</i>', ["Go <x1/>"]),
        ('<meta itemprop="description" content="On dogs">', ["On dogs"]),
        ("<p>https://example.org</p><td>%Y-%m-%d</td><td>42", []),
    ],
)
def test_what_reaches_the_model(text, expected):
    assert list(page("html", text).segments()) == expected
    assert translated(text, str) == text


@pytest.mark.parametrize(
    ("text", "source", "target", "expected"),
    [
        ("<html lang=en-GB><p lang='en'>", "eng_Latn", "ces_Latn", "<html lang=cs><p lang='cs'>"),
        ('<html lang="en" >', "eng_Latn", "arb_Arab", '<html lang="ar" dir="rtl" >'),
        ('<html dir="ltr"><b dir="ltr">', "eng_Latn", "heb_Hebr", '<html dir="rtl"><b dir="ltr">'),
        ('<html dir="rtl"><p dir="rtl">', "arb_Arab", "eng_Latn", '<html dir="ltr"><p dir="ltr">'),
        ('<html lang="en"><q lang="fr">', "deu_Latn", "nob_Latn", '<html lang="nb"><q lang="fr">'),
        ('<html lang="{{ a }}">', "eng_Latn", "deu_Latn", '<html lang="{{ a }}">'),
    ],
)  # fmt: skip
def test_the_language_and_direction_become_the_targets(text, source, target, expected):
    assert translated(text, target=target, source=source) == expected


def test_a_region_is_stated_as_it_was_typed():
    document = page("html", '<html lang="en">')
    assert written(document.for_target("por_Latn", "pt_br")) == b'<html lang="pt-BR">'
    assert written(document.for_target("por_Latn", "por_Latn")) == b'<html lang="pt">'
    assert written(document.for_target("zho_Hant")) == b'<html lang="zh-Hant">'


@pytest.mark.parametrize(
    "head",
    [
        '<meta charset="{}">',
        '<meta http-equiv="Content-Type" content="text/html; charset={}">',
        '<?xml version="1.0" encoding="{}"?>',
    ],
)
def test_a_stated_code_page_is_read_and_restated(head):
    text = head + "<p>Собака</p>"
    document = page("html", text.format("koi8-r").encode("koi8-r"))
    assert written(document).decode() == text.format("utf-8")
    assert not document.notes


def test_syntax_in_a_translation_stays_text():
    text = """<title>One</title><p title=Two>Three <a href="u" title='Four'>five <b>six</b></a>
    <br><img alt="Seven"><!----> eight</p><textarea>Nine</textarea>"""
    chance, document = random.Random(0), page("html", text)
    tags = sorted(str(one.tag) for one in html_tree(text).iter())
    for _ in range(200):
        new = {segment: scramble(segment, chance) for segment in document.segments()}
        tree = html_tree(written(document, new.get).decode())
        assert sorted(str(one.tag) for one in tree.iter()) == tags
        seen = [tree.findtext(".//title"), tree.find(".//p").get("title")]
        seen += [tree.find(".//a").get("title"), tree.find(".//img").get("alt")]
        seen += ["".join(tree.find(".//p").itertext()), tree.findtext(".//textarea")]
        expected = ["".join(TOKEN.sub("", one).split()) for one in new.values()]
        assert ["".join(one.split()) for one in seen] == expected


def test_text_in_another_language_is_reported_once():
    document = page("html", '<p lang="fr">Oui<p lang="fr-CA">Non<p lang="en-US">Yes')
    assert document.notes == ["a: text marked lang='fr' is kept as it is."]


def test_open_graph_and_front_matter_state_the_target():
    text = "---\nlocale: %s\nlanguage: go\n---\n<meta property='og:locale' content='%s'>"
    assert translated(text % ("en_US", "en_US")) == text % ("de", "de")
