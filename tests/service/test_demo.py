import itertools

import pytest
from msgspec.structs import astuple

from edge.service.demo import PROFILE, Actor
from edge.service.pipeline import Pipeline, Setup
from edge.sources.base import Capture
from edge.steering.helm import Controls
from edge.steering.settings import SteeringSettings
from edge.tracking.settings import TrackingSettings


def test_the_demos_person_follows_a_calibration_and_it_agrees_with_the_ready_one():
    actor = Actor()
    pipeline = Pipeline(Setup("", actor.view, actor.mirrored, False, TrackingSettings(), SteeringSettings()))
    for count in itertools.count():
        pipeline.step(Capture(actor.picture(0), count / 15), Controls(requests=() if count else ("calibrate",)))
        report = pipeline.helm.report()
        actor.follow(report.progress)
        if report.outcome:
            break
    assert report.outcome.accepted and actor.cue is None
    measured, ready = astuple(pipeline.helm.profile), astuple(PROFILE)
    assert measured[1:3] == pytest.approx(ready[1:3], abs=5)
    assert measured[5:] == pytest.approx(ready[5:], abs=0.06)
