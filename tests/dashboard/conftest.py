import os
import shutil

import pytest

from tests.dashboard.running import Dashboard

SIZES = {"desktop": {"width": 1440, "height": 900}, "phone": {"width": 375, "height": 667}}


def _apart(folder):
    """For processes that outlive one test and its home."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    homes = ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
    return kept | dict.fromkeys(homes, str(folder)) | {"RECALL_VAULT_EMBEDDINGS": "none"}


@pytest.fixture
def ui():
    """On the default vault of the test's home."""
    with Dashboard("ui") as dashboard:
        yield dashboard


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Dashboard("demo", env=_apart(tmp_path_factory.mktemp("demo"))) as dashboard:
        yield dashboard


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from playwright.sync_api import expect, sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        stop = pytest.fail if os.environ.get("RECALL_VAULT_REQUIRE_ALL") else pytest.skip
        stop("the dashboard's browser tests need chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, env=_apart(tmp_path_factory.mktemp("browser")))


@pytest.fixture(params=SIZES)
def page(request, browser):
    """Every test with a page also checks for console errors and sideways scrolling."""
    context = browser.new_context(
        viewport=SIZES[request.param], has_touch=request.param == "phone", locale="en-US", timezone_id="UTC"
    )
    page = context.new_page()
    page.errors = []
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(error.stack))
    yield page
    errors, too_wide = list(page.errors), page.evaluate(_TOO_WIDE)
    context.close()
    assert errors == []
    assert too_wide == []


_TOO_WIDE = """() => [...document.querySelectorAll("html, header, footer, #rows, #memory, .blank")]
    .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.id || each.tagName)"""
