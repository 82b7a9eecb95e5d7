import numpy as np
import pytest
from hypothesis import given

from edge.frame import Frame
from edge.kernels.fingerprint import RECENT_FRAMES, FrozenCheck
from tests.support.arrays import rngs


@given(rngs)
def test_a_picture_repeats_exactly_when_its_sampled_pixels_do(rng):
    height, width = rng.integers(1, 700, 2)
    frame = Frame.from_rgb(rng.integers(17, 234, (height, width, 3), np.uint8))
    frame = frame.turned(90 * int(rng.integers(4)), bool(rng.integers(2)))
    sampled = np.zeros((frame.height, frame.width), bool)
    sampled[frame.height // 8 :: frame.height // 4 or 1, :: frame.width // 160 or 1] = True
    check = FrozenCheck()
    assert not check.repeats(frame)
    frame.planes[0][~sampled] += 1
    assert check.repeats(frame) and check.repeats(frame.copy())
    frame.planes[0][tuple(rng.choice(np.argwhere(sampled)))] += 1
    assert not check.repeats(frame)


@pytest.mark.parametrize(("level", "frozen"), [(0, False), (16, False), (17, True), (234, True), (235, False)])
def test_a_clipped_picture_has_no_noise_to_go_by(level, frozen):
    check, frame = FrozenCheck(), Frame.from_yuv420(np.full((720, 640), level, np.uint8), 640, 480)
    assert [check.repeats(frame), check.repeats(frame)] == [False, frozen]


def test_a_ring_of_old_buffers_is_found():
    pictures = np.random.default_rng(0).integers(0, 256, (RECENT_FRAMES, 48, 64, 3), np.uint8)
    check, ring = FrozenCheck(), [Frame.from_rgb(picture) for picture in pictures]
    assert [check.repeats(frame) for frame in ring * 2] == [False] * RECENT_FRAMES + [True] * RECENT_FRAMES
