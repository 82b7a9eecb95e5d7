import itertools

import pytest

from edge.daemon.demo import CALIBRATION, DemoUser
from edge.pipeline import Pipeline, Setup
from edge.settings.steering import SteeringSettings
from edge.settings.tracking import TrackingSettings
from edge.sources.base import Capture
from edge.steering.profile import ActiveProfile
from edge.steering.session import SteeringInputs


def test_the_demos_person_follows_a_calibration_and_it_agrees_with_the_ready_one():
    user = DemoUser()
    tables = TrackingSettings(), SteeringSettings()
    pipeline = Pipeline(Setup("", user.view, user.mirrored, False, *tables, ActiveProfile(signal=CALIBRATION.signal)))
    for count in itertools.count():
        pipeline.step(Capture(user.picture(0), count / 15), SteeringInputs(requests=() if count else ("calibrate",)))
        report = pipeline.steering.report()
        user.follow(report.progress)
        if report.outcome:
            break
    assert report.outcome.accepted and user.cue is None
    measured = pipeline.steering.profile.calibration
    assert (measured.x, measured.y) == pytest.approx((CALIBRATION.x, CALIBRATION.y), abs=8)
    for reach in ("left", "right", "up", "down"):
        assert getattr(measured, reach) == pytest.approx(getattr(CALIBRATION, reach), rel=0.3)
