"""The page in headless Chromium: against the real daemon, and against a puppet for states that are hard to bring on."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from edge.daemon.status import Stop
from edge.recording.status import RecordingStatus
from edge.sample import Face, Steer
from edge.steering.report import Outcome
from tests.support.broker import wait_for
from tests.support.page import SAMPLE, Puppet, lost

SIZES = {"phone": (360, 740), "desktop": (1280, 800), "phone on its side": (740, 360)}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium"
    with sync_playwright() as playwright, closing(playwright.chromium.launch(executable_path=chromium)) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if a script throws or anything is fetched from elsewhere."""
    pages, faults = [], []

    def visit(url, size="phone"):
        page = browser.new_page(viewport=dict(zip(("width", "height"), SIZES[size], strict=True)))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.goto(url)
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def puppet(tmp_path):
    with closing(Puppet(tmp_path)) as puppet:
        yield puppet


@pytest.fixture
def daemon(tmp_path, pytestconfig):
    (tmp_path / "s.toml").write_text(
        f'source = "demo"\n[steering]\narm = "auto"\n[web]\nlisten = "0"\npassword_file = "{tmp_path}/password"\n'
    )
    command = [sys.executable, "-m", "tests.support.demo_daemon", tmp_path, "--config", tmp_path / "s.toml"]
    with (tmp_path / "samples").open("wb") as samples, (tmp_path / "log").open("wb") as log:
        process = subprocess.Popen(
            command,
            cwd=pytestconfig.rootpath,
            stdout=samples,
            stderr=log,
            env={**os.environ, "STATE_DIRECTORY": tmp_path},
        )
    try:
        process.url = wait_for(lambda: re.search(r"http://\S+/", (tmp_path / "log").read_text()))[0]
        process.password = (tmp_path / "password").read_text().strip()
        process.go_on = lambda state: (tmp_path / state).touch()
        process.newest = lambda: json.loads((tmp_path / "samples").read_text().split("\n")[-2])
        yield process
    finally:
        process.kill()
        process.wait()


def accessible(page):
    result = Axe().run(page)
    assert not result.violations_count, result.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for button in page.get_by_role("button").all():
        assert min(button.bounding_box()[side] for side in ("width", "height")) >= 56


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def pixel(page, x, y):
    """The picture's colour at these shares of its width and height."""
    script = (
        "(c, [x, y]) => c.hidden ? null : [...c.getContext('2d').getImageData(x * c.width, y * c.height, 1, 1).data]"
    )
    return wait_for(lambda: page.locator("#picture").evaluate(script, [x, y]))[:3]


@pytest.mark.parametrize("size", ["phone", "desktop"])
def test_log_in_see_the_face_calibrate_stop_and_lose_the_connection(visit, daemon, size):
    page = visit(daemon.url, size)
    field, picture = page.get_by_label("Password", exact=True), page.get_by_role("img", name="live picture")
    field.fill("a wrong guess")
    field.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not accepted")
    expect(picture).to_be_hidden()
    accessible(page)
    field.fill(daemon.password)
    button(page, "Log in").click()

    expect(page.locator("#headline")).to_have_text("Following the face")
    expect(page.locator("#mode")).to_have_text("Not calibrated")
    red, green, blue = pixel(page, 0.5, 0.95)
    assert blue > green > red  # the shirt

    button(page, "Calibrate").click()
    expect(page.locator("#advice")).to_contain_text("to your left")
    accessible(page)
    daemon.go_on("prompted")
    expect(page.locator("#result")).to_contain_text("Calibrated.", timeout=120_000)
    daemon.go_on("calibrated")
    expect(page.locator("#mode")).to_have_text("Armed")
    wait_for(lambda: daemon.newest()["armed"])

    button(page, "Stop").click()
    expect(page.locator("#mode")).to_have_text("Disarmed")
    expect(page.locator("#stops")).to_contain_text("Disarmed: a stop was requested")
    wait_for(lambda: not daemon.newest()["armed"])

    daemon.send_signal(signal.SIGSTOP)  # as when Wi-Fi drops: nothing closes the socket
    expect(page.locator("#headline")).to_have_text("Connection lost")
    expect(picture).to_be_hidden()
    accessible(page)
    daemon.send_signal(signal.SIGCONT)
    expect(picture).to_be_visible()
    page.reload()
    expect(page.locator("#mode")).to_have_text("Disarmed")


def test_stop_is_first_for_a_switch_works_every_way_and_is_always_in_sight(visit, puppet):
    page = visit(puppet.url)
    expect(page.locator("#mode")).to_have_text("Armed")
    for count, keys in enumerate((("Tab", "Space"), ("Enter",), ("Tab", "Escape")), 1):
        for key in keys:
            page.keyboard.press(key)
        wait_for(lambda count=count: puppet.commands == ["disarm"] * count)
    button(page, "Stop").hover()
    page.mouse.down()
    wait_for(lambda: puppet.commands == ["disarm"] * 4)
    puppet.set(stops=(Stop(900, "covered", "driving"),) * 10)
    expect(page.locator("#stops dt")).to_have_text(["1 min ago"] * 10)
    for width, height in SIZES.values():
        page.set_viewport_size({"width": width, "height": height})
        for depth in (0, 5000):
            page.evaluate(f"scrollTo(0, {depth})")
            expect(button(page, "Stop")).to_be_in_viewport(ratio=0.95, timeout=5000)


def test_a_stop_without_a_connection_warns_and_is_delivered_later(visit, puppet, tmp_path):
    page = visit(puppet.url)
    expect(page.locator("#mode")).to_have_text("Armed")
    puppet.close()
    expect(page.locator("#mode")).to_have_text("No connection")
    button(page, "Stop").click()
    expect(page.get_by_role("alert")).to_contain_text("Use the chair's own stop")
    with closing(Puppet(tmp_path, listen=urlsplit(puppet.url).netloc)) as again:
        assert wait_for(lambda: again.commands)[0] == "disarm"
        again.steer(mode="disarmed")
        expect(page.locator("#stopping")).to_be_empty()


def test_states_are_put_in_words_with_advice(visit, puppet):
    page = visit(puppet.url)
    for fields, text in (
        ({"sample": lost("too dark")}, "Too dark Put on a light"),
        ({"sample": lost("no face", "lost")}, "The face was lost Come back"),
        ({"sample": replace(SAMPLE, face=Face(10, 120, 30, 1))}, "cut off.* Too far away"),
        ({"sample": lost("no frame"), "fault": "no camera is connected"}, "No picture.* No camera is connected."),
        ({"age": 3}, "not responding"),
    ):
        puppet.set(**fields)
        expect(page.locator("#now > div")).to_contain_text(re.compile(text.replace(" ", r"\s+")))
    expect(page.locator("#spoken")).to_contain_text("not responding")
    puppet.frame = None
    expect(page.locator("#picture")).to_be_hidden()


def test_health_and_recording_are_shown_and_text_stays_text(visit, puppet):
    markup = "<img src=x>" + "long" * 30
    puppet.set(name=markup, fps=29.6, latency_ms=12.34, outputs={"gpio": None, "mqtt": markup})
    puppet.steer(outcome=Outcome(False, "The face was lost."), stick=Steer(-0.5, 1))
    page = visit(puppet.url)
    expect(page.locator("#health dd")).to_contain_text(["30 a second", "12.3 ms", "Working", f"Fault: {markup}"])
    expect(page.locator("#result")).to_have_text("Not calibrated. The face was lost.")
    expect(page.locator("#stick")).to_have_text("Joystick: forward 100%, left 50%")
    button(page, "Record").click()
    puppet.set(recording=RecordingStatus("/a.skintrack", 9, 5_000_000, None))
    button(page, "End recording").click()
    wait_for(lambda: puppet.commands == ["record", "end recording"])
    assert not page.locator("img").count()
    accessible(page)


def test_the_picture_is_a_mirror_with_the_marks_on_it(visit, puppet):
    def door(x):
        red, _, blue = pixel(page, x, 0.3)
        return red > blue + 30

    puppet.set(sample=replace(SAMPLE, face=Face(80, 120, 60, 1)))
    page = visit(puppet.url)
    assert door(0.95) and not door(0.05)
    puppet.set(mirrored=False)
    wait_for(lambda: door(0.05) and not door(0.95))
    assert pixel(page, 0.75 + 1 / 320, 0.5) == [0x6F, 0xF2, 0x9A]  # the face's centre
    assert pixel(page, 0.5, 110 / 240) == [0xFF, 0xD8, 0x4D]  # the zone's edge
    plain = [pixel(page, 0.3 + step / 960, 0.05) for step in range(17)]
    puppet.mask[:, 40:] = 1
    wait_for(lambda: [pixel(page, 0.3 + step / 960, 0.05) for step in range(17)] != plain)


def test_practice_leads_through_the_targets_to_a_score(visit, puppet):
    page = visit(puppet.url)
    button(page, "Practice").click()
    wait_for(lambda: puppet.commands == ["practice"])
    puppet.steer(mode="practice")
    for name, x, y in (("left", -0.8, 0), ("right", 0.8, 0), ("forward", 0, 0.8), ("back", 0, -0.8)):
        expect(page.locator("#headline")).to_have_text(f"Steer {name}")
        puppet.steer(stick=Steer(x, y))
        expect(page.locator("#headline")).to_have_text("Return to the middle")
        puppet.steer(stick=Steer())
    expect(page.locator("#result")).to_contain_text(re.compile(r"Score \d+ out of 100. You reached 8 of 8"))
    wait_for(lambda: puppet.commands == ["practice", "disarm"])


@pytest.mark.parametrize(
    ("stick", "summary"),
    [
        ("game.target", "Score 100 out of 100. You reached 8 of 8 targets, in 0.8 s each."),
        ("game.spent >= 8.25 ? game.target : null", "Score 75 out of 100. You reached 8 of 8 targets, in 9.0 s each."),
        ("({x: 0, y: 0})", "Score 0 out of 100. You reached 0 of 8 targets."),
    ],
)
def test_the_score(visit, puppet, stick, summary):
    script = f"""async () => {{
        const game = new (await import("./practice.js")).Practice();
        for (let now = 0; game.target; now += 0.125) game.step({stick}, now);
        return game.summary;
    }}"""
    assert visit(puppet.url).evaluate(script) == summary


def test_a_hidden_tab_shows_and_asks_for_nothing_and_resumes(visit, puppet):
    hide = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    # Hides the tab as an update arrives, and gives what the page sends until it has dealt with that update.
    hide_at_an_update = f"""async () => {{
        const link = (await import("./link.js")).Link.prototype, {{receive, send}} = link, sent = [];
        await new Promise((done) => (link.receive = async function (update) {{
            link.send = (message) => sent.push(message);
            ({hide})(true);
            await receive.call(this, update);
            Object.assign(link, {{receive, send}});
            done();
        }}));
        return sent;
    }}"""
    page = visit(puppet.url)
    expect(page.locator("#picture")).to_be_visible()
    assert page.evaluate(hide_at_an_update) == []
    assert page.locator("#picture").is_hidden()
    page.evaluate(hide, False)
    expect(page.locator("#picture")).to_be_visible()


def test_another_site_in_the_same_browser_can_neither_read_nor_post(browser, puppet, tmp_path):
    script = """async (url) => {
        const socket = new WebSocket(url.replace("http", "ws") + "socket");
        const opened = await new Promise((done) => (socket.onopen = socket.onerror = (event) => done(event.type)));
        await fetch(url + "socket", {method: "POST", mode: "no-cors", body: "calibrate"}).catch(() => {});
        const frame = Object.assign(document.createElement("iframe"), {src: url});
        await new Promise((done) => ((frame.onload = done), document.body.append(frame)));
        return [opened, await fetch(url).then(() => "read", () => "refused")];
    }"""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other:
        threading.Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
        with closing(browser.new_page()) as page:
            page.goto(f"http://127.0.0.1:{other.server_port}/")
            assert page.evaluate(script, puppet.url) == ["error", "refused"]
            assert not page.frames[1].locator("#stop").count()
        other.shutdown()
    assert not puppet.commands and not puppet.copies
