import itertools
import socket
import subprocess
import sys
import time

import pytest

from edge.errors import SettingsError, UnavailableError
from edge.outputs import broker as connecting
from edge.outputs import mqtt
from edge.outputs.broker import check_broker
from edge.settings.outputs import MqttSettings
from tests.support.broker import Broker, wait_for
from tests.support.wiring import open_outputs, sample


@pytest.fixture
def patient(monkeypatch):
    """A busy machine must not count as a stalled broker."""
    for name in ("MAX_LAG_S", "MAX_SAMPLE_AGE_S", "FIRST_CONNECT_TIMEOUT_S", "CLOSE_TIMEOUT_S"):
        monkeypatch.setattr(mqtt, name, 20)


class Loop:
    """Steps as the daemon does."""

    def __init__(self, outputs):
        self.outputs, self.seqs, self.disarms = outputs, itertools.count(), 0

    def step(self):
        self.disarms += bool(self.outputs.disarm_request())
        self.outputs.send(sample(seq := next(self.seqs)), fresh=True, led="driving")
        return seq

    def until(self, condition):
        wait_for(lambda: (self.step(), condition(self.outputs.health()["mqtt"]))[1])


def seqs(subscriber):
    return [each["seq"] for each in subscriber.samples()]


@pytest.mark.parametrize(("qos", "count"), [(0, 301), (1, 14)])
def test_a_healthy_broker_gets_every_sample_between_online_and_offline(broker, patient, qos, count):
    subscriber = broker.subscribe(qos=qos)
    with open_outputs(MqttSettings(url=broker.url, name="chair")) as outputs:
        loop = Loop(outputs)
        for _ in range(count):
            loop.step()
    wait_for(lambda: "offline" in subscriber.statuses())
    status, samples = ["skintrack/chair/status"], ["skintrack/chair/sample"] * count
    assert [message.topic for message in subscriber.messages] == status + samples + status
    assert seqs(subscriber) == list(range(count))
    late = broker.subscribe()
    late.publish("skintrack/end")
    wait_for(lambda: late.messages and late.messages[-1].topic == "skintrack/end")
    assert [(message.payload, message.retain) for message in late.messages[:-1]] == [(b"offline", True)]


def test_nagle_is_off(broker):
    client = connecting.Broker(MqttSettings(url=broker.url)).connect()
    assert client.socket().getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
    client.disconnect()


def test_a_stall_leaves_no_backlog_and_no_growth(broker):
    subscriber = broker.subscribe()
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        loop = Loop(outputs)
        loop.until(lambda fault: subscriber.samples())
        broker.freeze()
        frozen_at = loop.step()
        loop.until(lambda fault: fault and "not keeping up" in fault)
        blocks = sys.getallocatedblocks()
        for _ in range(5000):
            newest = loop.step()
        assert sys.getallocatedblocks() - blocks < 1000
        broker.thaw()
        loop.until(lambda fault: not fault and seqs(subscriber)[-1] > newest)
    assert len([seq for seq in seqs(subscriber) if frozen_at <= seq < newest]) <= 3


def test_a_broker_may_be_down_at_the_start_and_again_later(broker):
    broker.kill()
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        loop = Loop(outputs)
        for _ in range(2):
            loop.until(lambda fault: fault and "refused" in fault)
            while_down = loop.step()
            time.sleep(mqtt.MAX_SAMPLE_AGE_S)
            broker.start()
            subscriber = broker.subscribe()
            loop.until(lambda fault, heard=subscriber: not fault and heard.samples())
            assert subscriber.statuses() == ["online"]
            assert min(seqs(subscriber)) > while_down
            broker.kill()
    assert loop.disarms == 0


def test_any_message_disarms_once(broker):
    other = broker.subscribe()
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        loop = Loop(outputs)
        loop.until(lambda fault: other.samples())
        for count, payload in enumerate(["", '{"armed": true}', b"\xff"], start=1):
            other.publish("skintrack/another/disarm")
            other.publish("skintrack/default/arm", "true", retain=True)
            other.publish("skintrack/default/disarm", payload)
            loop.until(lambda fault, count=count: loop.disarms == count)
        assert outputs.disarm_request() is None


def test_a_login(tmp_path, patient):
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "ann", "p@ss"], check=True)
    with Broker(tmp_path, f"password_file {tmp_path / 'users'}") as broker:
        check_broker(MqttSettings(url=f"mqtt://ann:p%40ss@127.0.0.1:{broker.port}"))
        with open_outputs(MqttSettings(url=broker.url, username="ann", password="p@ss")) as outputs:
            assert outputs.health() == {"mqtt": None}
        with open_outputs(MqttSettings(url=broker.url, username="ann", password="guess")) as outputs:
            assert "refused the login" in outputs.health()["mqtt"]
            assert "guess" not in outputs.health()["mqtt"]


def certificate(folder, name, holder):
    files = str(folder / f"{name}.crt"), str(folder / f"{name}.key")
    request = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN={name}".split()
    request += ["-addext", f"subjectAltName={holder}", "-out", files[0], "-keyout", files[1]]
    subprocess.run(request, check=True, capture_output=True)
    return files


@pytest.mark.parametrize("holder", ["IP:127.0.0.1", "DNS:another.invalid"])
def test_tls_with_a_client_certificate(tmp_path, patient, holder):
    server, server_key = certificate(tmp_path, "broker", holder)
    own, own_key = certificate(tmp_path, "chair", "DNS:chair.invalid")
    lines = f"allow_anonymous true\ncafile {own}\ncertfile {server}\nkeyfile {server_key}\nrequire_certificate true"
    with Broker(tmp_path, lines) as broker:
        url = f"mqtts://127.0.0.1:{broker.port}"
        settings = MqttSettings(url=url, ca_file=server, cert_file=own, key_file=own_key)
        if holder.startswith("DNS"):
            with pytest.raises(UnavailableError, match="not valid for"):
                check_broker(settings)
            return
        for wrong in (MqttSettings(url=url), MqttSettings(url=url, ca_file=server), MqttSettings(url=broker.url)):
            with pytest.raises(UnavailableError, match="certificate"):
                check_broker(wrong)

        heard = []
        reader = connecting.Broker(settings).connect()
        reader.on_message = reader.on_subscribe = lambda *details: heard.append(details)
        reader.subscribe("skintrack/default/sample")
        reader.loop_start()
        wait_for(lambda: heard)
        with open_outputs(settings) as outputs:
            loop = Loop(outputs)
            for _ in range(50):
                loop.step()
        wait_for(lambda: len(heard) == 51)
        reader.disconnect()
        reader.loop_stop()


@pytest.mark.parametrize("key", ["ca_file", "cert_file"])
def test_a_missing_certificate_is_named(tmp_path, key):
    with pytest.raises(SettingsError, match=f"mqtt.{key} .*missing.pem"):
        open_outputs(MqttSettings(url="mqtts://127.0.0.1:1", **{key: str(tmp_path / "missing.pem")}))


def test_a_broker_that_never_answers_does_not_hold_up_the_start(broker, monkeypatch):
    for name in ("CONNECT_TIMEOUT_S", "KEEPALIVE_S"):  # a start that waited would return only with a failure
        monkeypatch.setattr(connecting, name, 60)
    broker.freeze()
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        assert outputs.health()["mqtt"].startswith("connecting to the broker")
        broker.thaw()
        Loop(outputs).until(lambda fault: not fault)


def test_a_broker_that_never_answers_is_named(broker, monkeypatch):
    monkeypatch.setattr(connecting, "CONNECT_TIMEOUT_S", 0.1)
    broker.freeze()
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        Loop(outputs).until(lambda fault: "does not answer" in fault)
