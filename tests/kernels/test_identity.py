import numpy as np
import pytest
from hypothesis import given

from edge import SkintrackError
from edge.kernels.blobs import Blobs
from edge.kernels.grid import Grid
from edge.kernels.identity import BlobList
from tests.support.arrays import rngs


def listed(blob_list, mask):
    grid = Grid(4 * mask.shape[1], 4 * mask.shape[0], 4)
    grid.mask[:] = mask
    blobs = Blobs(grid)
    blobs.label()
    return blob_list.update(blobs, 1)


def squares(*places):
    mask = np.zeros((40, 80), bool)
    for left, side in places:
        mask[:side, left : left + side] = True
    return mask


@given(rngs)
def test_a_description_matches_numpy(rng):
    y, x = np.indices((60, 80))
    z = (x + 1j * y - complex(*rng.uniform(20, 40, 2))) * np.exp(1j * rng.uniform(0, np.pi))
    mask = (z.real / 18) ** 2 + (z.imag / rng.uniform(3, 12)) ** 2 < 1
    (blob,), (y, x) = listed(BlobList(4), mask), 4 * np.array(np.nonzero(mask))
    assert (blob.x, blob.y) == pytest.approx((x.mean() + 2, y.mean() + 2), abs=0.051)
    assert (blob.area, blob.box) == (16 * len(x), (x.min(), y.min(), np.ptp(x) + 4, np.ptp(y) + 4))
    (xx, xy), (_, yy) = np.cov(x, y)
    assert blob.angle == pytest.approx(np.degrees(np.arctan2(2 * xy, xx - yy)) / 2, abs=0.06)


@pytest.mark.parametrize(("mask", "angle"), [(np.eye(9), 45), (np.ones((9, 2)), 90), (np.ones((1, 1)), 0)])
def test_the_angle_is_clockwise_in_the_picture(mask, angle):
    assert listed(BlobList(1), mask)[0].angle == angle


def test_ids_follow_the_blobs_and_are_never_used_again():
    blob_list = BlobList(4)
    story = [
        (squares((0, 20), (40, 10)), [1, 2]),
        (squares((4, 16), (38, 18)), [2, 1]),
        (squares((4, 8), (13, 7), (38, 18)), [2, 1, 3]),
        (squares(), []),
        (squares((38, 18)), [4]),
    ]
    assert [[blob.id for blob in listed(blob_list, mask)] for mask, _ in story] == [ids for _, ids in story]


def test_too_long_a_list_is_refused():
    with pytest.raises(SkintrackError):
        BlobList(17)
