import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from edge.sample import NEUTRAL, Steer
from edge.steering.feel import Feel
from edge.steering.profile import ActiveProfile
from tests.support.steering import LEAN, TURN, Rider, still

REQUESTS = ("disarm", "calibrate", "neutral", "practice", "record")


def test_it_starts_disarmed_and_only_shows_the_stick():
    rider = Rider()
    assert still(rider.hold(0, 5) + rider.hold(1.05, 2))
    assert (rider.report.mode, rider.report.stick) == ("disarmed", Steer(1, 0))


@pytest.mark.parametrize("arm", ["button", "auto"])
@pytest.mark.parametrize("word", REQUESTS)
def test_every_request_disarms_in_the_same_step(word, arm):
    rider = Rider(arm=arm)
    rider.arm() if arm == "button" else rider.hold(0)
    assert rider.hold(1)[-1].x
    assert rider.frame(1, requests=(word,)) == NEUTRAL and rider.mode == "disarmed"


@pytest.mark.parametrize("arm", ["button", "auto"])
def test_a_change_of_profile_disarms(arm):
    rider = Rider(arm=arm)
    rider.arm() if arm == "button" else rider.hold(0)
    rider.hold(1)
    assert rider.frame(1, profile=rider.session.profile).x
    assert rider.frame(1, profile=ActiveProfile("outdoors", calibration=TURN)) == NEUTRAL
    rider.hold(0, 2)
    assert (rider.mode, rider.stops) == ("disarmed", ["the profile changed"])


@pytest.mark.parametrize("arm", ["button", "auto"])
def test_practice_rehearses_the_feel_and_the_gestures_and_drives_nothing(arm):
    rider = Rider(arm=arm)
    steers = [rider.frame(requests=("practice",)), *rider.hold(0, 2), *rider.hold(1.05j)]
    assert (rider.report.stick, rider.report.rehearsal.steer) == (Steer(0, 1), Steer(0, 1))
    steers += [rider.frame(profile=replace(rider.session.profile, feel=Feel())), *rider.hold(0), *rider.hold(1.05j, 2)]
    assert (rider.report.mode, rider.report.rehearsal.steer) == ("practice", Steer(0, 0.5))
    for mode in ("paused", "driving"):
        steers += rider.hold(0, 1.5)
        assert rider.report.gesture == "ready"
        steers += rider.double_dip() + rider.hold(0)
        assert (rider.report.rehearsal.mode, rider.mode) == (mode, "disarmed")
    rider.tap()
    assert still(steers + rider.hold(0, 2)) and rider.report.mode == "disarmed"


def test_a_bench_robot_goes_on_by_itself_after_a_loss_but_not_after_a_pause_or_a_stop():
    rider = Rider(arm="auto")
    assert still(rider.hold(0.6, 2))
    for reason in ("no face", "no frame", "no face"):
        assert rider.mode != "driving"
        rider.hold(0, 25)
        assert rider.mode == "driving"
        rider.hold(None, 2, reason=reason)
    rider.hold(0, 2)
    rider.double_dip()
    rider.hold(0, 5)
    assert rider.mode == "paused"
    rider.frame(requests=("disarm",))
    rider.frame(requests=("calibrate",))
    assert rider.follow_prompts().accepted
    rider.hold(0, 5)
    assert rider.mode == "disarmed"


def test_a_body_out_of_its_seat_cannot_arm_and_is_told_why():
    rider = Rider(LEAN, arm="auto")
    rider.size = 170
    rider.hold(0, 2)
    assert rider.mode == "disarmed" and "much nearer" in rider.report.advice


def test_without_a_usable_calibration_nothing_arms_and_the_fault_is_named():
    rider = Rider(arm="auto")
    rider.frame(profile=ActiveProfile(fault="The calibration in x is damaged."))
    rider.hold(0, 2)
    rider.tap()
    assert (rider.mode, rider.report.advice) == ("disarmed", "The calibration in x is damaged. Calibrate again.")


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_zone_is_the_dead_zone_in_the_picture_and_tremor_widens_it(mirrored):
    zone = Rider(replace(LEAN, tremor=0.04), mirrored=mirrored).report.zone
    assert (zone.left, zone.right) == ((310, 328) if mirrored else (312, 330))
    assert (zone.top, zone.bottom) == (234, 246)


HEADS = st.sampled_from([0, 0, 0, 0.6, -0.9, 0.7j, -0.8j, 4, None]) | st.complex_numbers(max_magnitude=2)
ODDITIES = st.sampled_from([*REQUESTS, "veto", "track", 0.3, 2.0, -1.0, -1 / 30])
EVENTS = st.tuples(HEADS, st.booleans(), st.sampled_from([1, 2, 10, 20, 40, 100]), st.none() | st.none() | ODDITIES)
ARMING = [(0, False, 40, None), (0, True, 4, None), (0, False, 4, None), (0.6j, False, 10, None)]
DIPS = [(0, False, 30, None), *[(-0.8j, False, 25, None), (0, False, 16, None)] * 2, (0, False, 5, None)]
STORIES = st.lists(st.sampled_from([ARMING, DIPS]) | st.lists(EVENTS, max_size=4), max_size=10)


@settings(max_examples=200)
@given(STORIES, st.sampled_from([TURN, LEAN]), st.sampled_from([0, 0.08]))
def test_whatever_happens_only_the_button_arms_and_only_driving_steers(story, body, smoothing):
    rider, was_down, released = Rider(body, feel=Feel(), smoothing=smoothing), True, 1000
    for head, down, frames, oddity in (event for part in story for event in part):
        for _ in range(frames):
            before = rider.mode
            rider.now += oddity if isinstance(oddity, float) else 0
            rider.track += oddity == "track"
            requests = (oddity,) if oddity in REQUESTS else ()
            steer = rider.frame(head, button=down, requests=requests, veto="veto" if oddity == "veto" else None)
            released = 0 if was_down and not down else released + 1

            assert abs(steer.x) <= 0.4 and -0.25 <= steer.y <= 0.5
            assert steer == NEUTRAL or (rider.mode == before == "driving" and head is not None)
            assert steer.y >= 0 or rider.report.reverse
            if requests or oddity == "veto" or (down and not was_down and before != "disarmed"):
                assert rider.mode == "disarmed"
            if before == "disarmed" != rider.mode:
                assert released <= 30 * 3.2
            if before != rider.mode != "driving":
                assert rider.session.stop
            was_down, oddity = down, None
