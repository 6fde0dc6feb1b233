"""The page in real headless Chromium. Set OCULET_SCREENSHOTS to a folder to keep pictures of each step."""

import base64
import json
import math
import os
import re
import shutil
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from oculet import Calibration, LiveTracker, OculetError, Recording, Screen
from oculet.streams.events import Target

PATIENCE_MS = 240_000
# A window on the second of two monitors: 1920x1080 at 150%, with the page zoomed to 110%.
ZOOM, MONITOR_SCALE = 1.1, 1.5
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    f"--screen-info={{1024x768}}{{1920x1080 devicePixelRatio={MONITOR_SCALE}}}",
    "--window-position=1100,20",
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    profile = tmp_path_factory.mktemp("profile")
    (profile / "Default").mkdir()
    zoom = {"partition": {"default_zoom_level": {"x": math.log(ZOOM, 1.2)}}}
    (profile / "Default/Preferences").write_text(json.dumps(zoom))
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            profile, executable_path=chromium, args=FLAGS, no_viewport=True
        )
        context.set_default_timeout(PATIENCE_MS)
        yield context
        context.close()


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
    page.on("request", lambda request: re.match(r"(blob:)?http://127.0.0.1:", request.url) or problems.append(request))
    # A browser that is being driven keeps full screen within its window, so the window must fill the monitor.
    devtools = browser.new_cdp_session(page)
    window = devtools.send("Browser.getWindowForTarget")["windowId"]
    devtools.send("Browser.setWindowBounds", {"windowId": window, "bounds": {"windowState": "fullscreen"}})
    yield page
    page.close()
    assert not problems


@pytest.fixture
def tracker(cleanup):
    return cleanup.enter_context(LiveTracker("simulated", fps=15))


def snap(page, name):
    if folder := os.environ.get("OCULET_SCREENSHOTS"):
        # Playwright's own screenshots are cropped under zoom.
        picture = page.context.new_cdp_session(page).send("Page.captureScreenshot")["data"]
        Path(folder, f"{name}.png").write_bytes(base64.b64decode(picture))


def centre_px(page, selector):
    """Where an element really is, in the monitor's pixels."""
    script = "e => { const b = e.getBoundingClientRect(); return [b.x + b.width / 2, b.y + b.height / 2] }"
    return [css_px * ZOOM * MONITOR_SCALE for css_px in page.locator(selector).evaluate(script)]


def note_targets(tracker):
    """Each target, with how long before its arrival the page says that it appeared."""
    shown = []

    def note(event):
        if isinstance(event, Target) and math.isfinite(event.x_px):
            shown.append((event, tracker.now_s() - event.time_s))

    tracker.subscribe(note)
    return shown


def open_page(page, server):
    page.goto(server.page_url)
    expect(page.locator("#hint")).to_have_text("Tracking well")


def outcome(page, selector):
    """Wait for an element, but fail at once on an error message."""
    page.locator(f"{selector}:visible, #toast.bad:visible").first.wait_for()
    assert page.locator(selector).is_visible(), page.inner_text("#toast")


def test_from_set_up_to_download_by_keyboard(page, tracker, serve, tmp_path, face, until):
    shown = note_targets(tracker)
    cv2.imwrite(str(tmp_path / "scene.png"), face[..., ::-1])
    page.on("filechooser", lambda chooser: chooser.set_files(tmp_path / "scene.png"))
    open_page(page, serve(tracker))
    snap(page, "set-up")
    page.keyboard.press("c")
    expect(page.locator("#toast")).to_contain_text("diagonal")
    expect(page.locator("#diagonal")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.locator("#bank-card").wait_for()
    page.keyboard.press("ArrowRight")
    card_px = page.locator("#bank-card").evaluate("e => e.getBoundingClientRect().width") * ZOOM * MONITOR_SCALE
    snap(page, "card")
    page.keyboard.press("Enter")
    expect(page.locator("#stage")).to_be_hidden()
    page.evaluate("document.getElementById('toast').hidePopover()")

    page.keyboard.press("c")
    until(lambda: len(shown) >= 3)
    drawn_px = centre_px(page, "#target")
    outcome(page, "#result-form")
    snap(page, "result")
    points_px = [(target.x_px, target.y_px) for target, _ in shown]
    assert len(set(points_px)) == 9 + 6
    assert min(math.dist(drawn_px, point_px) for point_px in points_px[2:]) < 1.5
    assert -0.02 < min(late_s for _, late_s in shown) < 0.1
    assert float(page.inner_text("#accuracy").rstrip("°")) < 3
    assert tracker.calibration is None

    page.keyboard.type("Ada 1")
    page.keyboard.press("Enter")
    outcome(page, "#gaze-bar")
    screen = Calibration.load(tmp_path / "out/calibrations/Ada 1.json").screen
    assert (screen.width_px, screen.height_px) == (1920, 1080)
    assert screen.width_mm == pytest.approx(1920 * 85.6 / card_px, rel=0.01)

    page.keyboard.press("p")
    expect(page.locator("#no-picture")).to_be_hidden()
    page.keyboard.press("r")
    expect(page.locator("#stage-marker")).to_be_enabled()
    tracker.show_target(600, 400)
    until(lambda: math.dist(centre_px(page, "#dot"), (600, 400)) < 150)
    until(lambda: page.evaluate("heatmap.getContext('2d').getImageData(60, 40, 1, 1).data[3]") > 100)
    page.keyboard.press("m")
    snap(page, "gaze")
    page.keyboard.press("Escape")
    page.fill("#marker", "<img src=x onerror=alert(1)>")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_have_text("Marked: <img src=x onerror=alert(1)>")
    page.press("#record", "Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").press("Enter")
    snap(page, "recorded")
    with zipfile.ZipFile(download.value.path()) as archive:
        archive.extractall(tmp_path / "download")
    recording = Recording.load(next((tmp_path / "download").glob("*.csv")))
    assert [marker["label"] for marker in recording.metadata["markers"]] == [
        "picture scene.png at 240,0,1440,1080",
        "marker 2",
        "<img src=x onerror=alert(1)>",
    ]
    assert recording.metadata["calibration"]["quality"]["kind"] == "validation"
    assert not list(tmp_path.rglob("*.mkv"))

    tracker.calibration = None
    page.reload()
    page.press("#load", "Enter")
    expect(page.locator("#calibration-summary")).to_contain_text("Ada 1")
    loaded = tracker.calibration
    page.keyboard.press("e")
    expect(page.locator("#toast")).to_have_text("Re-centred")
    assert tracker.calibration.mapping != loaded.mapping


def test_geometric_on_a_moving_target_then_redo_and_give_up(page, tracker, serve):
    shown = note_targets(tracker)
    open_page(page, serve(tracker))
    page.fill("#diagonal", "15,6")
    page.get_by_text("Moving", exact=True).click()
    page.get_by_text("More", exact=True).click()
    page.select_option("#method", "geometric")
    page.fill("#distance", "55")
    page.click("#calibrate")
    expect(page.locator("#instruction")).to_contain_text("straight in front")
    # The simulated participant's eyes are level with a point 15% of the way down.
    for _ in range(35):
        page.keyboard.press("ArrowUp")
    snap(page, "straight-ahead")
    page.keyboard.press("Enter")
    outcome(page, "#result-form")
    assert [target[1:3] for target, _ in shown if target.perpendicular] == [pytest.approx((960, 162))]
    assert len(shown) > 40
    assert float(page.inner_text("#accuracy").rstrip("°")) < 5
    page.click("#redo")
    expect(page.locator("#instruction")).to_contain_text("straight in front")
    page.keyboard.press("Escape")
    expect(page.locator("#stage")).to_be_hidden()
    assert tracker.calibration is None


def test_troubles_are_explained(page, hand_fed, serve, blank):
    source = hand_fed(calibration=Calibration.uncalibrated(Screen(2560, 1440, 597, 336)))
    server = serve(source.tracker)
    page.goto(server.page_url)
    expect(page.locator("#trouble")).to_contain_text("stopped sending pictures")
    while not (page.is_visible("#hint") and page.inner_text("#hint").startswith("No face in view")):
        source.send(blank)
        page.wait_for_timeout(100)
    source.pictures.put(OculetError("camera 0 was unplugged"))
    expect(page.locator("#trouble")).to_contain_text("Camera 0 was unplugged.")
    snap(page, "unplugged")

    calibration = source.tracker.calibration
    page.select_option("#source", "simulated")
    expect(page.locator("#hint")).to_have_text("Tracking well")
    assert source.tracker.calibration is None
    source.tracker.calibration = calibration
    page.click("#show-gaze")
    expect(page.locator("#toast")).to_contain_text("for a screen of 2560 \N{MULTIPLICATION SIGN} 1440")

    page.goto(server.page_url + "wrong")
    expect(page.locator("#trouble")).to_contain_text("Not connected")


def test_the_page_draws_another_programs_targets(page, tracker, serve, until):
    open_page(page, serve(tracker, opengaze_port=0))
    page.get_by_text("More", exact=True).click()
    page.click("#follow")
    expect(page.locator("#instruction")).to_contain_text("Waiting")
    tracker.show_target(300, 900)
    expect(page.locator("#target")).to_be_visible()
    assert centre_px(page, "#target") == pytest.approx([300, 900], abs=1.5)


def test_pupil_trace_and_region(page, cleanup, serve, until):
    tracker = cleanup.enter_context(LiveTracker("simulated", pupil=True))
    open_page(page, serve(tracker))
    box = page.locator("#preview").evaluate("e => e.getBoundingClientRect().toJSON()")
    scale = min(box["width"] / 384, box["height"] / 288)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x - 120 * scale, y - 100 * scale)
    page.mouse.down()
    page.mouse.move(x + 130 * scale, y + 90 * scale)
    page.mouse.up()
    assert until(lambda: tracker.regions)[0] == pytest.approx([72, 44, 250, 190], abs=3)

    count_pixels = """([red, green, blue]) => {
        const { data } = trace.getContext('2d').getImageData(0, 0, trace.width, trace.height);
        const near = (at) => Math.hypot(data[at] - red, data[at + 1] - green, data[at + 2] - blue) < 9;
        return data.filter((_, at) => at % 4 == 0 && near(at)).length;
    }"""
    line, blink = [0x5E, 0xEA, 0xD4], [0xFB, 0xBF, 0x5A]
    for colour in (line, blink):
        until(lambda colour=colour: page.wait_for_timeout(500) or page.evaluate(count_pixels, colour) > 50)
    snap(page, "pupil")
    page.fill("#region", "10, 20, 5000, 100")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("within the picture")
    page.click("#whole")
    until(lambda: not tracker.regions)


def test_the_javascript_example(page, hand_fed, serve, cleanup, screen, face, until):
    handler = partial(SimpleHTTPRequestHandler, directory=Path(__file__).parents[2] / "examples")
    site = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
    Thread(target=site.serve_forever).start()
    cleanup.callback(site.shutdown)
    origin = f"http://127.0.0.1:{site.server_port}"
    source = hand_fed(calibration=Calibration.uncalibrated(screen))
    page.goto(f"{origin}/gaze_dot.html")
    page.fill("input", serve(source.tracker, stream_origins=[origin]).stream_url)
    page.click("button")
    expect(page.locator("output")).to_have_text(re.compile("running|stalled"))
    source.send(face)
    expect(page.locator("#dot")).to_be_visible()
    sample = source.tracker.latest(max_age_s=600)
    until(lambda: math.dist(centre_px(page, "#dot"), (sample.smooth_x_px, sample.smooth_y_px)) < 2)
