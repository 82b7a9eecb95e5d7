import math

import pytest
from msgspec.structs import replace

from edge.sample import NEUTRAL, Face, Steer
from edge.settings.steering import SteeringSettings
from edge.steering.filter import TremorFilter
from edge.steering.joystick import Joystick
from tests.support.steering import PROFILE


def joystick(profile=PROFILE, mirrored=False, **settings):
    stick = Joystick(profile, SteeringSettings(smoothing=0, **settings), mirrored)
    return stick, lambda x, y: stick.update(Face(x, y, profile.size, 1), 0)


def test_left_is_the_users_left():
    assert joystick()[1](370, 240) == Steer(-1, 0)  # a camera sees the user's left on its right
    assert joystick(mirrored=True)[1](270, 240) == Steer(-1, 0)


def test_each_direction_is_scaled_to_its_own_reach():
    _, at = joystick(mirrored=True)
    assert [at(360, 240), at(320, 220), at(320, 265)] == [Steer(1, 0), Steer(0, 1), Steer(0, -1)]
    assert at(340, 240).x == -at(295, 240).x == pytest.approx((0.5 - 0.14) / (1 - 0.14), abs=1e-4)


def test_forward_can_be_a_nod_and_leaves_no_negative_zero():
    _, at = joystick(forward="down")
    assert at(320, 265) == Steer(0, 1)
    assert math.copysign(1, at(370, 240).y) == math.copysign(1, at(320, 265).x) == 1


def test_the_dead_zone_has_hysteresis():
    _, at = joystick(mirrored=True)  # to the right it is left at 8 pixels and entered at 5.6
    assert [at(320 + offset, 240) != NEUTRAL for offset in (7, 9, 7, 6, 5, 7)] == [0, 1, 1, 1, 0, 0]


def test_a_small_sideways_error_still_drives_straight():
    assert joystick()[1](325, 220) == Steer(0, 1)


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_zone_is_where_steering_begins_and_tremor_widens_it(mirrored):
    stick, at = joystick(replace(PROFILE, tremor=0.04), mirrored)
    zone = stick.zone
    assert (zone.top, zone.bottom) == (234, 246)
    for edge, outwards in ((zone.left, -0.1), (zone.right, 0.1)):
        assert at(320, 240) == at(edge - outwards, 240) == NEUTRAL != at(edge + outwards, 240)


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
