"""The steering in a closed loop, with a simulated chair that tips the head and a simulated user who reacts late."""

import cmath
import math
from collections import deque

import pytest
from msgspec.structs import replace

from edge.steering.feel import Feel
from tests.support.steering import LEAN, Rider, turning

TOP_SPEED = 1.7  # m/s, which is 6 km/h
TOP_TURN = 1.5  # rad/s
WIDTH, LENGTH = 0.65, 1.0  # m
FACE_MM = 150  # the face's width, and its height above the neck's pivot
BODIES = [turning(10, 0.5), turning(20, 0.5), LEAN]


class Chair:
    """Its motors lag by 0.3 s and give at most 2 m/s². The head is a lightly damped spring of 1.5 Hz."""

    def __init__(self, rider, tip_mm, place=0j, heading=0.0):
        self.rider, self.tip_mm, self.place, self.heading = rider, tip_mm, place, heading
        self.speed = self.turn = 0.0
        self._tip = self._tip_rate = 0j  # mm: to the right, plus 1j times backwards, which raises the face

    def step(self, wish):
        body = self.rider.body
        tip = self._tip / FACE_MM * (math.degrees(1) if body.signal == "turn" else 1)
        steer = self.rider.frame(wish + complex(tip.real / body.right, tip.imag / body.up))
        dt, spring = 1 / 300, 2 * math.pi * 1.5
        for _ in range(10):
            acceleration = max(-2, min(2, (TOP_SPEED * steer.y - self.speed) / 0.3))
            self.speed += acceleration * dt
            self.turn += (TOP_TURN * steer.x - self.turn) / 0.3 * dt
            self.heading += self.turn * dt
            self.place += cmath.rect(self.speed * dt, self.heading)
            goal = self.tip_mm * complex(-self.speed * self.turn, acceleration)
            self._tip_rate += (spring**2 * (goal - self._tip) - 2 * 0.3 * spring * self._tip_rate) * dt
            self._tip += self._tip_rate * dt
        return steer


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("forward", ["up", "down"])
@pytest.mark.parametrize("tip_mm", [0, 5, 10, 20])
@pytest.mark.parametrize("feel", [Feel(), replace(Feel(), speed=1, turn_speed=1)], ids=["gentle", "fastest"])
def test_it_settles_within_two_seconds_of_release(body, forward, tip_mm, feel):
    for push in (0.5, 0.9):
        rider = Rider(body, feel=feel, forward=forward).arm()
        chair = Chair(rider, tip_mm)
        assert max(chair.step(-push * rider.brake).y for _ in range(150)) > 0.1
        steers = [chair.step(-push * rider.brake * max(0, 1 - frame / 6)) for frame in range(60)]
        assert chair.speed < 0.05
        steers = [chair.step(0) for _ in range(240)]
        assert not any(steer.x or steer.y for steer in steers)


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("forward", ["up", "down"])
@pytest.mark.parametrize("tip_mm", [0, 20])
@pytest.mark.parametrize(("aside", "heading"), [(0.5, 0), (-0.4, -0.3), (0, 0.35)])
def test_a_user_who_reacts_in_a_quarter_of_a_second_drives_through_a_90_cm_doorway(
    body, forward, tip_mm, aside, heading
):
    """The door is at the origin. Real parts run through it, and imaginary ones to the right."""
    noise = 0.3 if body.signal == "turn" else 0.003
    rider = Rider(body, feel=Feel(), forward=forward, noise=noise).arm()
    chair = Chair(rider, tip_mm, complex(-3, aside), heading)
    seen, head = deque([(chair.place, chair.heading)] * 8, maxlen=8), 0j
    for _ in range(30 * 30):
        place, facing = seen[0]
        error = math.atan2(-place.imag, 0.9) - facing  # towards the door's centre line, a little ahead
        turn = math.copysign(min(0.9, 0.2 + 1.5 * abs(error)), error) if abs(error) > 0.03 else 0
        head += 0.25 * (turn - 0.6 * rider.brake - head)
        chair.step(head)
        seen.append((chair.place, chair.heading))
        for along in (-LENGTH / 2, -LENGTH / 4, 0, LENGTH / 4, LENGTH / 2):
            for side in (-WIDTH / 2, WIDTH / 2):
                point = chair.place + complex(along, side) * cmath.rect(1, chair.heading)
                assert abs(point.real) > 0.15 or abs(point.imag) < 0.45
        if chair.place.real > 1:
            break
    assert not rider.stops and chair.place.real > 1
