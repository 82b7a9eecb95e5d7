import math

import pytest

from edge.sample import NEUTRAL
from edge.steering.filter import TremorFilter
from tests.support.steering import Rider


def test_forward_can_be_a_nod_and_leaves_no_negative_zero():
    rider = Rider(forward="down", smoothing=0).arm()
    ahead, left = rider.frame(-1j), rider.frame(-1)
    assert ahead.y == -left.x == 1
    assert math.copysign(1, ahead.x) == math.copysign(1, left.y) == 1


def test_the_dead_zone_has_hysteresis():
    rider = Rider(smoothing=0).arm()  # it is left at 0.2 of the reach, and entered at 0.14
    assert [rider.frame(head) != NEUTRAL for head in (0.18, 0.22, 0.18, 0.15, 0.13, 0.18)] == [0, 1, 1, 1, 0, 0]


def test_a_dip_fades_a_turn_to_nothing():
    rider = Rider(smoothing=0).arm()
    assert [rider.frame(1 - dip * 1j).x for dip in (0.1, 0.35, 0.55)] == pytest.approx([1, 0.5, 0], abs=0.02)


@pytest.mark.parametrize("rate", [15, 30, 120])
def test_the_filter_delays_by_its_setting_at_any_rate(rate):
    smooth = TremorFilter(0.08)
    seen = [smooth.update(frame / rate, frame / rate) for frame in range(2 * rate + 1)]
    assert 2 - seen[-1].real == pytest.approx(0.08)


def test_the_filter_damps_tremor_and_never_overshoots():
    smooth = TremorFilter(0.08)
    shaken = [abs(smooth.update(math.sin(2 * math.pi * 5 * frame / 30), frame / 30)) for frame in range(90)]
    assert max(shaken[30:]) < 0.3
    assert max(smooth.update(1, 3 + frame / 30).real for frame in range(90)) <= 1
