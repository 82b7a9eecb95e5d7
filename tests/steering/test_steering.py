import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.sample import NEUTRAL, Steer
from tests.support.steering import Rider


def still(steers):
    return all(steer == NEUTRAL for steer in steers)


def test_it_starts_disarmed_and_only_shows_the_stick():
    rider = Rider()
    assert still(rider.hold(0, 5) + rider.hold(0.4, 2))
    report = rider.steering.report()
    assert (report.mode, report.stick) == ("disarmed", Steer(1, 0))


def test_a_tap_after_half_a_second_at_neutral_arms():
    assert Rider().arm().hold(-0.55)[-1] == Steer(-1, 0)


@pytest.mark.parametrize("head", [0.3, 0.15j, None])
def test_a_tap_away_from_neutral_does_not_arm_then_or_later(head):
    rider = Rider()
    rider.hold(head, 2)
    rider.tap(head)
    rider.hold(0, 3)
    assert not rider.steering.armed


def test_a_tap_too_soon_after_reaching_neutral_does_not_arm():
    rider = Rider(smoothing=0)
    rider.hold(0.3, 2)
    rider.hold(0, 0.2)
    rider.tap()
    assert not rider.steering.armed


@pytest.mark.parametrize("up_first", [0, 1 / 30, 2])
def test_a_stuck_button_never_arms_even_when_it_comes_free(up_first):
    rider = Rider()
    rider.hold(0, up_first)
    for down in [True] * 30 * 40 + [False] * 60:
        rider.frame(button=down)
        assert not rider.steering.armed


@pytest.mark.parametrize("up_first", [0, 1 / 30])
def test_a_button_that_is_down_at_the_start_means_nothing(up_first):
    rider = Rider()
    rider.hold(0, up_first)
    rider.hold(0, 4, button=True)
    assert rider.steering.report().mode == "disarmed"


def test_a_press_disarms_at_once_and_neither_holding_nor_shaking_it_does_more():
    rider = Rider().arm()
    rider.hold(0.4)
    assert rider.frame(0.4, button=True) == NEUTRAL
    rider.hold(0, 4, button=True)
    for _ in range(10):
        rider.hold(0, 0.6)
        rider.tap()
        assert rider.steering.report().mode == "disarmed"
    assert rider.stops == ["the button was pressed"]
    rider.arm()


def test_a_long_press_calibrates_and_a_press_cancels():
    rider = Rider(None)
    rider.hold(0, 1.1)
    rider.hold(0, 3.1, button=True)
    assert rider.steering.report().mode == "calibrating"
    rider.hold(0, 0.5)
    rider.tap()
    report = rider.steering.report()
    assert (report.mode, report.outcome.accepted) == ("uncalibrated", False)


def test_an_invalid_frame_is_neutral_at_once_and_motion_resumes_only_through_neutral():
    rider = Rider(smoothing=0.5).arm()
    assert rider.hold(0.4, 2)[-1].x > 0.9
    assert rider.frame(None) == NEUTRAL
    assert still(rider.hold(0.4, 3))
    assert rider.steering.armed
    assert rider.steering.report().advice == "Bring your head back to the middle."
    rider.hold(0, 2)
    assert rider.hold(0.4, 2)[-1].x > 0.9


@pytest.mark.parametrize(("seconds", "armed"), [(0.9, True), (1.1, False)])
def test_a_long_loss_disarms(seconds, armed):
    rider = Rider().arm()
    rider.hold(None, seconds)
    rider.hold(0)
    assert rider.steering.armed == armed


@pytest.mark.parametrize(("gap", "armed"), [(0.3, True), (5, False)])
def test_a_gap_between_frames_is_a_loss(gap, armed):
    rider = Rider().arm()
    rider.hold(0.4)
    rider.now += gap
    assert still(rider.hold(0.4))
    assert (rider.steering.armed, rider.stops) == (armed, ["frames stopped coming"])


def test_with_no_grace_only_a_loss_disarms():
    rider = Rider(disarm_after=0).arm()
    assert rider.hold(0.45)[-1].x == 1
    rider.frame(None)
    assert not rider.steering.armed


def test_a_new_track_disarms():
    rider = Rider().arm()
    rider.hold(0.4)
    rider.track = 2
    assert rider.frame(0.4) == NEUTRAL
    assert not rider.steering.armed


@pytest.mark.parametrize(("head", "size"), [(-0.6j, 100), (0.8, 100), (-1, 100), (0.5j, 100), (0, 170), (0, 60)])
def test_a_slump_stops_at_once_and_then_disarms(head, size):
    rider = Rider(smoothing=0).arm()
    rider.size = size
    assert still(rider.hold(head, 0.4))
    assert rider.steering.armed
    assert still(rider.hold(head, 0.2))
    assert not rider.steering.armed
    assert rider.stops[-1] == "the head stayed beyond its reach"


def test_neutral_does_not_move_however_long_the_head_leans():
    rider = Rider().arm()
    zone, first = rider.steering.report().zone, rider.hold(0.2, 2)[-1]
    assert rider.hold(0.2, 300)[-1] == first != NEUTRAL
    assert rider.steering.report().zone == zone


@pytest.mark.parametrize("controls", [{"requests": (word,)} for word in ("disarm", "calibrate", "practice", "record")])
def test_every_request_disarms_in_the_same_turn(controls):
    rider = Rider().arm()
    rider.hold(0.4)
    assert rider.frame(0.4, **controls) == NEUTRAL
    assert not rider.steering.armed


def test_a_stop_during_a_press_keeps_its_release_from_arming():
    rider = Rider()
    rider.hold(0, 2)
    rider.frame(button=True)
    rider.frame(button=True, veto="asked over MQTT")
    rider.hold(0, 1, button=True)
    rider.frame()
    assert not rider.steering.armed


def test_a_failed_output_prevents_arming():
    rider = Rider()
    for button in (False, True, False):
        rider.hold(0, 1.5, button=button, veto="gpio failed")
    assert not rider.steering.armed


@pytest.mark.parametrize("arm", ["button", "auto"])
def test_practice_shows_the_stick_and_cannot_be_armed(arm):
    rider = Rider(arm=arm)
    rider.frame(requests=("practice",))
    assert still(rider.hold(0, 2) + rider.hold(0.25j))
    report = rider.steering.report()
    assert (report.mode, report.stick) == ("practice", Steer(0, 1))
    rider.hold(0, 2)
    rider.tap()
    rider.hold(0, 2)
    assert rider.steering.report().mode == "disarmed"


def test_a_bench_robot_arms_itself_again_after_a_loss_but_not_after_a_stop():
    rider = Rider(arm="auto")
    assert still(rider.hold(0.3, 2))
    for _ in range(2):
        assert not rider.steering.armed
        rider.hold(0)
        assert rider.steering.armed
        rider.hold(None, 2)
    rider.frame(requests=("disarm",))
    rider.frame(requests=("calibrate",))
    assert rider.follow_prompts().accepted
    rider.hold(0, 5)
    assert not rider.steering.armed


def test_without_a_usable_profile_nothing_arms_and_the_fault_is_named():
    rider = Rider(None, fault="The calibration in x is damaged.", arm="auto")
    rider.hold(0, 2)
    rider.tap()
    assert not rider.steering.armed
    assert rider.steering.report().advice == "The calibration in x is damaged. Calibrate again."


HEADS = st.sampled_from([0, 0, 0, 0.3, -0.4, 0.15j, -0.2j, 2, None]) | st.complex_numbers(max_magnitude=1)
ODDITIES = st.sampled_from(["disarm", "calibrate", "practice", "record", "veto", "track", 0.3, 2.0, -1.0, -1 / 30])
EVENTS = st.tuples(HEADS, st.booleans(), st.sampled_from([1, 2, 10, 20, 40, 100]), st.none() | st.none() | ODDITIES)
ARMING = [(0, False, 40, None), (0, True, 2, None), (0, False, 2, None), (0.3, False, 10, None)]
STORIES = st.lists(st.just(ARMING) | st.lists(EVENTS, max_size=4), max_size=10)


@settings(max_examples=300)
@given(STORIES, st.sampled_from(["button", "auto"]), st.sampled_from([0, 0.08]))
def test_whatever_happens_steer_leaves_neutral_only_when_armed_and_valid(story, arm, smoothing):
    rider = Rider(arm=arm, smoothing=smoothing)
    steering, was_down, valid_for, through_neutral = rider.steering, True, 0.0, False
    for head, down, frames, oddity in (event for part in story for event in part):
        for _ in range(frames):
            was_armed, jump = steering.armed, oddity if isinstance(oddity, float) else 0
            rider.now, rider.track = rider.now + jump, rider.track + (oddity == "track")
            requests = (oddity,) if oddity in ("disarm", "calibrate", "practice", "record") else ()
            steer = rider.frame(head, button=down, requests=requests, veto="veto" if oddity == "veto" else None)
            report = steering.report()
            valid_for = 0 if head is None else valid_for + 1 / 30 + max(jump, 0)
            if head is None or not steering.armed:
                through_neutral = False
            elif report.stick == NEUTRAL:
                through_neutral = True

            assert -1 <= steer.x <= 1 and -1 <= steer.y <= 1
            assert steer == NEUTRAL or (steering.armed and head is not None and through_neutral)
            assert steering.armed == (report.mode == "armed")
            if requests or oddity == "veto" or (down and not was_down and was_armed):
                assert not steering.armed
            if steering.armed and not was_armed:
                assert report.stick == NEUTRAL and valid_for >= 0.5
                assert arm == "auto" or (was_down and not down)
            if was_armed and not steering.armed:
                assert steering.stop
            was_down, oddity = down, None
