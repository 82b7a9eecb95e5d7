import cmath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import Frame, SkintrackError
from edge.kernels.crops import Crops, FaceBox
from tests.support.arrays import noise, rngs

SPAN = 1.7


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


@pytest.mark.parametrize("tilt", [0, 0.45, 1.57])
def test_a_rough_crop_is_close_to_the_exact_one_and_reads_fewer_rows(tilt):
    y, x = np.indices((480, 640))
    luma = np.uint8(128 + 90 * np.sin(x / 31) * np.cos(y / 37))
    spoilt = np.where(y % 4, 255, luma).astype(np.uint8)
    exact, rough = Crops(1, 24, SPAN), Crops(1, 24, SPAN, rough=True)
    for crops, plane in (exact, luma), (rough, spoilt):
        crops.cut(Frame((plane,) * 3, "rgb"), [FaceBox(320 + 240j, cmath.rect(200, tilt))])
    assert np.percentile(np.abs(np.subtract(rough.pixels, exact.pixels, dtype=int)), 95) <= 3


def test_wrong_arguments_are_refused():
    with pytest.raises(SkintrackError):
        Crops(1, 49, SPAN)
    with pytest.raises(SkintrackError):
        Crops(1, 24, SPAN).cut(Frame.from_rgb(np.zeros((9, 9, 3), np.uint8)), [FaceBox(0j, 1 + 0j)] * 2)
