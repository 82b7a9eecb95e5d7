"""Where the nose points, as one complex number.

A turn's length is the angle in radians between the nose and the line to the camera. Its direction is the nose's in the
picture: right is real and down is imaginary. So a turn is rolled by one product, and two turns can be averaged.
"""

import math


def turn_of(yaw: float, pitch: float) -> complex:
    """The turn for a yaw towards the picture's right and a pitch up, in degrees."""
    yaw, pitch = math.radians(yaw), math.radians(pitch)
    sideways = complex(math.sin(yaw) * math.cos(pitch), -math.sin(pitch))
    return sideways / (abs(sideways) or 1) * math.acos(math.cos(yaw) * math.cos(pitch))


def yaw_and_pitch(turn: complex) -> tuple[float, float]:
    """The inverse of `turn_of`."""
    angle = abs(turn) or 1e-9
    sideways = turn * (math.sin(angle) / angle)
    return math.degrees(math.atan2(sideways.real, math.cos(angle))), -math.degrees(math.asin(sideways.imag))
