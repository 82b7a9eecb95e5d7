"""The match itself, on a pattern with exact truth. tests/tracking/test_face_track.py has faces."""

import cmath

import numpy as np
from hypothesis import given

from edge import Frame
from edge.kernels.crops import FaceBox
from edge.kernels.template import TemplateTracker
from tests.support.arrays import noise, rngs

START = FaceBox(160 + 120j, 100 + 0j)


def waves(box):
    """A smooth pattern that moves with the box."""
    y, x = np.indices((240, 320))
    z = (x + 1j * y - box.centre) / box.across
    luma = 120 + 40 * np.sin(9 * z.real + 1) * np.cos(7 * z.imag) + 30 * np.sin(5 * z.real - 11 * z.imag)
    return Frame.from_rgb(np.repeat(np.uint8(luma)[..., None], 3, axis=2))


def aligned(frame):
    template = TemplateTracker(waves(START), START, 0.2 + 0j, 0.05)
    template.align(frame, 1 / 30)
    return template


@given(rngs)
def test_alignment_recovers_shift_scale_and_tilt_and_rolls_the_turn(rng):
    roll = cmath.rect(1, rng.uniform(-0.1, 0.1))
    moved = FaceBox(START.centre + complex(*rng.uniform(-10, 10, 2)), roll * rng.uniform(94, 106))
    template = aligned(waves(moved))
    centre, across, turn = template.estimates()
    assert abs(centre - moved.centre) < 1
    assert abs(across - moved.across) < 2
    assert abs(turn - 0.2 * roll) < 0.004
    assert template["correlation"] > 0.95
    assert template["residual"] < 2


def test_side_light_and_a_hand_barely_move_the_match_or_count_as_a_change():
    luma = np.uint8(waves(START._replace(centre=158 + 121j)).planes[0] * np.linspace(0.5, 1.2, 320))
    luma[:, 185:] = 150
    template = aligned(Frame((luma, luma, luma), "rgb"))
    assert abs(template["centre"] - (158 + 121j)) < 1
    assert template["residual"] < 4


def test_another_picture_is_no_match():
    template = aligned(Frame.from_rgb(noise(np.random.default_rng(0), 240, 320, 3)))
    assert abs(template["correlation"]) < 0.4
    assert not template["matched"]
