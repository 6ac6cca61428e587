"""A run's page in the UI that `serve` announces. It stays open, and is never reloaded."""

import re

import processes
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.fixture
def form(page, prefect_server):
    """The form of a custom run, reached with the password as a user would."""
    page.goto(prefect_server.ui)
    page.locator("input[type=password]").fill(prefect_server.login)
    page.get_by_role("button", name="Login").click()
    page.get_by_role("link", name="Deployments", exact=True).click()
    address = page.url.rstrip("/").partition("?")[0]
    page.goto(f"{address}/deployment/{prefect_server.deployment('by-hand')['id']}/run")
    return page


def replace_settings(page, text):
    """The box is a code editor, which can drop the selection that Playwright's `fill` makes."""
    box = page.locator("form .cm-content")
    box.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)
    expect(box).to_have_text(text)


def submit(page):
    with page.expect_response("**/create_flow_run") as answer:
        page.get_by_role("button", name="Submit").click()
    assert answer.value.ok, answer.value.text()
    page.get_by_role("button", name="View run").click()
    page.wait_for_url("**/runs/flow-run/**")
    return answer.value.json()


def percentages(element):
    return [int(figure) for figure in re.findall(r"(\d+)%", " ".join(element.all_inner_texts()))]


def test_progress_rises_in_the_log_and_on_its_card(form, prefect_server):
    page, server = form, prefect_server
    (server.folder / "many.txt").write_text("".join(f"Zeile {n}.\n" for n in range(50_000)))
    page.get_by_label("Run Name").fill("monday-batch")
    page.get_by_label("input", exact=True).fill("many.txt")
    page.get_by_label("out", exact=True).fill("many.fr.txt")
    run = submit(page)
    try:
        log = page.get_by_role("log")
        processes.wait_for(lambda: len(set(percentages(log))) > 1, patience=120, pause=0.5)
        expect(log).to_contain_text("generate deu→fra")
        page.get_by_role("tab", name="Artifacts").click()
        card = page.get_by_text(re.compile(r"^\d+%, about"))
        [first] = processes.wait_for(lambda: percentages(card), patience=60)
        processes.wait_for(lambda: percentages(card) > [first], patience=60, pause=0.5)
    finally:
        server.api.post(f"/flow_runs/{run['id']}/set_state", json={"state": {"type": "CANCELLING"}})
    expect(page.get_by_text(re.compile(r"^Cancelled at \d+%"))).to_be_visible()
    assert server.ended(run)["name"] == "monday-batch"


def test_a_failures_cause_appears(form, prefect_server):
    page = form
    replace_settings(page, '{"beam": 2}')
    page.get_by_label("input", exact=True).fill("missing\n")
    run = submit(page)
    cause = f"There is no file or folder {prefect_server.folder / 'missing'}."
    expect(page.get_by_role("log")).to_contain_text(cause)
    assert prefect_server.ended(run)["parameters"]["settings"] == {"beam": 2}
