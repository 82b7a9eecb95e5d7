import pytest

from edge.sample import NEUTRAL
from tests.support.steering import LEAN, TURN, Rider, still


@pytest.mark.parametrize(("rate", "levels"), [(30, "#"), (30, "##"), (15, "#"), (30, "#." * 15), (120, "####")])
def test_a_pulse_or_chatter_does_not_arm(rate, levels):
    rider = Rider(rate=rate)
    rider.hold(0, 2)
    for level in levels:
        rider.frame(button=level == "#")
    rider.hold(0, 2)
    assert rider.mode == "disarmed"


def test_a_press_that_bounces_arms_once():
    rider = Rider(rate=120)
    rider.hold(0, 2)
    for level in "#.#..#" + "#" * 20 + ".#..#.":
        rider.frame(button=level == "#")
    rider.hold(0)
    assert rider.mode == "driving"


@pytest.mark.parametrize("body", [TURN, LEAN])
@pytest.mark.parametrize("head", [0.8, -2, None])
def test_a_switch_pressed_by_the_head_arms_once_the_head_is_back(body, head):
    rider = Rider(body)
    rider.hold(0, 2)
    steers = rider.hold(head, 0.5) + rider.hold(head, 0.6, button=True) + rider.hold(head, 0.5) + rider.hold(0, 0.4)
    assert rider.mode == "disarmed"
    assert still(steers + rider.hold(0, 0.6)) and rider.mode == "driving"


def test_a_tap_lapses_if_the_head_does_not_come_to_neutral():
    rider = Rider()
    rider.hold(0.6, 2)
    rider.tap(0.6)
    rider.hold(0.6, 3)
    rider.hold(0, 3)
    assert rider.mode == "disarmed"


@pytest.mark.parametrize("up_first", [0, 1 / 30, 2])
def test_a_stuck_button_never_arms_even_when_it_comes_free(up_first):
    rider = Rider()
    rider.hold(0, up_first)
    for down in [True] * 30 * 40 + [False] * 60:
        rider.frame(button=down)
        assert rider.mode == "disarmed"


def test_a_press_disarms_at_once_and_neither_holding_nor_shaking_it_does_more():
    rider = Rider().arm()
    rider.hold(1)
    assert rider.frame(1, button=True) == NEUTRAL
    rider.hold(0, 4, button=True)
    for _ in range(10):
        rider.hold(0, 0.6)
        rider.tap()
        assert rider.report.mode == "disarmed"
    assert rider.stops == ["the button was pressed"]
    rider.arm()


@pytest.mark.parametrize("late", [0, 0.5])
def test_a_press_meant_to_stop_does_not_arm_because_a_stall_has_just_disarmed(late):
    rider = Rider().arm()
    rider.hold(1)
    rider.now += 5
    rider.hold(0, late)
    rider.tap()
    rider.hold(0, 2)
    assert rider.mode == "disarmed"


@pytest.mark.parametrize("when", range(12))
def test_a_stop_during_or_just_after_a_tap_keeps_it_from_arming(when):
    rider = Rider()
    rider.hold(0, 2)
    for frame in range(60):
        rider.frame(button=frame < 6, veto="asked over MQTT" if frame == when else None)
    assert rider.mode == "disarmed"


def test_a_long_press_calibrates_and_a_press_cancels():
    rider = Rider(calibrated=False)
    rider.hold(0, 1.1)
    rider.hold(0, 3.1, button=True)
    assert rider.report.mode == "calibrating"
    rider.hold(0, 0.5)
    rider.tap()
    assert (rider.report.mode, rider.report.outcome.accepted) == ("uncalibrated", False)
