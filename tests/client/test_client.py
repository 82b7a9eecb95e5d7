import itertools
import subprocess
import sys
import time

import msgspec
import pytest

from edge.client import Client, connection
from edge.sample import NEUTRAL
from edge.settings.outputs import MqttSettings
from tests.support.broker import Broker, wait_for
from tests.support.relay import Relay
from tests.support.wiring import open_outputs, sample


class Daemon:
    """The real MQTT output, stepped by the test. It drives until it is asked to disarm."""

    def __init__(self, outputs):
        self.outputs, self.seqs, self.x, self.mode, self.ahead, self.deaf = (
            outputs,
            itertools.count(),
            0,
            "driving",
            0,
            False,
        )
        self.asked = 0

    def until(self, condition):
        def step():
            if self.outputs.disarm_request():
                self.asked += 1
                self.mode = self.mode if self.deaf else "disarmed"
            armed = self.mode == "driving"
            sent = sample(
                next(self.seqs), self.x if armed else 0, armed=armed, mode=self.mode, at=time.monotonic() + self.ahead
            )
            self.outputs.send(sent, fresh=True, led="driving")
            return condition()

        return wait_for(step)

    def drive(self, client):
        self.mode, self.x = "driving", 0
        self.until(lambda: (sample := client.latest()) and sample.armed)
        self.x = 1
        self.until(lambda: client.steer().x)


@pytest.fixture
def daemon(broker):
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        yield Daemon(outputs)


@pytest.fixture
def relay(broker):
    with Relay(broker.port) as relay:
        yield relay


def test_the_client_follows_a_daemon_through_a_broker_restart(broker, daemon):
    with Client(broker.url, max_age=60) as client:
        daemon.until(client.latest)
        broker.kill()
        daemon.until(lambda: client.latest() is None and "broker" in client.problem())
        broker.start()
        daemon.until(client.latest)
        daemon.outputs.close()
        wait_for(lambda: client.problem() == "the daemon is offline")
        assert client.latest() is None


@pytest.mark.parametrize("trouble", ["none", "broker restart", "dead link"])
def test_a_disarm_is_neutral_at_once_and_always_arrives(broker, daemon, relay, monkeypatch, trouble):
    monkeypatch.setattr(connection, "CONNECT_TIMEOUT_S", 0.5)
    with Client(broker.url if trouble == "broker restart" else relay.url, max_age=60) as client:
        daemon.drive(client)
        if trouble == "broker restart":
            broker.kill()
        elif trouble == "dead link":
            relay.die()
        client.disarm()
        assert (client.steer(), client.latest()) == (NEUTRAL, None)
        if trouble == "broker restart":  # the client is back first, since the daemon only notices when it is stepped
            broker.start()
            other = broker.subscribe("skintrack/default/disarm")
            wait_for(lambda: other.messages)
        assert daemon.until(client.latest).mode == "disarmed"


def test_a_pause_does_not_confirm_a_disarm(broker, daemon):
    with Client(broker.url, max_age=60) as client:
        daemon.mode, daemon.deaf = "paused", True
        daemon.until(client.latest)
        client.disarm()
        daemon.until(lambda: daemon.asked > 2)
        assert client.problem() == "waiting for the daemon to disarm"
        daemon.deaf = False
        daemon.until(client.latest)


def test_a_disarm_just_before_closing_arrives(broker, daemon):
    code = f"import edge.client as c; c.CLOSE_TIMEOUT_S = 20\nwith c.Client({broker.url!r}) as client: client.disarm()"
    with subprocess.Popen([sys.executable, "-c", code]) as program:
        daemon.until(lambda: program.poll() is not None)
    assert daemon.mode == "disarmed"


@pytest.mark.parametrize("from_the_start", [False, True])
def test_a_standing_backlog_is_refused_until_it_has_gone(daemon, relay, from_the_start):
    heard = []
    relay.delay = 0.6 if from_the_start else 0
    with Client(relay.url, max_age=0.4, on_sample=heard.append) as client:
        if not from_the_start:
            daemon.until(client.latest)
            relay.delay = 0.8
        daemon.until(lambda: heard and "late" in (client.problem() or "") and time.monotonic() - heard[-1].time > 0.6)
        end = time.monotonic() + 1.5  # time for pings to be answered
        daemon.until(lambda: client.latest() or time.monotonic() > end)
        assert client.latest() is None
        relay.delay = 0
        daemon.until(client.latest)


def test_a_clock_that_only_looks_like_a_backlog_is_found_out_by_a_ping(broker, daemon):
    with Client(broker.url, max_age=0.4) as client:
        daemon.until(client.latest)
        time.sleep(0.7)
        daemon.ahead = -0.6  # set back, but by less than the silence, as when a Pi restarts with no clock of its own
        daemon.until(client.latest)


def test_a_broker_may_demand_a_client_id(tmp_path):
    with (
        Broker(tmp_path, "allow_anonymous true\nallow_zero_length_clientid false") as broker,
        open_outputs(MqttSettings(url=broker.url)) as outputs,
        Client(broker.url, max_age=60) as client,
    ):
        Daemon(outputs).until(client.latest)


def test_retained_samples_and_rubbish_are_not_samples(broker):
    topic, heard, other = "skintrack/default/sample", [], broker.subscribe()
    other.publish(topic, msgspec.json.encode(sample(1)), retain=True)
    with Client(broker.url, on_sample=heard.append) as client:
        for payload, problem in [
            (b'{"boot": "\xff"}', "not a sample"),
            (msgspec.json.encode(msgspec.structs.replace(sample(2), version=2)), "version 2"),
            (msgspec.json.encode(sample(3, 5.0)), "not a sample"),
        ]:
            wait_for(
                lambda payload=payload, problem=problem: other.publish(topic, payload) or problem in client.problem()
            )
        other.publish(topic, msgspec.json.encode(msgspec.to_builtins(sample(4)) | {"added_later": 1}))
        assert [each.seq for each in wait_for(lambda: heard)] == [4]


def test_the_client_is_light():
    code = "import sys, edge.client; print({'numpy', 'onnxruntime', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
