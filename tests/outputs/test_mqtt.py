import itertools
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import nullcontext

import pytest
from click.testing import CliRunner

from edge.cli import main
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


def test_a_broker_may_be_down_at_the_start_and_again_later(broker, monkeypatch):
    monkeypatch.setattr(mqtt, "GIVE_WAY_S", 0.1)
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


def test_a_disarm_is_heard_between_two_steps(broker):
    other = broker.subscribe()
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        Loop(outputs).until(lambda fault: other.samples())
        other.publish("skintrack/default/disarm")
        wait_for(outputs.disarm_request)


@pytest.fixture
def keepalives(monkeypatch):
    """A list that grows whenever paho is let to keep the connection alive."""
    calls = []
    monkeypatch.setattr(mqtt, "QUIET_MS", 10)
    monkeypatch.setattr(mqtt.Client, "loop_misc", lambda client: calls.append(client))
    return calls


def test_only_a_running_loop_keeps_the_connection_alive_so_a_hang_fires_the_will(broker, patient, keepalives):
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        time.sleep(0.2)
        assert not keepalives
        Loop(outputs).step()
        wait_for(lambda: keepalives)
        time.sleep(0.2)
        assert len(keepalives) == 1


def test_a_broker_that_falls_silent_is_given_up(broker, monkeypatch):
    monkeypatch.setattr(mqtt, "QUIET_MS", 50)
    monkeypatch.setattr(connecting, "KEEPALIVE_S", 1)
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        loop = Loop(outputs)
        loop.until(lambda fault: not fault)
        broker.freeze()
        loop.until(lambda fault: fault and "lost the broker" in fault)


def test_a_ping_is_answered_and_does_not_disarm(broker):
    other = broker.subscribe("skintrack/default/pong")
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        loop, heard = Loop(outputs), broker.subscribe()
        loop.until(lambda fault: heard.samples())
        for payload in (bytes(1000), b"\xff12"):
            other.publish("skintrack/default/ping", payload)
        loop.until(lambda fault: other.messages)
    assert ([message.payload for message in other.messages], loop.disarms) == ([b"\xff12"], 0)


@pytest.fixture
def first_daemon(broker, patient):
    """It publishes until the test ends, with a `boot` of "first"."""

    def publish():
        for seq in itertools.count():
            outputs.disarm_request()
            outputs.send(sample(seq, boot="first"), fresh=True, led="driving")
            if over.wait(0.01):
                return

    over = threading.Event()
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        (thread := threading.Thread(target=publish)).start()
        yield outputs
        over.set()
        thread.join()


def test_a_second_daemon_under_one_name_is_refused_and_disturbs_nobody(broker, first_daemon, tmp_path, monkeypatch):
    monkeypatch.setattr(connecting, "LISTEN_S", 20)
    subscriber = broker.subscribe()
    wait_for(subscriber.samples)
    with pytest.raises(SettingsError, match='another daemon is publishing as "default"'):
        open_outputs(MqttSettings(url=broker.url))
    (tmp_path / "second.toml").write_text(f'mqtt.url = "{broker.url}"')
    assert "mqtt: silent" in CliRunner().invoke(main, ["outputs", "safe", "--config", tmp_path / "second.toml"]).output
    open_outputs(MqttSettings(url=broker.url, name="other")).close()
    assert [each.payload for each in subscriber.messages if each.topic == "skintrack/default/status"] == [b"online"]


def test_a_second_daemon_that_starts_while_the_broker_is_down_gives_way(broker, first_daemon, monkeypatch):
    monkeypatch.setattr(mqtt, "GIVE_WAY_S", 20)
    broker.kill()
    with open_outputs(MqttSettings(url=broker.url)) as second:
        broker.start()
        subscriber = broker.subscribe()
        Loop(second).until(lambda fault: "another daemon" in fault and subscriber.samples())
    assert {each["boot"] for each in subscriber.samples()} == {"first"}


def test_an_online_that_a_power_cut_left_does_not_hold_the_name(broker, patient):
    broker.subscribe().publish("skintrack/default/status", "online", retain=True)
    with open_outputs(MqttSettings(url=broker.url)) as outputs:
        assert outputs.health() == {"mqtt": None}


def test_a_broker_may_demand_a_client_id(tmp_path, patient):
    with Broker(tmp_path, "allow_anonymous true\nallow_zero_length_clientid false") as broker:
        check_broker(MqttSettings(url=broker.url))
        with open_outputs(MqttSettings(url=broker.url)) as outputs:
            assert outputs.health() == {"mqtt": None}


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
def test_tls_with_a_client_certificate(tmp_path, patient, monkeypatch, holder):
    monkeypatch.setenv("HOME", str(tmp_path))
    server, server_key = certificate(tmp_path, "broker", holder)
    own, _ = certificate(tmp_path, "chair", "DNS:chair.invalid")
    lines = f"allow_anonymous true\ncafile {own}\ncertfile {server}\nkeyfile {server_key}\nrequire_certificate true"
    with Broker(tmp_path, lines) as broker:
        url = f"mqtts://127.0.0.1:{broker.port}"
        settings = MqttSettings(url=url, ca_file="~/broker.crt", cert_file="~/chair.crt", key_file="~/chair.key")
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


@pytest.mark.parametrize(("holder", "refusal"), [("localhost", None), ("another.invalid", "not valid for")])
def test_certificates_made_as_mosquittos_manual_says_work_under_python_3_13s_defaults(
    tmp_path, monkeypatch, holder, refusal
):
    def strict_context(default=ssl.create_default_context, **options):
        context = default(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    for command in (
        f"req -new -x509 -extensions v3_ca {new_key} -subj /CN=authority -keyout ca.key -out ca.crt",
        f"req -new -x509 -extensions v3_ca {new_key} -subj /CN=stranger -keyout other.key -out other.crt",
        f"req -new {new_key} -subj /CN={holder} -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    with Broker(
        tmp_path, f"allow_anonymous true\ncertfile {tmp_path}/server.crt\nkeyfile {tmp_path}/server.key"
    ) as broker:
        url = f"mqtts://localhost:{broker.port}"
        with pytest.raises(UnavailableError, match=refusal) if refusal else nullcontext():
            check_broker(MqttSettings(url=url, ca_file=str(tmp_path / "ca.crt")))
        with pytest.raises(UnavailableError, match="certificate verify failed"):
            check_broker(MqttSettings(url=url, ca_file=str(tmp_path / "other.crt")))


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
