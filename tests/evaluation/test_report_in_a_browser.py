"""The report as a reader uses it."""

import pytest
from playwright.sync_api import expect

from pivotmt import score, write_report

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
