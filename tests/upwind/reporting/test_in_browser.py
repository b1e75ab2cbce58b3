"""The page in headless Chromium."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from upwind import Event, Gas, Pose, load_config, report, simulate

QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1000,1400"
)
HOSTILE = "</script><script>window.hit=1</script><img src=x onerror=window.hit=1>\"'&amp;{{7*7}}<!--"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options.binary_location = binary
    for flag in QUIET.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        chromium.get("about:blank")
        yield chromium


@pytest.fixture
def show(browser, tmp_path):
    """Opens a log's report, and gives a finder by CSS. The page must log nothing and fetch nothing."""
    pages = set()

    def opened(log):
        pages.add(address := report(log, out=tmp_path).page.as_uri())
        browser.get(address)
        return lambda selector: browser.find_element("css selector", selector)

    browser.get_log("performance")
    yield opened
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert {address for address in asked if not address.startswith("data:")} == pages


def drawn(find):
    layers = {
        "#path": "d",
        "#belief": "href",
        "#robot": "x",
        ".detections + .detections": "d",
        ".cursor": "d",
    }
    return [find(selector).get_dom_attribute(name) or "" for selector, name in layers.items()]


def test_the_slider_goes_back_in_time_and_returns_to_the_finding(found, show):
    find = show(found.log)
    at_end = drawn(find)
    assert find("#says").text.endswith(f"source within {found.estimate.radius95:.2f} m")
    find("#slider").send_keys(Keys.HOME)
    assert (find("#time").text, find("#says").text) == ("0.0 s", "Warming up · 0 % ruled out")
    assert find("#place").get_dom_attribute("visibility") == "hidden"
    at_start = drawn(find)
    find("#slider").click()  # in its middle
    assert float(find("#time").text.removesuffix(" s")) == pytest.approx(found.time_s / 2, abs=1.5)
    assert len(at_start[0]) < len(drawn(find)[0]) < len(at_end[0])
    assert all(midway != late for midway, late in zip(drawn(find), at_end, strict=True))
    find("#slider").send_keys(Keys.END)
    assert drawn(find) == at_end


def test_play_a_click_on_a_trace_and_printing_move_the_slider(found, show, browser):
    find = show(found.log)

    def position():
        return int(find("#slider").get_property("value"))

    find("#play").click()
    WebDriverWait(browser, 20, 0.05).until(lambda _: 5 < position() < 1000)
    assert find("#play").text == "Pause"
    ActionChains(browser, duration=0).click(find(".chart .plot")).perform()
    assert (position(), find("#play").text) == (pytest.approx(500, abs=5), "Play")
    browser.print_page()
    assert position() == 1000


def test_the_circle_on_screen_has_the_findings_place_and_size(found, show, browser):
    find = show(found.log)
    arena, circle = (
        browser.execute_script("return arguments[0].getBoundingClientRect().toJSON()", find(selector))
        for selector in (".ground", "use.radius[href]")
    )
    metres = 20 / arena["width"]
    x = (circle["left"] + circle["width"] / 2 - arena["left"]) * metres
    y = (arena["bottom"] - circle["top"] - circle["height"] / 2) * metres
    for side in ("width", "height"):
        assert (x, y, circle[side] / 2 * metres) == pytest.approx(found.estimate, abs=0.04)


def test_it_is_whole_without_scripts_and_fits_a_phone(found, show, browser):
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
    with_scripts = drawn(show(found.log))
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        find = show(found.log)
        assert find("h1").text == "A gas source was found"
        assert not find("#player").is_displayed()
        assert with_scripts[0].startswith(drawn(find)[0])
        assert drawn(find)[1:] == with_scripts[1:]
        assert find("html").get_property("scrollWidth") == 360
    finally:
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_text_from_a_log_stays_text(make_config, record, show, browser):
    config = make_config(sensors={HOSTILE: {"measures": "gas"}})
    ticks = [(t / 10, [Pose(t / 10, 1, 1, 0), Gas(t / 10, HOSTILE, t % 3)]) for t in range(30)]
    ticks[20][1].append(Event(2.0, "fault", HOSTILE, "\u202e\x1b" + HOSTILE))
    log = record(config, ticks, status="holding", reason=HOSTILE)
    find = show(log.rename(log.with_name("<img src=x>.mcap")))
    find("#slider").send_keys(Keys.HOME)
    for selector in (".meaning", ".chart figcaption", ".pair figcaption", "#incidents", "#timing"):
        assert HOSTILE in find(selector).text
    assert r"\u202e\x1b" in find("#incidents").text
    assert "<img src=x>.mcap" in find("footer").text
    assert browser.execute_script("return [window.hit, document.images.length]") == [None, 0]


def test_the_slider_works_without_belief_wind_or_pose(make_config, record, show, tmp_path):
    homing = simulate(load_config("homing", ["time_limit_s=5"]), 0, tmp_path).log
    for log in (homing, record(make_config(), [(0.0, [])])):
        find = show(log)
        find("#slider").send_keys(Keys.HOME)
        assert find("#time").text == "0.0 s"
