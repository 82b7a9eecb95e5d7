"""In a browser, against the real daemon over TLS: logging in, and what the page says as things fail."""

import signal
import time

from tests.support.broker import Broker
from tests.support.chair import PASSWORD

UNCONFIRMED = "Stop has not been confirmed"


def test_the_http_address_leads_to_a_log_in_with_a_countdown_and_there_is_a_way_out(start, visit):
    chair = start()
    tab = visit(chair.url.replace("https", "http"))
    tab.shows("#login", "Password")
    assert tab.run("() => location.href") == chair.url
    tab.log_in("a wrong guess")
    tab.shows("#refusal", "not accepted")
    tab.check_access()

    # In one script, so that the right password comes within the wait however busy the machine is.
    tab.watch("#countdown")
    guess_until_told_to_wait = """async (password) => {
        for (let wait = 0; wait < 2; ) {
            wait = (await (await fetch("login", { method: "POST", body: '{"password": "a guess"}' })).json()).wait;
        }
        document.querySelector("#password").value = password;
        document.querySelector("#credentials").requestSubmit();
    }"""
    tab.run(guess_until_told_to_wait, PASSWORD)
    tab.shows("#mode", "Disarmed")
    assert any("will be tried in" in text for text in tab.seen())
    assert "not accepted" not in tab.run("() => document.querySelector('#refusal').textContent")
    assert PASSWORD not in tab.run("() => JSON.stringify([sessionStorage, localStorage, document.cookie])")

    token = tab.run("() => sessionStorage.token")
    tab.tap("Set up")
    tab.tap("Log out")
    tab.shows("#login", "Password")
    tab.wait(
        "async (token) => (await fetch('update', {headers: {Authorization: `Bearer ${token}`}})).status == 401", token
    )
    tab.reload()
    tab.shows("#login", "Password")
    assert not tab.text("#live")


def test_an_old_stop_is_not_claimed_and_one_made_without_a_link_is_sent_after_a_reload(start, visit):
    chair = start()
    tab = visit(chair)
    chair.arm()
    tab.tap("Stop")
    tab.shows("#note", "Last stop: a stop was requested")
    tab.wait("() => !sessionStorage.stopping")

    chair.wifi.cut()
    tab.shows("#headline", "Connection lost")
    chair.arm()
    assert not tab.text("#note") and not tab.text("#warnings") and tab.text("#mode") == "No connection"
    assert tab.text("#blank") == "No connection"
    tab.tap("Stop")
    tab.shows("#warnings", UNCONFIRMED)
    assert not tab.text("#note")
    tab.check_access()

    tab.reload()
    assert chair.status().sample.armed
    chair.wifi.down = False
    tab.goto(chair.url)
    chair.until_mode("disarmed")
    tab.shows("#mode", "Disarmed")
    tab.shows("#warnings", "^$")


def test_a_slow_link_is_called_slow_and_still_stops(start, visit):
    chair = start()
    tab = visit(chair)
    chair.arm()
    chair.wifi.delay = 0.84
    tab.shows("#slow", "Slow")
    tab.shows("#mode", "Armed")
    assert tab.in_view("#slow")
    tab.press("Escape")
    tab.shows("#mode", "Disarmed")
    chair.wifi.delay = 0
    tab.shows("#slow", "^$")


def test_a_failed_output_is_announced_beside_the_state(start, visit, tmp_path):
    with Broker(tmp_path) as broker:
        chair = start(settings=f'mqtt = {{ url = "{broker.url}" }}')
        tab = visit(chair)
        chair.arm()
        tab.shows("#headline", "The head is steering")
    tab.shows("#warnings[role=alert]", "The mqtt output has failed")
    tab.shows("#headline", "Stop: no output works")
    tab.shows("#spoken[role=status]", "no output works")
    assert tab.text("#mode") == "Armed" and tab.in_view("#warnings") and tab.in_view("#headline")


def test_each_stop_has_its_true_reason_and_outlasts_a_power_cut(start, visit):
    chair = start()
    tab = visit(chair)
    chair.arm()
    chair.stage(stalls=True)
    chair.wait(0.1)
    chair.process.send_signal(signal.SIGSTOP)
    time.sleep(1.5)
    chair.process.send_signal(signal.SIGCONT)
    tab.shows("#note", r"Last stop: skintrack stalled for \d")
    chair.stage(stalls=False)

    chair.arm()
    chair.dip_twice()
    tab.shows("#mode", "Paused")
    tab.tap("Stop")
    entries = "Disarmed: a stop was requested.*Paused: the user's gesture.*Disarmed: skintrack stalled"
    tab.open_setup("Last stops")
    tab.shows("#stops", f"s ago.*{entries}")

    chair.until(lambda status: "requested" in (chair.folder / "trial-stops.json").read_text())
    chair.cut_power()
    chair.start()
    tab.log_in(PASSWORD)
    tab.shows("#mode", "Disarmed")
    tab.tap("Set up")
    tab.shows("#stops", f"Before this start.*{entries}")
    assert not tab.text("#note")
