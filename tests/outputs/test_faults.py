"""Each fault once, against the real process. scripts/benchmarks/faults.py times them."""

import msgspec
import pytest

from tests.support import faulty_daemon as camera
from tests.support.broker import wait_for
from tests.support.faults import FAULTS, Rig, trial


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("faults")) as running:
        yield running


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_ends_in_a_stop(rig, name):
    fault = FAULTS[name]
    try:
        assert trial(rig, fault, timeout=20).keys() >= set(fault.stops)
        assert not rig.moving() & set(fault.stops)
    finally:
        fault.recover(rig)


def test_a_kill_fires_the_will(rig):
    subscriber, fault = rig.broker.subscribe(), FAULTS["SIGKILL"]
    try:
        assert trial(rig, fault, timeout=20).keys() >= set(fault.stops)
        wait_for(lambda: subscriber.statuses()[-2:] == ["online", "offline"])
    finally:
        fault.recover(rig)


def test_mqtt_disarms_and_no_message_arms(rig):
    rig.drive()
    armed = msgspec.json.encode(wait_for(rig.client.latest))
    rig.client.disarm()
    wait_for(lambda: (sample := rig.client.latest()) and not sample.armed and not rig.moving())
    rig.order(camera.REST)
    subscriber = rig.broker.subscribe("skintrack/+/sample")
    for leaf in ("arm", "armed", "disarm", "status"):
        for payload in ("arm", "false", armed):
            subscriber.publish(f"skintrack/default/{leaf}", payload, retain=True)
    wait_for(lambda: len(subscriber.messages) > 30)
    assert not any(sample["armed"] for sample in subscriber.samples())
    for leaf in ("disarm", "status"):
        subscriber.publish(f"skintrack/default/{leaf}", "", retain=True)
    rig.restart()
