import itertools

import pytest

from edge.daemon.demo import DemoUser, ready_calibration
from edge.pipeline import Pipeline, Setup
from edge.settings.steering import SteeringSettings
from edge.settings.tracking import TrackingSettings
from edge.sources.base import Capture
from edge.steering.profile import ActiveProfile
from edge.steering.session import SteeringInputs


def test_the_demos_person_follows_a_calibration_and_it_agrees_with_the_ready_one():
    user = DemoUser()
    tables = TrackingSettings(), SteeringSettings()
    pipeline = Pipeline(Setup("", user.view, user.mirrored, False, *tables))
    for count in itertools.count():
        pipeline.step(Capture(user.picture(0), count / 15), SteeringInputs(requests=() if count else ("calibrate",)))
        report = pipeline.steering.report()
        user.follow(report.progress)
        if report.outcome:
            break
    assert report.outcome.accepted and user.cue is None
    measured, ready = pipeline.steering.profile.calibration, ready_calibration()
    assert measured.signal == "turn"
    assert (measured.yaw, measured.pitch) == pytest.approx((ready.yaw, ready.pitch), abs=2)
    for reach in ("left", "right", "up", "down"):
        assert getattr(measured, reach) == pytest.approx(getattr(ready, reach), rel=0.45)


def test_the_story_steers_each_way_and_is_paused_only_by_the_hand():
    user, profile = DemoUser(), ActiveProfile(calibration=ready_calibration())
    pipeline = Pipeline(Setup("", user.view, True, False, TrackingSettings(), SteeringSettings(arm="auto"), profile))
    times = [count / 15 for count in range(15 * 33)]
    samples = [pipeline.step(Capture(user.picture(time), time), SteeringInputs()) for time in times]
    turns, speeds = [sample.steer.x for sample in samples], [sample.steer.y for sample in samples]
    assert min(turns) < -0.15 and max(turns) > 0.15 and max(speeds) > 0.15 and min(speeds) == 0
    assert [mode for mode, _ in itertools.groupby(sample.mode for sample in samples)] == [
        "disarmed",
        "driving",
        "paused",
        "driving",
    ]
