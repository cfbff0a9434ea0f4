"""The page in Chromium, on a desktop and a phone. A server's fixture comes before `page`, to outlive it."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.dashboard.running import Dashboard, contents
from tests.support import cli, eventually, file_of, write

desktop_only = pytest.mark.parametrize("page", ["desktop"], indirect=True)

MARKUP = """\
---
id: "<img src=x onerror=alert(1)> 100% #?&+"
title: <script>alert(1)</script>
tags: ["<b>tag</b>"]
files: ["<i>file</i>.py"]
---
<script>alert(1)</script> <img src=x onerror=alert(1)>
<iframe src="/"></iframe> <style>*{display:none}</style>

[script](javascript:alert(1)) [cased](JaVaScRiPt:alert(1)) [data](data:text/html,x) [local](/api/graph)
![picture](https://pictures.invalid/a.png) [web](https://example.invalid/) **bold** [[nowhere]]

| wide | table |
|---|---|
| LONG | b |

LONG

```
LONG
```
""".replace("LONG", "w" * 300)


def show_list(page):
    expect(page.locator("body")).to_have_attribute("data-phase", "ready")
    if (tab := page.get_by_role("button", name="List")).is_visible():
        tab.click()


def row(page, text):
    return page.locator(".row", has_text=text)


def picture(page):
    return page.evaluate(
        "() => new Promise(requestAnimationFrame).then(() => document.querySelector('canvas').toDataURL())"
    )


def test_search_explains_and_opens_a_memory_with_its_own_url(demo, page):
    page.goto(demo.url)
    page.get_by_label("Search memories").fill("idempotency key")
    expect(page.locator(".row").first).to_contain_text(re.compile("idempotency key.*1 · strong.*Keywords1.00#1"))
    expect(page.locator(".factors").first).to_contain_text("priority ×1.04")
    page.locator(".row").first.click()
    page.reload()

    memory = page.locator("#memory")
    assert page.url.endswith("#/memory/moonmoth-api/mem_idempotency")
    expect(memory.locator(".prose strong")).to_have_text("not")
    expect(memory.locator(".prose pre")).to_contain_text("gateway.charge(")
    expect(memory.get_by_role("img", name=re.compile(r"Retention is \d+% today"))).to_be_visible()
    for text in (
        "FixesForty-one",
        "Needed byWhen a storm",
        "gateway.py",
        "Injected by a hook",
        "idempotency.md",
    ):
        expect(memory).to_contain_text(text)
    memory.get_by_role("link", name="retried three times").click()
    expect(memory.locator(".lead")).to_contain_text("superseded")
    page.go_back()
    memory.get_by_role("link", name="the whole-cents rule").click()
    expect(memory.locator(".prose")).to_have_text("Payment amounts are whole cents, never floats.")


def test_filters_and_sorting(demo, page):
    page.goto(demo.url)
    show_list(page)
    page.get_by_label("Sort by").select_option("oldest")
    expect(page.locator(".row").first).to_contain_text(re.compile("port 3000.*superseded"))
    page.get_by_label("Type", exact=True).select_option("episodic")
    expect(page.locator(".row")).to_have_count(5)
    page.get_by_label("Tag", exact=True).select_option("incident")
    expect(page.locator(".row")).to_have_count(3)
    page.get_by_label("Project", exact=True).select_option("moonmoth-app")
    expect(page.locator(".row")).to_have_text([re.compile("Release 2.3 lost")])


def test_replay_dates_and_conversations(demo, page):
    page.goto(demo.url)
    show_list(page)
    heading = page.locator("#heading")
    page.get_by_label("as it stood on").fill(f"{datetime.now(UTC) - timedelta(days=55):%Y-%m-%d}")
    expect(heading).to_contain_text("8 memories on")
    expect(row(page, "port 3000")).not_to_contain_text("superseded")
    page.get_by_label("Search memories").fill("API listens port")
    expect(page.locator(".row:has(.why)").first).to_contain_text("port 3000 in")
    page.get_by_role("button", name="Now").click()
    expect(page.locator(".row:has(.why)").first).to_contain_text("port 8787")
    page.keyboard.press("Escape")

    page.get_by_label("Time", exact=True).fill("0")
    expect(heading).to_contain_text("0 memories on")
    page.get_by_label("Time", exact=True).fill("900")
    expect(heading).to_contain_text("49 memories on")
    page.get_by_label("Replay").click()
    expect(heading).to_have_text("60 memories")
    expect(page.get_by_label("Replay")).to_have_attribute("aria-pressed", "false")

    page.get_by_label("Conversation").select_option("double-charges")
    expect(page.locator(".tallies")).to_have_text("6stored3recalled3injected")
    expect(page.locator("#rows")).to_contain_text(
        re.compile("Injected by hooks.*webhook.*Recalled “Why.*retried three.*Stored.*Forty-one")
    )


def test_keyboard_alone(demo, page):
    page.goto(demo.url)
    expect(page.locator("#heading")).to_have_text("60 memories")
    page.keyboard.press("/")
    page.keyboard.type("refund storm")
    expect(page.locator("#heading")).to_contain_text("results")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#memory")).to_be_focused()
    expect(page.locator(".row").nth(1)).to_have_attribute("aria-current", "true")
    page.keyboard.press("Escape")
    expect(page.locator(".row").nth(1)).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#heading")).to_have_text("60 memories")

    reached = set()
    for _ in range(30):
        page.keyboard.press("Tab")
        reached.add(page.evaluate("() => document.activeElement.id"))
    assert reached >= {
        "query",
        "project",
        "tag",
        "type",
        "theme",
        "sort",
        "play",
        "date",
        "slider",
        "conversation",
    }
    page.locator("#slider").press("ArrowLeft")
    expect(page.locator("#heading")).to_contain_text("56 memories on")


def test_theme_follows_the_system_until_it_is_chosen(demo, page):
    def is_dark():
        return page.evaluate("""() => [
            getComputedStyle(document.body).colorScheme === "dark",
            document.querySelector("canvas").getContext("2d").getImageData(0, 0, 1, 1).data[0] < 50,
        ]""")

    page.emulate_media(color_scheme="light")
    page.goto(demo.url)
    eventually(lambda: is_dark() == [False, False])
    page.emulate_media(color_scheme="dark")
    eventually(lambda: is_dark() == [True, True])
    page.get_by_label("light and dark").click()
    page.reload()
    eventually(lambda: is_dark() == [False, False])


def test_the_map_pans_zooms_and_opens_a_memory(vault, ui, page):
    vault.remember("The only note.", priority=3)
    page.goto(ui.url)
    expect(page.locator("#heading")).to_have_text("1 memory")
    canvas = page.locator("canvas")
    box, fitted = canvas.bounding_box(), picture(page)
    x, y = box["x"] + 30, box["y"] + 80

    def drag():
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 40, y + 30, steps=2)
        page.mouse.up()

    for move in (
        drag,
        lambda: page.mouse.wheel(0, -200),
        lambda: canvas.press("ArrowLeft"),
        lambda: canvas.press("-"),
    ):
        move()
        eventually(lambda: picture(page) != fitted)
        page.get_by_label("Fit to view").dispatch_event("click")
        eventually(lambda: picture(page) == fitted)

    canvas.click(position={"x": box["width"] / 2 + 32, "y": box["height"] / 2})
    expect(page.locator("#memory .prose")).to_have_text("The only note.")


def test_an_empty_vault_comes_to_life(vault, ui, page):
    page.goto(ui.url)
    expect(page.locator("#empty")).to_contain_text("recall-vault install-skills")
    expect(page.locator("#live")).to_have_text("Live")
    assert not vault.layout.root.exists()

    note_id = vault.remember("The kettle is blue.")["id"]
    show_list(page)
    expect(page.locator("#conversation option")).to_have_count(2)
    cli("remember", "The van is red.", "--project", "garage")
    expect(row(page, "The van is red.")).to_be_visible()
    expect(page.locator("#project option")).to_have_text(["All projects", "garage", "shop"])
    expect(page.locator("#conversation option")).to_have_count(3)

    row(page, "kettle").click()
    expect(page.locator("#memory .prose")).to_have_text("The kettle is blue.")
    file = file_of(vault, note_id)
    file.write_bytes(file.read_bytes().replace(b"is blue", b"is green"))
    expect(page.locator("#memory .prose")).to_have_text("The kettle is green.")
    page.get_by_label("Close").click()
    expect(row(page, "is green")).to_be_visible()
    file.unlink()
    expect(page.locator(".row")).to_have_count(1)


def test_a_note_full_of_markup_stays_text_and_looking_writes_nothing(vault, ui, page):
    write(vault, "semantic/markup.md", MARKUP)
    vault.recall("<b>script</b>")
    before, requested = contents(vault.layout.root), []
    page.on("request", lambda request: requested.append(request.url))
    page.on("dialog", lambda dialog: page.errors.append("a script ran"))
    page.goto(ui.url)
    show_list(page)
    page.get_by_label("Conversation").select_option(index=1)
    expect(page.locator(".summary h3")).to_have_text("<b>script</b>")
    page.get_by_label("Search memories").fill("script")
    page.locator(".row:has(.why)").click()

    memory = page.locator("#memory")
    for text in ("<script>alert(1)</script> <img src=x", "#<b>tag</b>", "<i>file</i>.py", "[[nowhere]]"):
        expect(memory).to_contain_text(text)
    expect(memory.locator("strong")).to_have_text("bold")
    expect(page.locator(":is(#memory, #rows) :is(script, img, iframe, style)")).to_have_count(0)
    targets = memory.locator("a").evaluate_all("(links) => links.map((link) => link.href)")
    assert targets == ["https://pictures.invalid/a.png", "https://example.invalid/"]
    assert all(url.startswith(f"http://127.0.0.1:{ui.port}/") for url in requested)
    assert contents(vault.layout.root) == before


@desktop_only
def test_a_large_vault_lists_more_on_scrolling_and_still_pans(vault, ui, page):
    for number in range(700):
        write(vault, f"semantic/n{number}.md", f"Note {number} is about {('tea', 'rope', 'maps')[number % 3]}.")
    page.goto(ui.url)
    expect(page.locator("#heading")).to_have_text("700 memories")
    at_first, fitted = page.locator(".row").count(), picture(page)
    page.locator(".row").last.scroll_into_view_if_needed()
    eventually(lambda: at_first < page.locator(".row").count() < 700)
    page.locator("canvas").press("ArrowLeft")
    eventually(lambda: picture(page) != fitted)
    page.locator("canvas").press("0")
    eventually(lambda: picture(page) == fitted)


@desktop_only
def test_the_page_says_when_it_cannot_read_the_vault(page):
    with Dashboard("ui") as dashboard:
        page.goto(dashboard.url + "old")
        expect(page.get_by_text("This address needs its token")).to_be_visible()
        page.goto(dashboard.url)
        expect(page.locator("#live")).to_have_text("Live")
    expect(page.get_by_role("alert")).to_contain_text("The dashboard has stopped")
    page.goto("about:blank")
    page.errors[:] = [error for error in page.errors if not error.startswith("Failed to load resource")]
