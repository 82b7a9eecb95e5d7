import itertools

import pytest
from msgspec.structs import astuple

from edge.daemon.demo import PROFILE, DemoUser
from edge.pipeline import Pipeline, Setup
from edge.settings.steering import SteeringSettings
from edge.settings.tracking import TrackingSettings
from edge.sources.base import Capture
from edge.steering.steering import SteeringInputs


def test_the_demos_person_follows_a_calibration_and_it_agrees_with_the_ready_one():
    user = DemoUser()
    pipeline = Pipeline(Setup("", user.view, user.mirrored, False, TrackingSettings(), SteeringSettings()))
    for count in itertools.count():
        pipeline.step(Capture(user.picture(0), count / 15), SteeringInputs(requests=() if count else ("calibrate",)))
        report = pipeline.steering.report()
        user.follow(report.progress)
        if report.outcome:
            break
    assert report.outcome.accepted and user.cue is None
    measured, ready = astuple(pipeline.steering.profile), astuple(PROFILE)
    assert measured[1:3] == pytest.approx(ready[1:3], abs=5)
    assert measured[5:] == pytest.approx(ready[5:], abs=0.06)
