import pytest
from msgspec.structs import astuple

from edge.sample import NEUTRAL
from tests.support.steering import PROFILE, REACHES, Rider


def calibrating(*arguments, **options):
    rider = Rider(*arguments, **options)
    rider.frame(requests=("calibrate",))
    return rider


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(("tremor", "rate"), [(0, 30), (0.003, 120), (0.015, 15), (0.015, 30)])
def test_it_measures_the_user_who_can_then_drive(mirrored, tremor, rate):
    rider = calibrating(None, mirrored, tremor, rate)
    assert rider.follow_prompts().accepted
    view, x, y, size, measured, *reaches = astuple(rider.steering.profile)
    assert (view, x, y, size) == ("test", pytest.approx(320, abs=1), pytest.approx(240, abs=1), 100)
    assert measured == pytest.approx(2.45 * tremor, rel=0.25)  # the 95th percentile of a round Gaussian's radius
    assert reaches == pytest.approx([0.5, 0.4, 0.2, 0.25], abs=0.015)
    assert not rider.steering.armed
    assert all(steer == NEUTRAL for steer in rider.arm().hold(0, 20))
    assert rider.hold(-0.5)[-1].x < -0.9


@pytest.mark.parametrize(
    ("tremor", "reaches", "words"),
    [
        (0.025, {"up": 0.17j}, "face widths) is too close to the tremor"),
        (0.025, {"right": 0.05}, "No steady movement to your right"),
        (0, {"down": -0.03j}, "No steady movement down"),
        (0, {"left": 0.5}, "No steady movement to your left"),
        (0.1, {}, "while it should have been still"),
    ],
)
def test_it_refuses_what_cannot_be_told_from_tremor_and_keeps_the_old_profile(tremor, reaches, words):
    rider = calibrating(tremor=tremor)
    outcome = rider.follow_prompts(REACHES | reaches)
    assert not outcome.accepted and words in outcome.message
    assert rider.steering.profile is PROFILE


def test_a_slow_movement_is_measured_at_its_end():
    rider = calibrating()
    rider.hold(0, 3.5)
    for frame in range(120):
        rider.frame(-0.5 * frame / 120)
    assert not rider.steering.report().progress.returning
    assert rider.follow_prompts().accepted


def test_a_short_loss_repeats_the_hold_and_a_long_one_ends_it():
    rider = calibrating()
    rider.hold(0, 2.5)
    rider.hold(None, 1)
    assert rider.steering.report().progress.held == 0
    rider.hold(None, 2.5)
    assert rider.steering.report().outcome.message == "The face was lost."


def test_it_waits_for_the_user_to_sit_down_but_not_for_ever():
    rider = calibrating(None)
    rider.frame(None, requests=("calibrate",))
    rider.hold(None, 10)
    assert rider.follow_prompts().accepted
    rider.frame(None, requests=("calibrate",))
    rider.hold(None, 21)
    assert rider.steering.report().outcome.message == "No face stayed in view."


def test_another_face_ends_it():
    rider = calibrating()
    rider.track = 2
    rider.frame()
    assert not rider.steering.report().outcome.accepted


def test_a_head_that_stays_away_ends_it():
    rider = calibrating()
    rider.hold(0, 3.5)
    rider.hold(-0.5, 25)
    assert "did not come back" in rider.steering.report().outcome.message
