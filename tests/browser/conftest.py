import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import need

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("SHERIFF_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    need(chromium, "Chromium on PATH or in SHERIFF_TEST_CHROMIUM")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop on this thread.
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visitor(browser):
    """A page that is not signed in. Any error in its console fails the test."""
    context = browser.new_context(viewport={"width": 1366, "height": 850})
    page, errors = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    context.close()
    assert errors == []


@pytest.fixture
def page(visitor, transactional_db, live_server, signed_in):
    """Signed in as a sheriff. `page.visit("graph/")` opens a page of the project."""
    cookie = signed_in.cookies["sessionid"]
    visitor.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
    visitor.visit = lambda path="": visitor.goto(f"{live_server.url}/p/web/{path}")
    yield visitor
    visitor.goto("about:blank")  # No request may still be running when the database is emptied.
