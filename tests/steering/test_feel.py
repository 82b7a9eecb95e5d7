import pytest

from edge.errors import SettingsError
from edge.sample import NEUTRAL, Steer
from edge.steering.feel import Feel, Throttle


@pytest.mark.parametrize("rate", [15, 120])
def test_speed_builds_over_the_ramp_and_falls_at_once(rate):
    throttle = Throttle(Feel(speed=0.8, turn_speed=0.6, curve=0, ramp=2))
    steers = [throttle.update(1, 1, 1 / rate) for _ in range(4 * rate)]
    assert (steers[rate // 3 - 1].x, steers[rate - 1].y) == pytest.approx((0.2, 0.4), abs=0.01)
    assert steers[-1] == Steer(0.6, 0.8)
    slower = throttle.update(0.5, 0.25, 1 / rate)
    assert slower.x == 0.3 and 0.2 <= slower.y <= 0.26
    assert -0.05 < throttle.update(-1, 0, 1 / rate).x < 0
    assert throttle.update(0, 0, 1 / rate) == NEUTRAL


@pytest.mark.parametrize(("curve", "half"), [(0, 0.5), (0.5, 0.375), (1, 0.25)])
def test_the_curve_softens_the_middle_and_keeps_the_top(curve, half):
    throttle = Throttle(Feel(speed=1, turn_speed=1, curve=curve, ramp=0))
    assert throttle.update(-0.5, 1, 1 / 30) == Steer(-half, 1)


def test_a_feel_has_limits():
    with pytest.raises(SettingsError, match=r"feel\.speed must be a number from 0\.1 to 1"):
        Feel(speed=2)
