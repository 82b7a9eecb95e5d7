"""In a browser, against a puppet that shows exactly what is set and notes exactly what comes."""

import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from edge.daemon.handle import Turn
from edge.sample import Face
from edge.steering.feel import Feel
from tests.support.broker import wait_for
from tests.support.page import SAMPLE, Puppet


@pytest.fixture
def puppet(tmp_path):
    with closing(Puppet(tmp_path)) as puppet:
        yield puppet


def test_stop_is_first_for_a_switch_and_acts_as_the_finger_lands(visit, puppet):
    tab = visit(puppet.url)
    tab.shows("#mode", "Armed")
    tab.press("Tab")
    land = "() => document.querySelector('#stop').dispatchEvent(new PointerEvent('pointerdown'))"
    for act in (*(partial(tab.press, key) for key in ("Space", "Enter", "Escape")), partial(tab.run, land)):
        puppet.commands.clear()
        act()
        assert set(wait_for(lambda: puppet.commands)) == {"disarm"}
        tab.wait("() => !sessionStorage.stopping")


def test_the_picture_is_a_mirror_with_the_marks_on_it_and_turns_the_way_that_it_is_seen(visit, puppet):
    def pixel(x, y):
        script = """([x, y]) => !picture.hidden &&
            [...picture.getContext("2d").getImageData(x * picture.width, y * picture.height, 1, 1).data]"""
        return tab.wait(script, [x, y])[:3]

    def door(x):
        red, _, blue = pixel(x, 0.3)
        return red > blue + 30

    puppet.set(sample=replace(SAMPLE, face=Face(80, 120, 60, 1)))
    puppet.steer(mode="uncalibrated")
    tab = visit(puppet.url)
    assert door(0.95) and not door(0.05)
    tab.open_setup("Picture and neutral")
    tab.tap("Turn right")
    puppet.set(mirrored=False)
    wait_for(lambda: door(0.05) and not door(0.95))
    tab.tap("Turn right")
    wait_for(lambda: puppet.changes == [Turn(90), Turn(270)])
    assert pixel(0.75 + 1 / 320, 0.5) == [0x6F, 0xF2, 0x9A]  # the face's centre
    assert pixel(0.5, 110 / 240) == [0xFF, 0xD8, 0x4D]  # the zone's edge
    plain = [pixel(0.3 + step / 960, 0.05) for step in range(17)]
    puppet.mask[:, 40:] = 1
    wait_for(lambda: [pixel(0.3 + step / 960, 0.05) for step in range(17)] != plain)


def test_health_is_text_the_sliders_have_the_feels_limits_and_a_stuck_loop_is_named(visit, puppet):
    markup = "<img src=x>" + "long" * 30
    puppet.set(name=markup, fps=29.6, latency_ms=12.34, outputs={"gpio": None, "mqtt": markup})
    tab = visit(puppet.url)
    tab.resize(1280, 720)
    tab.tap("Health")
    tab.shows("#health", f"30 a second.*12.3 ms.*Working.*Fault: {markup}")
    assert not tab.run("() => document.images.length") and not tab.text("#logout")
    tab.check_access()
    sliders = tab.run(
        "() => [...document.querySelectorAll('[type=range]')].map((each) => [each.id, each.min, each.max])"
    )
    limits = {name: kind.__metadata__[0] for name, kind in Feel.__annotations__.items()}
    assert sliders == [[name, str(meta.ge), str(meta.le)] for name, meta in limits.items()]
    puppet.set(age=3)
    tab.shows("#mode", "Not responding")


def test_a_hidden_tab_shows_and_asks_for_nothing_and_resumes(visit, puppet):
    hide = """(hidden) => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    count_requests = """async () => {
        const real = fetch;
        let count = 0;
        window.fetch = (...given) => (count++, real(...given));
        await new Promise((wake) => setTimeout(wake, 700));
        return count;
    }"""
    tab = visit(puppet.url)
    tab.shows("#mode", "Armed")
    tab.run(hide, True)
    assert tab.run(count_requests) == 0 and tab.text("#blank") == "Out of view"
    tab.run(hide, False)
    tab.shows("#mode", "Armed")


def test_another_site_in_the_same_browser_can_neither_read_nor_post(visit, puppet, tmp_path):
    script = """async (url) => {
        await fetch(url + "command", {method: "POST", mode: "no-cors", body: '{"command": "disarm"}'}).catch(() => {});
        await fetch(url + "update", {mode: "no-cors"}).catch(() => {});
        return fetch(url + "login", {method: "POST", body: '{"password": ""}'}).then(() => "read", () => "refused");
    }"""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other:
        threading.Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
        assert visit(f"http://127.0.0.1:{other.server_port}/").run(script, puppet.url) == "refused"
        other.shutdown()
    assert not puppet.commands and not puppet.copies
