"""Both pages as people use them, in Chromium, against a real server."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import pivotmt
from pivotmt.core.records import Candidate, SentenceResult
from pivotmt.memory.file import read_memory

CONFIG = """memory = "memory.csv"
[[files]]
source = "en.arb"
from = "en"
to = ["de", "ar"]
out = "{lang}.arb"
"""
MARKUP = '<img src="x" onerror="document.title = 1">'
MESSAGES = {
    "loop": "Go again and again",
    "save": "Save {name}",
    "@save": {"description": f"On a button {MARKUP}"},
    "story": "The cat sleeps. The dog <b>runs</b>.",
}


@pytest.fixture
def server(tmp_path, monkeypatch, stand_in, serve):
    """Its model also has a candidate that went through French."""
    plain = stand_in._result

    def with_paths(text, language):
        made = plain(text, language)
        own = Candidate("direct", made.translation, None, -1.0, made.flags)
        other = Candidate("fra_Latn", f"Other {text}", f"French {text}", -2.0)
        return SentenceResult(text, made.translation, "direct", made.flags, [own, other])

    monkeypatch.setattr(stand_in, "_result", with_paths)
    monkeypatch.chdir(tmp_path)
    Path("pivotmt.toml").write_text(CONFIG)
    return serve()


@pytest.fixture
def review(server, page):
    Path("en.arb").write_text(json.dumps(MESSAGES))
    pivotmt.sync(tracking=False)
    return open_review(page, server)


def open_review(page, server):
    page.goto(f"{server.url}/review#key={server.key}")
    expect(page.locator(".segment")).to_have_count(6)
    return page


def current(page):
    return page.locator(".segment.current")


def remembered():
    return {one.source: one.translation for one in read_memory(Path("memory.csv"), print)}


def test_a_whole_review_from_the_keyboard_reaches_the_file(review):
    press, editor = review.keyboard.press, review.get_by_label("Translation", exact=True)
    review.get_by_label("Language").select_option(label="German")
    expect(review.locator(".segment")).to_have_count(3)
    review.locator(".segment").first.focus()
    expect(current(review)).to_contain_text("Words are repeated here")
    press("a")
    expect(current(review)).to_contain_text(f"On a button {MARKUP}")
    expect(current(review)).to_contain_text("French Save {name}")
    assert remembered() == {"Go again and again": "Go Ωdea again and again"}
    press("u")
    expect(review.get_by_role("status")).to_contain_text("Undone")
    assert not remembered()

    press("ArrowDown")
    press("e")
    editor.fill("Sichern")
    press("Enter")
    expect(review.get_by_role("alert")).to_contain_text("It lacks {name}.")
    review.keyboard.type(" als {name}")
    press("Enter")
    expect(current(review)).to_contain_text("The dog <b>runs</b>.")
    press("Escape")
    press("4")
    expect(editor).to_have_value("Ωdea The cat sleeps. Other The dog <b>runs</b>.")
    press("Enter")
    expect(review.locator("#progress")).to_contain_text("2 of 3")
    review.reload()
    expect(review.locator(".segment")).to_have_count(1)

    pivotmt.sync(tracking=False)
    written = json.loads(Path("de.arb").read_text())
    assert written["save"] == "Sichern als {name}"
    assert written["story"] == "Ωdea The cat sleeps. Other The dog <b>runs</b>."
    assert not review.locator("img").count()


def test_bulk_approval_and_a_second_reviewer_who_keeps_what_they_typed(review, server):
    second = open_review(review.context.new_page(), server)
    second.get_by_label("Translation", exact=True).fill("Mine")
    review.get_by_label("Warning").select_option(label="Repeats itself")
    expect(review.locator(".segment")).to_have_count(2)
    review.get_by_label("Select all shown").check()
    review.get_by_role("button", name="Approve 2 selected").click()
    expect(review.get_by_role("status")).to_contain_text("Saved 2 texts in memory.csv")

    second.get_by_role("searchbox").fill("again")
    expect(second.locator("#empty")).to_contain_text("No text matches")
    second.get_by_label("Show").first.select_option("all")
    second.locator(".segment", has_text="Mine").click()
    second.get_by_role("button", name="Save correction").click()
    expect(second.get_by_role("alert")).to_contain_text("Go Ωdea again and again")
    assert "Mine" not in Path("memory.csv").read_text()
    second.get_by_role("button", name="Save correction").click()
    expect(second.get_by_role("status")).to_contain_text("Saved 1 text")
    assert "Mine" in Path("memory.csv").read_text()


def test_a_phone_in_the_dark_right_to_left_with_a_lost_connection_and_a_new_key(review, server):
    review.set_viewport_size({"width": 360, "height": 740})
    review.emulate_media(color_scheme="dark")
    expect(review.locator("body")).to_have_css("background-color", "rgb(17, 20, 24)")
    review.locator(".segment", has_text="Arabic").first.click()
    editor = review.get_by_label("Translation", exact=True)
    expect(editor).to_have_css("direction", "rtl")
    assert review.locator("html").evaluate("html => html.scrollWidth") == 360
    editor.fill("مرة بعد مرة")

    review.route("**/api/**", lambda route: route.abort(), times=1)
    review.get_by_role("button", name="Save correction").click()
    expect(review.get_by_role("status")).to_contain_text("Not saved. pivotmt does not answer")
    server.service.key = "another"
    review.get_by_role("button", name="Save correction").click()
    review.get_by_label("Key", exact=True).fill("another")
    review.keyboard.press("Enter")
    expect(review.get_by_role("status")).to_contain_text("Saved 1 text")
    assert remembered() == {"Go again and again": "مرة بعد مرة"}


def test_a_text_and_a_file_are_translated_with_their_flags_and_paths(server, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.address)
    page.get_by_label("From").select_option("en")
    page.get_by_label("Into").select_option("de")
    page.get_by_label("Text to translate").fill(f"Go again and again {MARKUP}")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#translation")).to_have_text(f"Go Ωdea again and again {MARKUP}")
    expect(page.locator("#flags")).to_contain_text("Repeats itself")
    page.get_by_role("button", name="Show the paths").click()
    for words in ("French Go again", "through French", "had the best score"):
        expect(page.locator("#paths")).to_contain_text(words)

    dropped = page.evaluate_handle("""() => {
        const transfer = new DataTransfer();
        transfer.items.add(new File(['{"cat": "The cat"}'], "app.json"));
        return transfer;
    }""")
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert json.loads(download.value.path().read_text()) == {"cat": "Ωdea The cat"}
    page.locator("#file").set_input_files({"name": "a.exe", "mimeType": "", "buffer": b"MZ"})
    expect(page.locator("#status")).to_contain_text("no format that can be translated")
    assert not page.locator("img").count() and server.key not in page.url
    assert all(url.startswith(server.url) for url in requested)


def test_the_data_needs_the_key(server):
    routes = ["GET review", "GET review/x", "POST review/x", "POST review/x/undo", "POST explain"]
    for method, path in map(str.split, routes):
        reply = server.client.request(method, f"/api/{path}", headers={"Authorization": ""})
        assert reply.status_code == 403
