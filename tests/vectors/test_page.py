"""The HTML page, in Chromium, with real keys and clicks."""

import os
import shutil

import numpy as np
import pytest

import jaxvec

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("JAXVEC_NEEDS_BROWSER"), reason="There is no Chromium."
)

HOSTILE = "<img src=x onerror=alert(1)>"
RNG = np.random.default_rng(0)
FILLERS = ["".join(RNG.choice(list("bdfghjkmnprsvw"), 6)) for _ in range(397)]
WORDS = ["located", "physics", HOSTILE, *FILLERS, "cat"]  # The last is not on the map.
MATRIX = np.float32(RNG.normal(size=(len(WORDS), 4)))
MATRIX[-1] = MATRIX[1] + 0.001
VECTORS = jaxvec.Vectors(WORDS, MATRIX)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def opened(browser, tmp_path):
    jaxvec.plot(VECTORS, tmp_path / "map.html", top=400)
    faults = []

    def open_page(width=1100, height=700, **options):
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.goto((tmp_path / "map.html").as_uri())
        page.get_by_text("Search for a word, or click").wait_for()
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not faults


def labels(page):
    """Each label that is drawn, with the middle of its text."""
    script = """texts => texts.map(text => {
        const box = text.getBoundingClientRect();
        return [text.textContent, [box.x + box.width / 2, box.y + box.height / 2]];
    })"""
    return dict(page.eval_on_selector_all("#map .textpoint text", script))


def heading(page):
    return page.text_content("#heading")


def typed(page, text):
    page.focus("#search")
    page.keyboard.press("Control+a")
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    return heading(page)


def test_the_keyboard_alone_finds_a_word_and_its_neighbours(opened):
    page = opened()
    page.keyboard.press("Tab")
    page.keyboard.type("Physics")
    assert page.input_value("#search") == "Physics"
    page.keyboard.press("Enter")
    assert heading(page) == "Nearest to physics"
    expected = [word for word, _ in VECTORS.most_similar("physics")]
    listed = page.locator("#list button span:first-child").all_text_contents()
    assert listed == ["cat (off map)", *expected[1:]]

    area, (u, v) = page.locator(".nsewdrag").bounding_box(), labels(page)["physics"]
    assert (
        abs(u - area["x"] - area["width"] / 2) < 3 and abs(v - area["y"] - area["height"] / 2) < 30
    )
    assert page.locator("#map .textpoint [style*=bold]").all_text_contents() == ["physics"]

    for key in "ArrowDown", "Enter":
        page.keyboard.press(key)
    assert "“cat” has a vector, but is not among the 400 words" in page.text_content("#note")
    for key in "ArrowDown", "Enter":
        page.keyboard.press(key)
    assert heading(page) == f"Nearest to {expected[1]}"
    page.focus("#map")
    before = labels(page)[expected[1]][0]
    page.keyboard.press("ArrowRight")
    assert labels(page)[expected[1]][0] == pytest.approx(before - area["width"] / 5, abs=3)


def test_a_word_that_is_not_on_the_map_gets_the_reason(opened):
    page = opened()
    assert typed(page, "cat").startswith("“cat” has a vector")
    assert page.locator("#list button").all_text_contents() == ["located"]
    assert typed(page, "phsyics") == "“phsyics” is not a word of these vectors."
    page.keyboard.press("Enter")
    assert heading(page) == "Nearest to physics"
    assert typed(page, HOSTILE) == f"Nearest to {HOSTILE}" and HOSTILE in labels(page)


def test_a_click_picks_its_label_and_a_double_click_only_shows_all(opened):
    page = opened()
    start = labels(page)
    for step in range(20):
        word, middle = sorted(labels(page).items())[5 * step]
        page.mouse.click(*middle)
        assert heading(page) == f"Nearest to {word}"
    assert typed(page, "physics") == "Nearest to physics"
    page.mouse.dblclick(*next(at for word, at in labels(page).items() if word != "physics"))
    assert heading(page) == "Nearest to physics"
    now = labels(page)
    shared = start.keys() & now.keys() - {"physics"}
    assert len(shared) > 50 and all(
        now[word] == pytest.approx(start[word], abs=1) for word in shared
    )

    page.mouse.move(*(middle := now[min(shared)]))
    page.mouse.down()
    page.mouse.move(middle[0] + 40, middle[1], steps=4)
    page.mouse.up()
    assert heading(page) == "Nearest to physics"  # A drag is no click.


def test_a_phone_has_a_wide_map_that_nothing_covers(opened):
    page = opened(390, 800, has_touch=True, is_mobile=True)
    area, tools = page.locator(".nsewdrag").bounding_box(), page.locator("nav").bounding_box()
    assert area["width"] > 300 and area["height"] > 300 and area["y"] + area["height"] <= 800
    assert tools["y"] + tools["height"] <= area["y"] and not page.locator(".modebar-btn").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    word, middle = sorted(labels(page).items())[3]
    page.touchscreen.tap(*middle)
    assert heading(page) == f"Nearest to {word}"
    before = labels(page)
    page.get_by_label("Zoom in").tap()
    assert labels(page) != before
