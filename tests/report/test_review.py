"""The report page, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from disfl_plugin import review
from disfl_plugin.cli.options import SAMPLE

NAME = "<img src=x onerror=alert(1)> é"


@pytest.fixture
def page(tmp_path, tagger):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    review(shutil.copy(SAMPLE, tmp_path / f"{NAME}.flac"), tmp_path / "page.html", tagger)
    with sync_playwright() as playwright:
        page, problems = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url.startswith(("blob:", "data:")) or problems.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        yield page
        assert set(problems) == {(tmp_path / "page.html").as_uri()}


def column(page, number):
    return page.locator(f"#list .row span:nth-child({number})").all_text_contents()


def test_the_page_shows_events_and_reasons_and_plays_them(page):
    assert page.inner_text("h1") == f"{NAME}.flac"
    assert column(page, 3) == ["filler", "filler", "elongation"] and "sounds like a filler +" in page.inner_text(
        "#reasons"
    )
    page.locator("#list .row").nth(1).click()
    page.wait_for_function("player.currentTime > 3 && !player.paused")
    page.wait_for_function("player.paused")
    assert page.evaluate("player.currentTime") == pytest.approx(3.92 + 0.8, abs=0.3)
    page.keyboard.press("d")
    assert column(page, 5) == sorted(column(page, 5))


def test_corrections_from_the_keyboard_are_saved_and_survive_a_reload(page):
    for key in "arf":
        page.keyboard.press(key)
    box = page.locator("#detail").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 80, box["y"] + 50)
    page.mouse.up()
    page.reload()
    with page.expect_download() as download:
        page.keyboard.press("s")
    corrections = json.loads(download.value.path().read_text())["corrections"]
    assert [row["label"] for row in corrections] == ["FP", "FP", "word", "FP"] and corrections[0]["end"] < 1
    assert download.value.suggested_filename.endswith(".corrections.json")
    page.keyboard.press("u")
    assert page.inner_text("#progress") == "3 of 3 reviewed"
