"""A real Chromium, driven by Playwright, for the tests of pages."""

import shutil

import pytest

# No name resolves, so a page cannot reach anything but this machine.
ONLY_LOOPBACK = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    """One for each test file: while Playwright runs, this thread cannot call `asyncio.run`."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = [*ONLY_LOOPBACK, "--disable-quic", "--disable-gpu"]
        with playwright.chromium.launch(executable_path=program, args=flags) as chromium:
            yield chromium


@pytest.fixture
def page(browser):
    """A Playwright page with nothing stored. An error in one of its scripts fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors
