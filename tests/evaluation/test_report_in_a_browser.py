"""The report as a reader uses it."""

import re

import pytest
from playwright.sync_api import expect

from pivotmt import evaluate, score, write_report

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!--"
ARABIC = "NASA وكالة الفضاء الأمريكية."


@pytest.fixture
def open_report(page, tmp_path):
    def open_report():
        write_report(out=tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())

    return open_report


def search(page, query):
    """The headings of the segments that are found."""
    page.get_by_label("Search").fill(query)
    return page.locator("#list article > span:first-child").all_inner_texts()


def test_a_report_of_right_to_left_text(page, open_report, write):
    references = ["سطر أول طويل جدا", ARABIC, "سطر ثالث"]
    outputs = [write("one", [references[0], MARKUP, "سطر"]), write("copy", references)]
    score(outputs, reference=outputs[1], source="en", target="ar")
    open_report()
    assert search(page, "") == ["Line 2", "Line 3", "Line 1"]
    expect(page.locator("#list .reference").first).to_have_css("direction", "rtl")
    expect(page.locator("#list .output").first).to_have_text(MARKUP)
    assert not page.locator("img").count()
    found = [search(page, query) for query in ("ثالث", "1", "line 2")]
    assert found == [["Line 3"], ["Line 1"], ["Line 2"]]


@pytest.fixture
def uneven(tiny, write, tmp_path):
    """Evaluates two directions, one of which the pivot is left out of."""
    write("val.deu_Latn", ["Ein Mann hat 12 Hunde.", "Eine Katze."])
    write("val.ces_Latn", ["Muž má 12 psů.", "Kočka."])
    write("val.eng_Latn", ["A man has 12 dogs.", "A cat."])
    systems = {"direct": "direct", "pivot:en": "pivot:en", "w" * 90: "auto"}
    entries = [f'[[systems]]\nname = "{name}"\nstrategy = "{way}"' for name, way in systems.items()]
    settings = {"model": tiny, "precision": "fp32", "beam": 2, "pivots": "fr"}
    corpus, config = str(tmp_path / "val.{lang}"), write("systems.toml", entries)
    evaluate(corpus=corpus, config=config, directions="de:en,de:cs", **settings)


def test_the_search_is_forgiving_and_says_where_it_looks(page, open_report, uneven):
    open_report()
    assert search(page, "MUZ ma") == ["Line 1, deu→ces"]
    expect(page.locator("#count")).to_contain_text("1 of 4 segments (all 2 directions)")
    assert sorted(search(page, "lost number")) == ["Line 1, deu→ces", "Line 1, deu→eng"]
    page.get_by_label("Worst for").select_option("pivot:en")
    assert search(page, "line 2") == ["Line 2, deu→ces"]
    page.get_by_label("Direction").select_option("deu→eng")
    assert search(page, "muz") == []
    expect(page.locator("#count")).to_contain_text("0 of 2 segments (deu→eng)")


def test_a_phone_in_dark_mode(page, open_report, uneven):
    open_report()
    hints = page.get_by_text("Scroll sideways").locator("visible=true")
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    cut = "[...document.querySelectorAll('.scroll')].filter(b => b.scrollWidth > b.clientWidth)"
    assert page.evaluate(f"{cut}.length")
    expect(hints).to_have_count(page.evaluate(f"{cut}.length"))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    ink = brightness(page.locator(".chosen").first, "color")
    paper = brightness(page.locator("article").first, "backgroundColor")
    assert (ink + 0.05) / (paper + 0.05) >= 7  # WCAG's contrast for level AAA.


def brightness(element, name):
    colour = element.evaluate(f"element => getComputedStyle(element).{name}")
    red, green, blue = ((int(part) / 255) ** 2.2 for part in re.findall(r"\d+", colour))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
