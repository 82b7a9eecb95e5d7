import cmath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import Frame, SkintrackError
from edge.kernels.crops import Crops, FaceBox, Template
from tests.support.arrays import noise, rngs

SPAN = 1.7


def template_of(box):
    template = Template()
    template.cut(waves(box), [box])
    return template


def expected_crop(luma, pose, side):
    taps = np.arange(3 * side) - (3 * side - 1) / 2
    points = pose.centre + SPAN * pose.across / (3 * side) * (taps + 1j * taps[:, None])
    rows, columns = (
        np.clip(np.floor(part + 0.5), 0, size - 1).astype(int)
        for part, size in zip((points.imag, points.real), luma.shape, strict=True)
    )
    logs = np.log(luma[rows, columns].reshape(side, 3, side, 3).mean(axis=(1, 3)) + 8)
    middle = logs[side // 4 : -(side // 4), side // 4 : -(side // 4)]
    return np.clip(128 + 32 * (logs - middle.mean()) / (middle.std() + 1 / 32), 0, 255)


def waves(pose):
    """A smooth pattern that moves with the pose."""
    y, x = np.indices((240, 320))
    z = (x + 1j * y - pose.centre) / pose.across
    luma = 120 + 40 * np.sin(9 * z.real + 1) * np.cos(7 * z.imag) + 30 * np.sin(5 * z.real - 11 * z.imag)
    return Frame.from_rgb(np.repeat(np.uint8(luma)[..., None], 3, axis=2))


@given(rngs, st.sampled_from([8, 24, 40, 48]), st.booleans())
def test_crops_match_numpy_inside_and_across_the_edge(rng, side, yuv):
    rgb = noise(rng, 10, 14, 3).repeat(6, axis=0).repeat(6, axis=1)
    chroma = np.zeros((30, 42), np.uint8)
    frame = Frame((rgb[..., 0], chroma, chroma), "bt601") if yuv else Frame.from_rgb(rgb)
    pose = FaceBox(complex(*rng.uniform(-5, 70, 2)), cmath.rect(rng.uniform(20, 150), rng.uniform(-3, 3)))
    crops = Crops(1, side, SPAN)
    crops.cut(frame, [pose])
    error = np.abs(crops.pixels[0, 0] - expected_crop(rgb[..., 0] if yuv else rgb @ [0.299, 0.587, 0.114], pose, side))
    assert np.percentile(error, 95) < 2.5  # a tap within a rounding error of two pixels may take either


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -1e300, 32767.0, 0.0])
def test_no_pose_reads_outside_the_frame(value):
    backing = np.full((300, 300, 3), 255, np.uint8)
    backing[100:200, 100:200] = 7
    crops = Crops(1, 24, SPAN)
    crops.cut(Frame.from_rgb(backing[100:200, 100:200]), [FaceBox(complex(value, 50), complex(value, value))])
    assert (crops.pixels == 128).all()


@given(rngs)
def test_alignment_recovers_shift_scale_and_tilt(rng):
    start = FaceBox(160 + 120j, 100 + 0j)
    moved = FaceBox(
        start.centre + complex(*rng.uniform(-10, 10, 2)), cmath.rect(rng.uniform(94, 106), rng.uniform(-0.1, 0.1))
    )
    centre, across, correlation, residual = template_of(start).find(waves(moved), *start)
    assert abs(centre - moved.centre) < 1
    assert abs(across - moved.across) < 2
    assert correlation > 0.95
    assert residual < 2


def test_side_light_and_a_hand_barely_move_the_match_or_count_as_a_change():
    pose = FaceBox(160 + 120j, 100 + 0j)
    template = template_of(pose)
    luma = np.uint8(waves(pose).planes[0] * np.linspace(0.5, 1.2, 320))
    luma[:, 185:] = 150
    centre, _, _, residual = template.find(Frame((luma, luma, luma), "rgb"), 162 + 119j, 100)
    assert abs(centre - pose.centre) < 1
    assert residual < 4


def test_another_picture_is_unlike_and_a_misfit():
    pose = FaceBox(160 + 120j, 100 + 0j)
    template = template_of(pose)
    _, _, correlation, residual = template.find(Frame.from_rgb(noise(np.random.default_rng(0), 240, 320, 3)), *pose)
    assert abs(correlation) < 0.4
    assert residual > 7


def test_wrong_arguments_are_refused():
    with pytest.raises(SkintrackError):
        Crops(1, 49, SPAN)
    with pytest.raises(SkintrackError):
        Crops(1, 24, SPAN).cut(waves(FaceBox(0j, 1 + 0j)), [FaceBox(0j, 1 + 0j)] * 2)
