import math
import random

import pytest

from tests.support.steering import LEAN, Rider, still, turning


def paused(*arguments, **options):
    rider = Rider(*arguments, **options).arm()
    rider.hold(None, 0.5)
    rider.hold(0, 1)
    return rider


@pytest.mark.parametrize("forward", ["up", "down"])
@pytest.mark.parametrize("rate", [15, 30, 120])
def test_the_double_dip_pauses_and_resumes_within_three_seconds_and_does_not_steer(forward, rate):
    rider = Rider(forward=forward, rate=rate).arm()
    for mode in ("paused", "driving"):
        rider.hold(0)
        began = rider.now
        assert still(rider.double_dip()) and rider.now - began <= 3
        assert rider.mode == mode


@pytest.mark.parametrize(
    ("body", "noise", "tremor"),
    [(turning(10, 2), 0.7, 1.2), (turning(20, 3), 1.2, 2), (turning(6, 0.8), 0.3, 0.5), (LEAN, 0.005, 0.005)],
)
def test_it_works_with_tremor_noise_and_uneven_timing(body, noise, tremor):
    worked = 0
    for seed in range(40):
        rider, uniform = Rider(body, noise=noise, tremor=tremor, seed=seed).arm(), random.Random(seed).uniform
        if seed % 2:
            rider.hold(None, 0.5)
        rider.hold(0)
        before = rider.mode
        steers = rider.double_dip(uniform(0.7, 1.05), uniform(0.5, 0.9), uniform(0.2, 0.4), uniform(-0.12, 0.12))
        assert still(steers + rider.hold(0, 0.2))
        worked += rider.mode != before
    assert worked >= 39


@pytest.mark.parametrize("hertz", [0.9, 1.5, 2, 3])
@pytest.mark.parametrize("nods", [1, 2, 3, 6])
@pytest.mark.parametrize("depth", [0.6, 1.2])
def test_nodding_does_not_resume(hertz, nods, depth):
    rider = paused()
    for frame in range(round(30 * nods / hertz)):
        rider.frame(-1j * depth * math.sin(math.pi * hertz * frame / 30) ** 2)
    rider.hold(0, 2)
    assert rider.mode == "paused"


@pytest.mark.parametrize("change", [{"depth": 0.4}, {"hold": 0.15}, {"hold": 2}, {"aside": 0.6}])
def test_glances_that_are_too_small_short_long_or_aside_do_not_resume(change):
    rider = paused()
    rider.double_dip(**change)
    rider.hold(0)
    assert rider.mode == "paused"


def test_a_run_of_dips_does_not_resume():
    rider = paused()
    for _ in range(5):
        rider.move(-0.8j, 0.25), rider.hold(-0.8j, 0.6), rider.move(0, 0.25)
    rider.hold(0, 2)
    assert rider.mode == "paused"


def test_a_gesture_that_pauses_by_going_too_far_does_not_go_on_to_resume():
    rider = Rider().arm()
    rider.hold(0)
    rider.double_dip(depth=2)
    rider.hold(0, 2)
    assert rider.mode == "paused"


def test_a_dropped_frame_does_not_spoil_it():
    rider = paused()
    for _ in range(2):
        rider.move(-0.8j), rider.hold(-0.8j, 0.3), rider.frame(None), rider.hold(-0.8j, 0.3), rider.move(0)
    rider.hold(0, 0.7)
    assert rider.mode == "driving"
