import pytest
from msgspec.structs import replace

from edge.sample import Face
from edge.steering.calibrator import Calibrator
from tests.support.steering import LEAN, REACHES, TURN, Rider, still

UNEVEN = replace(TURN, left=22.0, right=17.0, up=9.0, down=12.0)


def calibrating(*arguments, **options):
    rider = Rider(*arguments, **options)
    rider.frame(requests=("calibrate",))
    return rider


def reaches(calibration):
    return [calibration.left, calibration.right, calibration.up, calibration.down]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("body", "noise", "rate"), [(UNEVEN, 0, 30), (UNEVEN, 0.6, 30), (LEAN, 0.003, 120), (LEAN, 0.015, 15)]
)
def test_it_measures_the_user_who_can_then_drive(mirrored, body, noise, rate):
    rider = calibrating(body, calibrated=False, mirrored=mirrored, noise=noise, rate=rate)
    assert rider.follow_prompts().accepted
    found = rider.session.profile.calibration
    assert (found.signal, found.view) == (body.signal, "test")
    assert (*found.seat, found.yaw, found.pitch) == pytest.approx((320, 240, 100, body.yaw, body.pitch), abs=1)
    assert found.tremor == pytest.approx(2.45 * noise, rel=0.25)  # the 95th percentile of a round Gaussian's radius
    assert reaches(found) == pytest.approx(reaches(body), rel=0.08)
    assert rider.mode == "disarmed"
    assert still(rider.arm().hold(0, 10))
    assert rider.hold(-1)[-1].x < -0.9


def test_a_face_with_no_pose_is_calibrated_for_leaning():
    calibrator = Calibrator("turn", "test", True, None, False, 0)
    for frame in range(100):
        calibrator.update(Face(320, 240, 100, 1), frame / 30)
    assert calibrator.progress.prompt.startswith("Move your head to your left")


@pytest.mark.parametrize(
    ("body", "noise", "changes", "words"),
    [
        (LEAN, 0.025, {"up": 0.85j}, "face widths) is too close to the tremor"),
        (TURN, 1.5, {"up": 0.8j}, "degrees) is too close to the tremor"),
        (TURN, 0, {"down": -0.2j}, "No steady movement down"),
        (TURN, 0, {"left": 1}, "No steady movement to your left"),
        (LEAN, 0.1, {}, "while it should have been still"),
    ],
)
def test_it_refuses_what_cannot_be_told_from_tremor_and_keeps_the_old_calibration(body, noise, changes, words):
    rider = calibrating(body, noise=noise)
    outcome = rider.follow_prompts(REACHES | changes)
    assert not outcome.accepted and words in outcome.message
    assert rider.session.profile.calibration is body


@pytest.mark.parametrize("body", [TURN, LEAN])
@pytest.mark.parametrize(("calibrated", "seconds"), [(False, 1), (False, 2), (True, 3.5)])
def test_a_hesitation_is_not_taken_for_the_reach(body, calibrated, seconds):
    rider = calibrating(body, calibrated=calibrated)
    rider.hold(0, 4.5)
    rider.move(-0.35)
    rider.hold(-0.35, seconds)
    assert not rider.report.progress.returning
    assert rider.follow_prompts().accepted
    assert rider.session.profile.calibration.left == pytest.approx(body.left, rel=0.05)


def test_a_head_that_goes_on_after_being_called_back_is_measured_where_it_ends():
    rider = calibrating(calibrated=False)
    rider.hold(0, 4.5)
    rider.hold(-0.4, 4)
    assert rider.report.progress.returning
    rider.hold(-1, 1.6)
    assert rider.follow_prompts().accepted
    assert rider.session.profile.calibration.left == pytest.approx(15, rel=0.05)


def test_a_range_that_has_shrunk_can_still_be_measured():
    rider = calibrating()
    assert rider.follow_prompts({step: 0.4 * head for step, head in REACHES.items()}).accepted
    assert reaches(rider.session.profile.calibration) == pytest.approx([6] * 4, rel=0.05)


def test_a_slow_movement_is_measured_at_its_end():
    rider = calibrating(calibrated=False)
    rider.hold(0, 3.5)
    for frame in range(120):
        rider.frame(-frame / 120)
    assert not rider.report.progress.returning
    assert rider.follow_prompts().accepted


@pytest.mark.parametrize("body", [TURN, LEAN])
def test_neutral_can_be_set_alone(body):
    rider = Rider(body)
    rider.frame(0.6, requests=("neutral",))
    rider.hold(0.6, 3.2)
    assert rider.report.outcome.accepted and reaches(rider.session.profile.calibration) == reaches(body)
    rider.tap(0.6)
    assert still(rider.hold(0.6)) and rider.mode == "driving"


def test_a_short_loss_repeats_the_hold_and_a_long_one_ends_it():
    rider = calibrating()
    rider.hold(0, 2.5)
    rider.hold(None, 1)
    assert rider.report.progress.held == 0
    rider.hold(None, 2.5)
    assert rider.report.outcome.message.startswith("The face was lost.")


def test_it_waits_for_the_user_to_sit_down_but_not_for_ever():
    rider = Rider(calibrated=False)
    rider.frame(None, requests=("calibrate",))
    rider.hold(None, 10)
    assert rider.follow_prompts().accepted
    rider.frame(None, requests=("calibrate",))
    rider.hold(None, 21)
    assert rider.report.outcome.message.startswith("No face stayed in view.")


def test_another_face_ends_it():
    rider = calibrating()
    rider.track = 2
    rider.frame()
    assert not rider.report.outcome.accepted


def test_a_head_that_stays_away_ends_it():
    rider = calibrating()
    rider.hold(0, 3.5)
    rider.hold(-1, 25)
    assert "did not come back" in rider.report.outcome.message
