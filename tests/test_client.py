import itertools
import subprocess
import sys
import time

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.client import MAX_AGE_S, Client, Inbox
from edge.sample import NEUTRAL, Steer
from edge.settings.outputs import MqttSettings
from tests.support.broker import wait_for
from tests.support.wiring import open_outputs, sample

FRAME = 1 / 30


class Link:
    """A daemon whose clock is `ahead` of the controller's, heard by an inbox."""

    def __init__(self, ahead=1.8e9):
        self.inbox, self.now, self.ahead, self.seqs = Inbox(), 100.0, ahead, itertools.count()

    def capture(self, x=0.0, **fields):
        self.now += FRAME
        return sample(next(self.seqs), x, at=self.now + self.ahead, **fields)

    def deliver(self, sent):
        self.inbox.put(sent, self.now)
        return self.inbox.latest(self.now)

    def play(self, frames, x=0.0, **fields):
        return [self.deliver(self.capture(x, **fields)) for _ in range(frames)]


@pytest.fixture
def link():
    settled = Link()
    assert settled.play(10)[-1]
    return settled


@pytest.mark.parametrize("ahead", [0, 1.8e9, -3600])
def test_the_clocks_need_not_agree(ahead):
    link = Link(ahead)
    heard = link.play(30)
    assert not any(heard[:7]) and all(heard[9:])
    assert link.inbox.latest(link.now + MAX_AGE_S - 0.001) is heard[-1]
    assert link.inbox.latest(link.now + MAX_AGE_S + 0.001) is None
    assert link.inbox.problem(link.now + 1) == "the samples are late"


def test_an_invalid_sample_ends_the_last_at_once(link):
    assert link.play(1, valid=False) == [None]
    assert link.inbox.problem(link.now) == "not valid: no face"
    assert link.play(1)[0]


def test_a_backlog_after_a_stall_is_late(link):
    backlog = [link.capture() for _ in range(90)]
    assert [bool(link.deliver(each)) for each in backlog] == [False] * 85 + [True] * 5


@pytest.mark.parametrize("speed", [1.5, 1000])
def test_a_backlog_is_not_believed_as_the_first_thing_heard(speed):
    link = Link()
    for each in [link.capture() for _ in range(90)]:
        link.now += FRAME / speed
        assert link.deliver(each) is None


def test_a_delay_that_creeps_up_becomes_late(link):
    for _ in range(300):
        link.now += 0.001
        link.ahead -= 0.001
        (heard,) = link.play(1)
    assert heard is None


@pytest.mark.parametrize("drift", [-500e-6, 500e-6])
def test_drifting_clocks_lose_nothing(link, drift):
    for _ in range(30 * 600):
        link.ahead += drift * FRAME
        assert link.play(1)[0]


@pytest.mark.parametrize("step", [-3600, -0.2, 3600])
def test_the_daemons_clock_may_be_set(link, step):
    link.ahead += step
    assert link.play(10)[-1]
    assert link.inbox.latest(link.now + MAX_AGE_S + 0.001) is None


def test_the_daemons_clock_may_be_set_while_the_user_is_away(link):
    link.play(100, valid=False)
    link.ahead -= 2
    link.play(100, valid=False)
    assert link.play(1)[0]


def test_replays_and_samples_from_before_a_restart_are_never_given(link):
    seen, unseen = link.play(30), [link.capture() for _ in range(30)]
    link.seqs = itertools.count()
    assert link.play(30, boot="b")[-1].boot == "b"
    for old in seen + unseen:
        link.now += FRAME
        heard = link.deliver(old)
        assert heard is None or heard.boot == "b"


def test_two_daemons_under_one_name_give_nothing(link):
    assert not any(link.play(1, boot=boot)[0] for boot in "ba" * 30)


def test_motion_starts_and_resumes_only_through_neutral():
    link = Link()
    for interrupt in (lambda: None, lambda: link.play(1, valid=False), lambda: [link.capture() for _ in range(9)]):
        interrupt()
        assert link.play(10, 1.0)[-1]
        assert link.inbox.steer(link.now) == NEUTRAL
        link.play(1, 0.0)
        link.play(1, 1.0)
        assert link.inbox.steer(link.now) == Steer(1, 0)
        assert link.inbox.steer(link.now + 1) == NEUTRAL


@given(st.lists(st.tuples(st.floats(0, 0.3), st.integers(0, 12), st.booleans(), st.booleans()), max_size=30))
def test_whatever_the_link_does_only_young_valid_samples_are_given(events):
    link, queued = Link(), []
    link.play(10)
    for pause, delivered, valid, armed in events:
        queued += [link.capture(x, valid=valid, armed=armed) for x in (0.0, 1.0)]
        link.now += pause
        for each in queued[:delivered]:
            link.deliver(each)
        del queued[:delivered]
        if heard := link.inbox.latest(link.now):
            assert heard.valid and link.now + link.ahead - heard.time < MAX_AGE_S + 0.012  # 12 s of allowed drift
        assert link.inbox.steer(link.now) == NEUTRAL or heard.armed


def test_the_client_follows_a_daemon_through_a_broker_restart_and_disarms_it(broker):
    seqs, asked = itertools.count(), []

    def until(condition):
        def turn():
            asked.append(outputs.disarm_request())
            outputs.send(sample(next(seqs), at=time.monotonic()), fresh=True, led="driving")
            return condition()

        wait_for(turn)

    with Client(broker.url, name="chair", max_age=60) as client:
        with open_outputs(MqttSettings(url=broker.url, name="chair")) as outputs:
            until(client.latest)
            broker.kill()
            until(lambda: client.latest() is None and "broker" in client.problem())
            broker.start()
            until(client.latest)
            client.disarm()
            until(lambda: any(asked))
        wait_for(lambda: client.problem() == "the daemon is offline")
        assert client.latest() is None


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
    code = "import sys, edge.client; print({'numpy', 'onnxruntime', 'gpiozero', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
