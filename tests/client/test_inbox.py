import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.client.inbox import MAX_AGE_S, Inbox
from edge.sample import NEUTRAL, Steer
from tests.support.wiring import sample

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

    def fall_behind(self, seconds):
        """From now on every sample takes this much longer."""
        self.now += seconds
        self.ahead -= seconds

    def ping(self, round_trip):
        if self.inbox.wants_ping():
            self.inbox.answered(self.now - round_trip)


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


@pytest.mark.parametrize("step", [-3600, -2, 0, 0.5, 2, 3600])
@pytest.mark.parametrize("event", ["none", "new boot", "reconnection"])
def test_a_standing_backlog_is_never_accepted_and_its_end_is(link, step, event):
    link.fall_behind(2)
    assert not any(link.play(10))
    link.ahead += step
    boot = "b" if event == "new boot" else "a"
    if event == "reconnection":
        link.inbox.reconnect()
    for _ in range(20):
        assert not any(link.play(10, boot=boot))
        link.ping(2)
    for _ in range(60):  # it drains
        link.fall_behind(-FRAME)
        link.play(1, boot=boot)
    assert link.play(30, boot=boot)[-1]


def test_a_backlog_that_begins_with_a_restart_is_not_accepted(link):
    link.fall_behind(2)
    assert not any(link.play(300, boot="b"))


def test_a_standing_backlog_is_not_worn_away_as_drift(link):
    link.fall_behind(0.2)
    assert not any(link.play(30 * 900))


@pytest.mark.parametrize(("pings", "limit"), [(False, 0.5 + MAX_AGE_S), (True, 0.1 + MAX_AGE_S)])
def test_a_backlog_that_creeps_up_as_slowly_as_drift_becomes_late(link, pings, limit):
    for second in range(1500):
        link.fall_behind(0.00049)
        heard = link.play(1)[0]
        if pings:
            link.ping(second * 0.00049)
        link.play(29)
        assert not (heard and second * 0.00049 > limit)


def test_with_pings_drift_never_adds_up(link):
    for _ in range(6000):  # to twice what is taken on trust
        link.ahead -= 0.0005 * 10 * FRAME
        link.ping(0.002)
        assert all(link.play(10))


def test_a_ping_shows_that_a_restart_set_the_clock_back(link):
    link.now += 60
    link.ahead -= 40
    assert not any(link.play(30, boot="b"))
    link.ping(0.002)
    assert all(link.play(30, boot="b"))


def test_a_stall_of_the_whole_machine_is_not_taken_for_a_backlog(link):
    held = link.capture()
    link.now += 2
    assert link.deliver(held) is None
    assert all(link.play(30))


def test_a_daemon_on_a_slow_link_is_not_believed():
    link = Link()
    for _ in range(10):
        assert not any(link.play(3))
        link.now += 2


@pytest.mark.parametrize("drift", [-500e-6, 500e-6])
def test_drifting_clocks_lose_nothing(link, drift):
    for _ in range(30 * 600):
        link.ahead += drift * FRAME
        assert link.play(1)[0]


def test_a_route_that_becomes_a_little_slower_does_not_end_the_allowance_for_drift(link):
    link.fall_behind(0.05)
    for _ in range(1200):
        link.ahead -= 0.0002
        assert all(link.play(30))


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


@pytest.mark.parametrize("frames", [1, 15])  # they take turns at every frame, or push each other off the broker
def test_two_daemons_under_one_name_give_nothing_until_one_is_left(link, frames):
    assert not any(any(link.play(frames, boot=boot)) for boot in "ba" * 30)
    assert "two daemons" in link.inbox.problem(link.now)
    assert link.play(100)[-1].boot == "a"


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
            assert heard.valid and link.now + link.ahead - heard.time < MAX_AGE_S + 0.006  # 12 s of allowed drift
        assert link.inbox.steer(link.now) == NEUTRAL or heard.armed
